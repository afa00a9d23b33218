// The report, as `page/model.rs` defines it, and ways to look things up in it.

const report = JSON.parse(byId("data").textContent);
report.functions = (await Promise.all(report.functions.map(unpack))).flat();

function unpack(batch) {
  const text = atob(batch);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const functionsByKey = new Map(report.functions.map((fn) => [fn.key, fn]));
const testsByKey = new Map(report.tests.map((test) => [test.key, test]));
const filesByName = new Map(report.files.map((file) => [file.name, file]));

for (const file of report.files) file.functions = [];
for (const test of report.tests) Object.assign(test, { visits: [], intents: [] });
for (const fn of report.functions) {
  fn.file = report.files[fn.file];
  fn.file.functions.push(fn);
  fn.intents ??= [];
  fn.broken ??= [];
  for (const visit of fn.visits) {
    Object.assign(visit, { fn, test: report.tests[visit.test], trace: visit.trace ?? fn.paths[visit.paths[0][0]].trace });
    visit.test?.visits.push(visit);
  }
  for (const intent of fn.intents) {
    Object.assign(intent, { fn, test: report.tests[intent.test] });
    intent.test.intents.push(intent);
  }
}

/** The worst first. */
const VERDICTS = {
  "coincidental": { tone: "bad", sign: "✗", means: "passed, off its intended path" },
  "failed-off-path": { tone: "bad", sign: "✗", means: "failed, off its intended path" },
  "off-path": { tone: "bad", sign: "✗", means: "off its intended path; its outcome is not known" },
  "failed-on-path": { tone: "bad", sign: "!", means: "failed, on its intended path" },
  "undecided": { tone: "unsure", sign: "?", means: "the records cannot settle it" },
  "confirmed": { tone: "good", sign: "✓", means: "passed, on its intended path" },
  "on-path": { tone: "good", sign: "✓", means: "on its intended path; its outcome is not known" },
  "unstated": { tone: "plain", sign: "", means: "it states no intent" },
};

const hasFailed = (test) => test.outcome === "failed" || test.outcome === "unfinished";

/** For sorting tests. Calls that are credited to none come last. */
const urgency = (test) => (test ? Object.keys(VERDICTS).indexOf(test.verdict) * 2 - hasFailed(test) : Infinity);

const letters = (path) => (path ? path.split(" ") : []);

const linkNamed = (fn, name) => fn.links.find((link) => link.name === name);

const criterionAt = (name) => report.criteria.findIndex((it) => it.name === name);

const visitOf = (fn, test) => fn.visits.find((visit) => visit.test === test);

/** Several targets can have a test of one name, so the one that called `fn` is meant. */
function testNamed(fn, name) {
  return testsByKey.get(name) ?? fn.visits.find((it) => it.test?.key.startsWith(`${name} (`))?.test;
}

/** Whether a spot lies in `fn`, or in a closure of it. */
const isIn = (fn, spot) => report.files[spot?.file] === fn.file && fn.range[0] <= spot.range[0] && spot.range[1] <= fn.range[1];

/** The innermost measured function that a spot lies in. */
function functionAt(spot) {
  return report.files[spot.file]?.functions.filter((fn) => isIn(fn, spot)).sort((a, b) => b.range[0] - a.range[0])[0];
}

const problemsByFunction = Map.groupBy(report.problems, (it) => it.labels[0] && functionAt(it.labels[0].spot));
const unmeasuredByFunction = Map.groupBy(report.unmeasured, (it) => functionAt(it.spot));
