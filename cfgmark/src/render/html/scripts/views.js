// The lists of functions and of tests, one test, and one file.

function functionsView(at) {
  const functions = filesByName.get(at.in)?.functions ?? report.functions;
  const sortedBy = at.criterion ? chosenCriterion() : null;
  const head = h("header", h("h1", "Functions", at.in && [" in ", h("span.mono", at.in)]), h("p.faint", count(functions.length, "function")));
  return { element: h(".sheet", head, coverageTable("Function", functions.map(functionRow), sortedBy)), title: "Functions", section: "functions" };
}

function testsView({ verdict }) {
  const isWanted = (it) => !verdict || (verdict === "failed" ? hasFailed(it) : it.verdict === verdict);
  const tests = report.tests.filter(isWanted).sort((a, b) => urgency(a) - urgency(b));
  const head = h("header", h("h1", "Tests", verdict && `: ${verdict}`), h("p.faint", count(tests.length, "test"), VERDICTS[verdict] && ` · ${VERDICTS[verdict].means}`), verdictTally());
  return { element: h(".sheet", head, someOf(tests, 200, testRow, cardList)), title: "Tests", section: "tests" };
}

function testView(test) {
  const row = ({ fn, calls, paths, unlisted }) =>
    h("li", functionLink(fn, { test: test.key }),
      h("span", paths.length === 1 && !unlisted ? routeOf(fn.paths[paths[0][0]]) : `${count(paths.length, "path")}${unlisted ? " or more" : ""}`, h("span.faint", ` · ${count(calls, "call")}`)));
  const met = (it) => h("li", functionLink(it.fn, { test: test.key }), h("span", h("b.good", "✓ "), phrase(it.wish)));
  const visits = test.visits.toSorted((a, b) => b.fn.links.length - a.fn.links.length);
  const element = h(
    ".sheet",
    h("header", h("h1", pathName(test.key), " ", verdictTag(test)), h("p.faint", `${test.suite} · outcome: ${test.outcome}`, test.spot && [" · ", spotLink(test.spot)])),
    test.reason && h("p.card.notice", tag("unsure", "undecided"), " ", prose(test.reason)),
    findingsOf(test),
    listSection("Intents that it met", test.intents.filter((it) => !it.finding), met),
    section("Functions that it called", visits.length, visits.length ? someOf(visits, 100, row, cardList) : empty("No measured call is credited to it.")),
  );
  return { element, title: test.key, section: "tests" };
}

function fileView(file) {
  const unmeasured = report.unmeasured.filter((it) => it.spot.name === file.name);
  const measured = file.functions.flatMap((fn) => fn.regions.map((it) => ({ range: it.range, look: it.kind, count: it.count })));
  const regions = [...measured, ...unmeasured.map((it) => ({ range: it.spot.range, look: "unmeasured" }))];
  regions.sort((a, b) => a.range[0] - b.range[0] || b.range[1] - a.range[1]);
  const [heads, said] = [Map.groupBy(file.functions, (it) => it.line), Map.groupBy(unmeasured, (it) => it.spot.line)];
  const opener = (fn) => {
    const figures = fn.criteria[chosenCriterion()]?.figures;
    const words = fn.changed ? "stale" : figures && !figures.limited ? `${report.criteria[chosenCriterion()].name} ${ratio(figures)}` : "graph";
    return h(`a.tag.${figures?.missing ? "bad" : "plain"}`, { href: href(inFunction(fn)), title: fn.key }, `${words} →`);
  };
  const lines = sourceLines({
    file, regions, range: [0, file.text.length],
    beside: (line) => heads.get(line)?.map(opener),
    under: (line) => said.get(line)?.map((it) => remark({ ...NOTE_KINDS.unmeasured, lead: "unmeasured", text: () => prose(it.reason) })),
  });
  // The browser lays out only the blocks that are in sight.
  const blocks = Map.groupBy(lines, (_, at) => Math.floor(at / 100)).values();
  const source = h(".card.source", [...blocks].map((it) => h(".block", { style: `--lines:${it.length}` }, it)));
  const element = h(".sheet", h("header", h("h1.mono", file.name)), file.functions.length > 0 && coverageTable("File", [fileRow(file)]), source);
  const update = ({ line }) => {
    source.querySelector(".picked")?.classList.remove("picked");
    const picked = source.querySelector(`[data-line="${Number(line)}"]`);
    picked?.classList.add("picked");
    picked?.scrollIntoView({ block: "center" });
  };
  return { element, update, title: file.name, section: "functions" };
}

function missingView(kind, name) {
  return { element: h(".sheet", h("h1", "Not in this report"), h("p", `It has no ${kind} `, h("code", name), ". ", h("a", { href: "#" }, "Go to the overview"))) };
}
