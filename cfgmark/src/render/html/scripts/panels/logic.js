// Truth tables, and the laps of loops.

/** What the criteria say of `fn` under one kind of detail, each with its criterion's name. */
const detailsOf = (fn, kind) =>
  report.criteria.flatMap(({ name }, position) => (fn.criteria[position]?.detail?.[kind] ?? []).map((it) => ({ ...it, criterion: name })));

function detailHead(fn, tab, { line, text, criterion }) {
  return h("h3", h("a.line-tag", { href: href(inFunction(fn, { tab, line })) }, line), h("code", text), h("span.aside", criterion));
}

panels.push({
  name: "mcdc",
  title: "MC/DC",
  size: (fn) => detailsOf(fn, "decisions").length || null,
  draw: (fn) => detailsOf(fn, "decisions").map((it) => h("section.account", detailHead(fn, "mcdc", it), truthTable(fn, it), truthLegend(it))),
});

function truthTable(fn, { conditions, rows, unlisted_rows }) {
  const value = (it) => h("td", it == null ? { title: "Not evaluated" } : {}, it == null ? "–" : it ? "T" : "F");
  const row = ({ values, outcome, seen, test }, at) => {
    const cells = values.map(value);
    conditions.forEach((it, column) => cells[column].classList.toggle("paired", it.pair.includes(at)));
    const source = seen ? (test ? testLink(fn, test) : "seen") : h("b.bad", "✗ lacking");
    return h(`tr.${seen ? "" : "lacking"}`, h("th", at + 1), cells, value(outcome), h("td.source-of", source));
  };
  const head = h("tr", h("th"), conditions.map((it, at) => h("th", { title: it.text }, `C${at + 1}`)), h("th", { title: "Outcome" }, "⇒"), h("th.source-of", "Made by"));
  return [
    h(".scrolls", h("table.truth", h("thead", head), h("tbody", rows.map(row)))),
    unlisted_rows > 0 && h("p.faint", `${count(unlisted_rows, "more row")} not listed`),
  ];
}

function truthLegend({ conditions }) {
  return h("dl", conditions.map(({ text, proved, pair }, at) => {
    const rows = pair.map((it) => it + 1).join(" and ");
    const standing = proved ? h("span.good", `✓ rows ${rows}`) : h("span.bad", rows ? `✗ needs rows ${rows}` : "✗ has no pair");
    return [h("dt", `C${at + 1}`), h("dd", h("code", text), " ", standing)];
  }));
}

panels.push({
  name: "loops",
  title: "Loops",
  size: (fn) => detailsOf(fn, "loops").length || null,
  draw: (fn) => detailsOf(fn, "loops").map((it) => {
    const facts = [
      ["Kind", it.class],
      ["Laps seen", it.seen.map(([first, last]) => (first === last ? first : `${first}–${last}`)).join(", ") || "none"],
      ["Wanted", it.wanted.join(", ")],
      ["Try, in vain", it.attempts.join(", ")],
      ...(it.plan ?? []).map((step, at) => [`Step ${at + 1}`, step]),
    ];
    return h("section.account", detailHead(fn, "loops", it), h("dl", facts.filter(([, it]) => it).map(([name, it]) => [h("dt", name), h("dd", it)])));
  }),
});
