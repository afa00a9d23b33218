// Broken links, justifications, and all else that the figures of a function leave out.

/** One note stands for all that a link excuses, and one for all that a reason excuses by itself. */
function justifiedIn(fn) {
  const all = report.criteria.flatMap(({ name }, position) => (fn.criteria[position]?.justified ?? []).map((gap) => ({ ...gap, name })));
  const excused = new Set(fn.links.filter((it) => it.excuse).map((it) => it.name));
  const causeOf = (gap) => [...letters(gap.path), ...letters(gap.other)].find((it) => excused.has(it));
  return [...Map.groupBy(all, (it) => `${causeOf(it)} ${it.reason}`).values()].map((gaps) => {
    const link = linkNamed(fn, causeOf(gaps[0]));
    return { ...gaps[0], ...(link && { line: lineOfLink(fn, link.name), range: link.range, path: link.name }), gaps };
  });
}

const lineAt = (file, offset) => file.text.slice(0, offset).split("\n").length;

/** Each has a `kind`, a `line`, a `text`, and perhaps a `range`, a `path` and a `detail`. */
function notesOf(fn) {
  const note = (kind, { line, range, path }, text, detail) => ({ fn, kind, line, range, path, text, detail });
  return (fn.notes ??= [
    ...fn.broken.map((it) =>
      note("broken", { ...it, path: it.link }, () => [`Link ${it.link} broke in ${count(it.calls, "call")}: `, prose(it.cause)],
        () => someOf(it.tests, 12, (name) => h("p", testLink(fn, name)), (rows) => rows))),
    ...(problemsByFunction.get(fn) ?? []).map((it) => note(it.level, it.labels[0].spot, () => prose(it.text), () => message(it))),
    ...(unmeasuredByFunction.get(fn) ?? []).map((it) => note("unmeasured", it.spot, () => prose(it.reason))),
    ...fn.regions.filter((it) => it.kind === "dead").map((it) => note("dead", { line: lineAt(fn.file, it.range[0]) }, () => "No path reaches this code")),
    ...report.criteria.flatMap(({ name }, position) => {
      const limit = fn.criteria[position]?.limit;
      return limit ? [note("limit", { line: fn.line }, () => [`${name} is not counted: `, prose(limit)])] : [];
    }),
    ...justifiedIn(fn).map((it) => note(it.infeasible ? "infeasible" : "justified", it, () => prose(it.reason),
      () => someOf(it.gaps, 6, (gap) => h("p", h("span.faint", `${gap.name}: `), phrase(gap.text)), (rows) => rows))),
  ]);
}

const NOTE_KINDS = {
  broken: { title: "Broken links", tone: "unsure", sign: "!" },
  error: { title: "Errors", tone: "bad", sign: "✗" },
  warning: { title: "Warnings", tone: "unsure", sign: "!" },
  unmeasured: { title: "Unmeasured", tone: "unsure", sign: "?" },
  dead: { title: "Code that no path reaches", tone: "plain", sign: "∅" },
  limit: { title: "Limited, and not in the totals", tone: "unsure", sign: "?" },
  justified: { title: "Justified, and not in the totals", tone: "plain", sign: "§" },
  infeasible: { title: "Proved infeasible, and not in the totals", tone: "plain", sign: "§" },
};

const noteAddress = (note) => inFunction(note.fn, { note: notesOf(note.fn).indexOf(note) + 1 });

panels.push({
  name: "notes",
  title: "Notes",
  size: (fn) => notesOf(fn).length || null,

  remarks(fn, { trace }) {
    // Beside one test's path, another test's break would read as its own.
    const shown = notesOf(fn).filter((it) => it.kind !== "broken" || !trace || trace.broken?.includes(it.path));
    return shown.map((it) => ({ ...NOTE_KINDS[it.kind], line: it.line, text: it.text, to: noteAddress(it), lead: it.kind }));
  },

  light(fn, at) {
    const note = notesOf(fn)[at.note - 1];
    return note && {
      links: new Set(letters(note.path)),
      tone: "wanted",
      marks: note.range ? [{ range: note.range, tone: "wanted" }] : [],
      focus: { line: note.line, link: letters(note.path)[0] },
      caption: [tag(NOTE_KINDS[note.kind].tone, note.kind), " ", note.text()],
    };
  },

  draw(fn, at) {
    const row = (note) => {
      const isPicked = notesOf(fn)[at.note - 1] === note;
      return h("li", pickRow(fn, noteAddress(note), isPicked, lineTag(note.line), h("span.words", note.text())), isPicked && note.detail && h(".detail", note.detail()));
    };
    const groups = [...Map.groupBy(notesOf(fn), (it) => it.kind)].map(([kind, notes]) => [h("h4", NOTE_KINDS[kind].title), h("ul.rows", notes.map(row))]);
    const unlisted = report.criteria.flatMap(({ name }, position) => {
      const more = fn.criteria[position]?.excused;
      return more ? [`${number(more)} for ${name}`] : [];
    });
    return [groups, unlisted.length > 0 && h("p.notice", `Also left out of the totals, and not listed: ${unlisted.join(", ")}.`)];
  },
});
