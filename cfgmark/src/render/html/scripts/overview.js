// The first view: what is wrong, how much is covered, and what the figures leave out.

const section = (title, size, ...content) => h("section", h("h2", title, size != null && h("span.size", number(size))), content);

const listSection = (title, items, row) => items.length > 0 && section(title, items.length, someOf(items, 8, row, cardList));

function overview() {
  const offPath = report.tests.filter((it) => it.isOffPath).sort((a, b) => urgency(a) - urgency(b));
  const troubled = report.tests.filter((it) => !it.isOffPath && (hasFailed(it) || it.reason)).sort((a, b) => urgency(a) - urgency(b));
  const notes = Map.groupBy(report.functions.flatMap(notesOf), (it) => it.kind);
  const noteRow = (it) => h("li", placedLink(noteAddress(it), it.fn, it.line), h("span", it.text()));
  const noteSection = (kind) => listSection(NOTE_KINDS[kind].title, notes.get(kind) ?? [], noteRow);
  const idle = report.functions.filter((it) => it.calls === 0 && !it.changed).sort((a, b) => b.links.length - a.links.length);
  const files = report.files.filter((it) => it.functions.length);
  const element = h(
    ".sheet",
    h("header", h("h1", report.title), scopeLine(), verdictTally()),
    offPath.length > 0 && section("Tests off their intended path", offPath.length, someOf(offPath, 4, findingsOf, (rows) => rows)),
    report.problems.length > 0 && section("Problems", report.problems.length, someOf(report.problems, 3, (it) => message(it), (rows) => rows)),
    section("Coverage", null, h(".tiles", report.criteria.map(tile)), files.length > 0 && coverageTable("File", files.map(fileRow))),
    listSection("Failed and undecided tests", troubled, testRow),
    diversionsSection(),
    noteSection("broken"),
    listSection("Never called", idle, (it) => h("li", functionLink(it), h("span.faint", `${count(it.links.length, "link")} · ${it.file.name}:${it.line}`))),
    listSection("Unmeasured", report.unmeasured.toSorted((a, b) => b.lines - a.lines), unmeasuredRow),
    ["limit", "dead", "justified", "infeasible"].map(noteSection),
    h("footer.faint", `Written by cfgmark ${report.version}`),
  );
  return { element, section: "overview" };
}

function scopeLine() {
  const { measured_lines, unmeasured_lines, untraced_functions, excluded_functions, stray_calls } = report.summary;
  const facts = [
    [count(report.tests.length, "test"), report.filter != null && [" with ", h("code", report.filter), " in their names"]],
    `${count(report.functions.length, "function")} in ${count(measured_lines, "line")}`,
    report.diff != null && ["only what touches the lines changed since ", h("code", report.diff)],
    report.unmeasured.length && `${count(unmeasured_lines, "line")} unmeasured`,
    untraced_functions && `${count(untraced_functions, "function")} not traced`,
    excluded_functions && `${count(excluded_functions, "function")} excluded`,
    stray_calls && `${count(stray_calls, "call")} credited to no test`,
  ];
  return h("p.faint", joined(facts.filter(Boolean), " · "));
}

function verdictTally() {
  const tags = Object.entries(report.summary.verdicts).map(([verdict, tests]) => {
    const { tone, sign, means } = VERDICTS[verdict];
    return h(`a.tag.${tone}`, { href: href({ view: "tests", verdict }), title: means }, `${sign} ${number(tests)} ${verdict}`.trim());
  });
  const failed = report.tests.filter(hasFailed).length;
  return h("p.tally", tags, failed > 0 && h("a.tag.bad", { href: href({ view: "tests", verdict: "failed" }) }, `! ${number(failed)} did not pass`));
}

function tile({ name, each, figures }, position) {
  const laps = report.functions.map((it) => it.criteria[position]?.detail?.laps).find(Boolean);
  const limited = figures.limited && h("span.unsure", ` without ${count(figures.limited, "limited function")}`);
  return h("a.card.tile", { href: href({ view: "functions", criterion: name }), title: `One for each ${each}` },
    h("h3", name), share(figures), bar(figures), h("p.faint", `${number(figures.covered)} of ${number(figures.total)}`, laps && `, up to ${count(laps, "lap")}`, limited || null));
}

function findingsOf(test) {
  return test.intents.filter((it) => it.finding).map((intent) => {
    const { fn, finding } = intent;
    const own = test.intents.filter((it) => it.fn === fn);
    const to = inFunction(fn, { test: test.key, intent: own.length > 1 ? own.indexOf(intent) + 1 : null });
    return message(finding, h("a.action", { href: href(to) }, intent.intended && intent.path != null ? "Show both paths →" : "Show it in the graph →"));
  }).concat(test.findings.map((it) => message(it)));
}

function testRow(test) {
  const about = test.reason ? prose(test.reason) : `${test.suite} · ${count(test.visits.length, "function")}`;
  return h("li", h("span", h("a", { href: href({ test: test.key }) }, pathName(test.key)), " ", verdictTag(test)), h("span.faint", about));
}

const unmeasuredRow = ({ name, spot, lines, reason }) =>
  h("li", h("span", pathName(name), h("br"), spotLink(spot)), h("span", prose(reason), h("span.faint", ` · ${count(lines, "line")}`)));
