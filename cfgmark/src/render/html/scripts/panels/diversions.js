// The choices that `cfgmark divert` forced the other way with no test noticing.

const unnoticedIn = (fn) => fn.diversions?.unnoticed ?? [];

const diversionAddress = (fn, it) => inFunction(fn, { diversion: unnoticedIn(fn).indexOf(it) + 1 });

/** One step, with the ways that it was sent. */
function diversionWords({ step, to }, ...others) {
  const more = others.length > 3 ? [count(others.length, "other way")] : others.map((it) => phrase(it.to));
  return [phrase(step), ", sent to ", joined([phrase(to), ...more], " or ")];
}

/** Those that are not justified, in groups that were sent away from one step. */
const unnoticedSteps = (fn) => [...Map.groupBy(unnoticedIn(fn).filter((it) => !it.reason), (it) => `${it.range} ${it.step}`).values()];

const notDiverted = () => ["Not known: ", h("code", "cfgmark divert"), " has not been run. It finds the choices that no test would miss."];

panels.push({
  name: "diversions",
  title: "Unnoticed",
  size: (fn) => (fn.diversions ? unnoticedIn(fn).filter((it) => !it.reason).length : report.diverted && fn.links.length > 1 ? "?" : null),

  remarks(fn) {
    return unnoticedSteps(fn).map((group) => ({
      line: group[0].line,
      tone: "bad",
      sign: "⇄",
      lead: "unnoticed",
      text: () => diversionWords(...group),
      to: diversionAddress(fn, group[0]),
    }));
  },

  light(fn, at) {
    const it = unnoticedIn(fn)[at.diversion - 1];
    if (!it) return null;
    const [taken, forced] = it.links.map((link) => new Set(letters(link)));
    return {
      links: taken,
      second: forced,
      marks: [{ range: it.range, tone: "bad" }],
      focus: { line: it.line, link: it.links[0] },
      caption: [tag(it.reason ? "plain" : "bad", it.reason ? "justified" : "⇄ unnoticed"), h("span.key.ran", phrase(it.step)), h("span.key.second", "sent to ", phrase(it.to))],
    };
  },

  draw(fn, at) {
    if (!fn.diversions) return empty("Not known: nothing in this function was diverted, or its verdicts are older than the code.");
    const paths = { true: "The function's other choices changed after it.", false: "The function's other choices stayed the same." };
    const detail = (it) => h(
      ".detail",
      it.reason && h("p", "Justified: ", prose(it.reason)),
      h("p", it.putOff ? "Forced for one more lap. " : "Forced each time. ", paths[it.pathChanged]),
      h("h4", "Passed all the same"),
      someOf(it.tests, 12, (name) => h("p", testLink(fn, name)), (rows) => rows),
    );
    const row = (it, position) => {
      const isPicked = at.diversion - 1 === position;
      const content = [lineTag(it.line), h("span.words", diversionWords(it)), it.reason && h("span.aside", "justified")];
      return h("li", pickRow(fn, diversionAddress(fn, it), isPicked, content), isPicked && detail(it));
    };
    const { noticed, unnoticed } = fn.diversions;
    return [h("p.notice", `The tests noticed ${number(noticed)} of ${count(noticed + unnoticed.length, "diversion")} here.`), h("ul.rows", unnoticed.map(row))];
  },
});

function diversionsSection() {
  const title = "Unnoticed diversions";
  if (!report.diverted) return section(title, null, h("p.card.notice", notDiverted()));
  const tried = report.functions.filter((it) => it.diversions);
  const noticed = tried.reduce((sum, fn) => sum + fn.diversions.noticed, 0);
  const all = tried.flatMap(unnoticedIn);
  const justified = all.filter((it) => it.reason).length;
  const steps = tried.flatMap((fn) => unnoticedSteps(fn).map((group) => ({ fn, group })));
  const row = ({ fn, group }) => h("li", placedLink(diversionAddress(fn, group[0]), fn, group[0].line), h("span", diversionWords(...group)));
  const scope = `Of ${count(noticed + all.length, "diversion")} in ${count(tried.length, "function")}, ${number(noticed)} noticed and ` +
    `${number(justified)} justified. Other code was not diverted, or has changed since.`;
  return section(title, tried.length ? all.length - justified : null, h("p.faint", scope), steps.length > 0 && someOf(steps, 8, row, cardList));
}
