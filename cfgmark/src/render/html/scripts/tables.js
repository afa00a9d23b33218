// Tables of coverage, with a column for each criterion.

/**
 * `rows` are `{name, label(criterion), figures, children()}`. A click on a heading puts the rows
 * that lack the most first.
 */
function coverageTable(heading, rows, sortedBy = null) {
  const holder = h("");
  const lack = (row) => Number(row.figures[sortedBy]?.missing ?? 0);
  const sorted = (rows) => (sortedBy == null ? rows : rows.toSorted((a, b) => lack(b) - lack(a)));
  const title = (name, position, tip) => {
    const onclick = () => {
      sortedBy = position;
      show().querySelector("[aria-sort] button").focus();
    };
    const order = position === sortedBy && (position == null ? "ascending" : "descending");
    return h("th", { "aria-sort": order }, h("button", { onclick, title: tip }, name));
  };
  const head = () => h("tr", title(heading, null, "Sort in source order"), report.criteria.map((it, at) => title(it.name, at, "Sort by what is missing")));

  const line = (row) => {
    const cell = (figures, at) => {
      return h("td", asksAnything(figures) ? h("a.cell", { href: href(row.address(report.criteria[at].name)) }, h("span.faint", ratio(figures)), share(figures), bar(figures)) : h("span.none", "–"));
    };
    const element = h("tr", h("th", row.children && folder(row, () => element), row.label()), report.criteria.map((_, at) => cell(row.figures[at], at)));
    return element;
  };
  const folder = (row, own) => {
    let shown = [];
    const onclick = ({ target }) => {
      shown.forEach((it) => it.remove());
      shown = shown.length ? [] : sorted(row.children()).map(line);
      shown.forEach((it) => it.classList.add("inner"));
      own().after(...shown);
      target.ariaExpanded = shown.length > 0;
    };
    return h("button.fold", { onclick, "aria-expanded": "false", "aria-label": "Its functions" }, "▸");
  };
  const show = () => fill(holder, someOf(sorted(rows), 100, line, (lines) => h(".card.scrolls", h("table.coverage", h("thead", head()), h("tbody", lines)))));
  return show();
}

const functionRow = (fn) => ({
  label: () => [functionLink(fn), fn.changed ? tag("unsure", "stale") : fn.calls === 0 && tag("plain", "never called")],
  address: (criterion) => ({ fn: fn.key, criterion, tab: "gaps" }),
  figures: fn.criteria.map((it) => it?.figures),
});

const fileRow = (file) => ({
  label: () => h("a.mono", { href: href({ file: file.name }) }, file.name),
  address: (criterion) => ({ view: "functions", in: file.name, criterion }),
  figures: file.figures,
  children: () => file.functions.map(functionRow),
});
