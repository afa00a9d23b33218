// The obligations that no test has met, for one criterion at a time.

const gapsOf = (fn, criterion = chosenCriterion()) => fn.criteria[criterion]?.missing ?? [];

const gapAddress = (fn, position, criterion = chosenCriterion()) =>
  ({ fn: fn.key, criterion: report.criteria[criterion].name, gap: position + 1 });

function gapLight(fn, gap) {
  const [path, second] = [letters(gap.path), letters(gap.other)];
  const [definition, isPossible] = gap.definition ?? [];
  const [isHere, verb] = [isIn(fn, definition), isPossible ? "may be defined" : "defined"];
  const quote = (file, range) => file && h("code", file.text.slice(...range).split("\n")[0]);
  const say = (line, ...text) => ({ line, tone: "wanted", sign: "◆", text: () => text });
  const defined = definition && [quote(report.files[definition.file], definition.range), ` ${verb} `, isHere ? "here" : ["at ", spotLink(definition)]];
  const hasRoute = path.length > 1 || second.length > 0;
  return {
    links: new Set(path),
    second: new Set(second),
    tone: "wanted",
    marks: [...(isHere ? [definition] : []), gap].map(({ range }) => ({ range, tone: "wanted" })),
    remarks: definition ? [say(isHere ? definition.line : fn.line, defined), say(gap.line, quote(fn.file, gap.range), " used here")] : [],
    focus: { line: gap.line, link: path.length === 1 ? path[0] : null },
    caption: [
      tag("wanted", `◆ ${gap.unknown ? "not known to be covered" : "missing"} for ${report.criteria[chosenCriterion()].name}`), " ",
      gap.text.join("").length < 120 || !hasRoute ? phrase(gap.text) : null,
      hasRoute && h("span.key.wanted", pathText(gap.path)),
      second.length > 0 && h("span.key.second", "and ", pathText(gap.other)),
    ],
  };
}

panels.push({
  name: "gaps",
  title: "Missing",
  size: (fn) => {
    const figures = fn.criteria[chosenCriterion()]?.figures;
    return figures?.limited ? "?" : figures?.missing ? number(figures.missing) : 0;
  },

  light(fn, at) {
    const gap = gapsOf(fn)[at.gap - 1];
    return gap && gapLight(fn, gap);
  },

  draw(fn, at) {
    const { name, each } = report.criteria[chosenCriterion()];
    const own = fn.criteria[chosenCriterion()];
    const options = report.criteria.map((it, position) => {
      const figures = fn.criteria[position]?.figures;
      const left = figures?.limited ? "limit" : figures?.missing ? `${number(figures.missing)} missing` : asksAnything(figures) ? "met" : "none asked";
      return h("option", { value: it.name, selected: it.name === name }, `${it.name} – ${left}`);
    });
    const onchange = ({ target }) => {
      go({ fn: fn.key, criterion: target.value, tab: "gaps" });
      document.querySelector(".panel select").focus();
    };
    const row = (gap, position) => {
      const isPicked = at.gap - 1 === position;
      const pick = pickRow(fn, gapAddress(fn, position), isPicked, lineTag(gap.line), h("span.words", gap.unknown && [tag("unsure", "? unknown"), " "], phrase(gap.text)));
      return h("li", pick, isPicked && gapDetail(fn, gap));
    };
    return [
      h(".panel-head", h("select", { onchange, "aria-label": "Criterion" }, options), h("p.faint", "One for each ", prose(each))),
      own?.limit && h("p.notice", tag("unsure", "limit"), " Not counted, and not in the totals: ", prose(own.limit)),
      own?.detail?.laps && h("p.notice", `Only paths that go round each loop at most ${count(own.detail.laps, "time")} count.`),
      own?.detail?.unmeasured && h("p.notice", tag("unsure", "unmeasured"), ` This criterion cannot see line ${own.detail.unmeasured.join(", ")}.`),
      h("ul.rows", gapsOf(fn).map(row)),
      own?.unlisted && h("p.notice", `${number(own.unlisted)} more are missing and not listed. `, h("code", "--function"), " lists more."),
      !asksAnything(own?.figures) && empty("This criterion asks nothing of this function."),
      asksAnything(own?.figures) && !own.limit && !own.figures.missing && empty("✓ Nothing is missing."),
    ];
  },
});

function gapDetail(fn, { path, other, definition, notes = [], nearest }) {
  const parts = [
    path && h("p", "Links ", pathText(path), other && [" and ", pathText(other)]),
    definition && h("p", "From ", spotLink(definition[0])),
    notes.map((it) => h("p", phrase(it))),
    nearest && h("p", "Nearest: ", testLink(fn, nearest[0]), nearest[1] && [", which parts from it before ", phrase(nearest[1])]),
  ];
  return h(".detail", parts.map((it) => it || null));
}
