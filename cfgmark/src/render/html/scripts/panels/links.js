// Every link with its counters, and the tests that took the picked one.

const linkWords = (link) => (link.step ? phrase(link.step) : h("span.faint", link.line ? `the code from line ${link.line}` : "no code"));

function linkCounters(fn, { standing, began, ended }) {
  if (fn.changed) return "unknown";
  return { never: "never", aside: "not needed", broken: `${number(began)}×, ${number(began - ended)} broke` }[standing] ?? `${number(began)}×`;
}

panels.push({
  name: "links",
  title: "Links",
  size: (fn) => fn.links.length,

  light(fn, at) {
    const link = linkNamed(fn, at.link);
    const caption = link && ["Link ", letter(link.name, link.standing), " ", linkWords(link), h("span.key", linkCounters(fn, link))];
    return link && { caption, marks: link.step ? [{ range: link.range, tone: "ran" }] : [] };
  },

  draw(fn, at) {
    const row = (link) => {
      const isPicked = link.name === at.link;
      const content = [letter(link.name, link.standing), h("span.words", linkWords(link)), h("span.aside", linkCounters(fn, link))];
      return h("li", pickRow(fn, { link: link.name }, isPicked, content), isPicked && takers(fn, link));
    };
    return h("ul.rows", fn.links.map(row));
  },
});

function takers(fn, { name, excuse }) {
  const visits = fn.visits.filter((it) => Object.hasOwn(it.trace.counts, name)).sort((a, b) => urgency(a.test) - urgency(b.test));
  const row = ({ test, trace }) =>
    h("a.choice", { href: href(inFunction(fn, { test: testKey(test), path: "all", link: name })) }, callerName(test),
      h("span.aside", trace.broken?.includes(name) && tag("unsure", "broke"), `${number(trace.counts[name])}×`));
  return h(
    ".detail",
    excuse && h("p", "No test need take it: ", prose(excuse)),
    visits.length ? [h("h4", "Taken by"), someOf(visits, 12, row, (rows) => rows)] : !excuse && h("p", fn.changed ? "No current record tells." : "No test took it."),
  );
}
