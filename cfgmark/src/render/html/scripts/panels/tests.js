// The tests that called a function or were meant to, and the paths that each took.

/** In an address, an empty name stands for the calls that are credited to no test. */
const testKey = (test) => test?.key ?? "";

/** Each test with its calls and its intents, the most urgent first. */
function callersOf(fn) {
  const tests = new Set([...fn.visits, ...fn.intents].map((it) => it.test));
  const [visits, intents] = [new Map(fn.visits.map((it) => [it.test, it])), Map.groupBy(fn.intents, (it) => it.test)];
  const callers = [...tests].map((test) => ({ test, visit: visits.get(test), intents: intents.get(test) ?? [] }));
  return callers.sort((a, b) => Boolean(b.intents.length) - Boolean(a.intents.length) || urgency(a.test) - urgency(b.test));
}

/** With an intent, what shows first is the call that was held against it. */
function pickedCalls(fn, at) {
  const caller = at.test != null && callersOf(fn).find((it) => testKey(it.test) === at.test);
  if (!caller) return null;
  const { visit, intents } = caller;
  const intent = intents[at.intent - 1] ?? intents.find((it) => it.finding) ?? intents[0];
  const paths = visit?.paths ?? [];
  const position = at.path ? at.path - 1 : visit?.paths.length === 1 && !visit.unlisted ? 0 : paths.findIndex(([path]) => path === intent?.path);
  const [path, calls] = paths[position] ?? [];
  return { ...caller, intent, position: path == null ? null : position, path: fn.paths[path], calls, isJudged: intent?.path == null || path === intent.path };
}

const callerName = (test) => (test ? pathName(test.key) : h("i", "Calls credited to no test"));

function routeOf({ text, cut, trace }) {
  return [pathText(text), cut && h("span.faint", ` … cut, with ${count(cut, "more link")}`), trace.broken && [" ", tag("unsure", "broken")]].map((it) => it || null);
}

panels.push({
  name: "tests",
  title: "Tests",
  size: (fn) => callersOf(fn).filter((it) => it.test).length,

  light(fn, at) {
    const picked = pickedCalls(fn, at);
    if (!picked) return null;
    const { test, visit, intent, path, isJudged } = picked;
    const isAll = !path || picked.calls === visit.calls;
    const trace = (isAll ? visit : path)?.trace ?? { counts: {} };
    // A call that met its intent took an intended path.
    const met = intent && !intent.finding && fn.paths[intent.path];
    const intended = met ? Object.keys(met.trace.counts) : letters(intent?.intended);
    const parting = isJudged ? intent?.parting : null;
    const label = isJudged && intent?.finding?.labels.find((it) => isIn(fn, it.spot));
    const which = visit?.calls > 1 && h("span.faint", isAll ? ` in all ${number(visit.calls)} calls` : ` in ${number(picked.calls)} of ${number(visit.calls)} calls; the counts are of one`);
    const taken = visit ? ["took ", path ? routeOf(path) : "these links", which] : "never called it";
    return {
      links: new Set(Object.keys(trace.counts)),
      trace,
      intended: new Set(intended),
      parting,
      marks: label ? [{ range: label.spot.range, tone: "bad" }] : [],
      remarks: label ? [{ line: label.spot.line, tone: "bad", sign: "✗", text: () => prose(label.text) }] : [],
      focus: { line: label?.spot?.line, link: parting ?? trace.broken?.[0] },
      caption: [
        h("b", callerName(test)), " ", test && verdictTag(test),
        h("span.key.ran", taken),
        intended.length > 0 && h("span.key.intended", "intended ", pathText(met ? met.text : intent.intended)),
      ],
    };
  },

  draw(fn, at) {
    const [callers, picked] = [callersOf(fn), pickedCalls(fn, at)];
    if (!callers.length) return empty(fn.changed ? "No test has run since this function was edited." : "No test called this function.");
    const row = ({ test, visit }) => {
      const isPicked = Boolean(picked) && picked.test === test;
      const calls = h("span.aside", visit ? `${number(visit.calls)}×` : "no call");
      return h("li", pickRow(fn, { test: testKey(test) }, isPicked, h("span", callerName(test), " ", test && verdictTag(test)), calls), isPicked && callsDetail(fn, picked));
    };
    return someOf(callers, Math.max(200, callers.findIndex((it) => it.test === picked?.test) + 50), row);
  },
});

function callsDetail(fn, { test, visit, intents, intent, position }) {
  const choice = (fields, isChosen, ...content) =>
    h(`a.choice.${isChosen ? "chosen" : ""}`, { href: href(inFunction(fn, { test: testKey(test), ...fields })) }, content);
  const wish = (it, at) =>
    choice({ intent: at + 1 }, it === intent, h("span", it.finding ? h("b.bad", "✗ Not met: ") : h("b.good", "✓ Met: "), phrase(it.wish)));
  const kept = { intent: intents.length > 1 ? intents.indexOf(intent) + 1 : null };
  const path = ([path, calls], at) =>
    choice({ ...kept, path: at + 1 }, at === position, h("span", routeOf(fn.paths[path])), h("span.aside", `${number(calls)}×`));
  return h(
    ".detail",
    test?.reason && h("p", prose(test.reason)),
    intents.length > 0 && [h("h4", "Intent"), intents.map(wish)],
    visit && [
      h("h4", "Paths"),
      (visit.paths.length > 1 || visit.unlisted > 0) && choice({ ...kept, path: "all" }, position == null, h("span", "All calls together"), h("span.aside", `${number(visit.calls)}×`)),
      visit.paths.map(path),
      visit.unlisted > 0 && h("p.faint", `The paths of ${count(visit.unlisted, "more call")} are not listed, but count under “All calls”.`),
    ],
    test && h("p", h("a", { href: href({ test: test.key }) }, "All that this test called →")),
  );
}
