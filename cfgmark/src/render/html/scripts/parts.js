// Small pieces that several views show.

const phrase = (parts) => parts.map((part, at) => (at % 2 ? h("code", part) : part));

/** A message with code in backticks. One inside a literal, as in '`', is left as it is. */
const prose = (text) => phrase(text.split(/(?<![^\s(])`(.+?)`(?![^\s,.;:?)])/));

const tag = (tone, text, title) => h(`span.tag.${tone}`, { title }, text);

function verdictTag(test) {
  const { tone, sign, means } = VERDICTS[test.verdict];
  const outcome = { failed: "failed", unfinished: "did not finish", ignored: "ignored" }[test.outcome];
  return [
    test.verdict !== "unstated" && tag(tone, `${sign} ${test.verdict}`, means),
    outcome && !test.verdict.startsWith("failed") && tag(hasFailed(test) ? "bad" : "plain", outcome),
  ];
}

/** Lets a name wrap after each `::` and `_`. */
const wrappable = (name) => name.split(/(?<=::|_)/).map((it) => [it, h("wbr")]);

/** A name whose last part stands out. */
function pathName(name) {
  const parts = name.split(/(?<=::)(?!\{)/);
  const last = parts.pop();
  return h("span.path-name", h("span.faint", wrappable(parts.join(""))), wrappable(last));
}

const functionLink = (fn, fields) => h("a", { href: href(inFunction(fn, fields)) }, pathName(fn.key));

const placedLink = (to, fn, line) => h("a", { href: href(to) }, pathName(fn.key), h("span.faint.mono", `:${line}`));

const cardList = (rows) => h("ul.card.list", rows);

/** Picks the test in `fn`, where it is known to have been. */
function testLink(fn, name) {
  const test = testNamed(fn, name);
  return test ? h("a.mono", { href: href(inFunction(fn, { test: test.key })) }, wrappable(name)) : h("span.mono", name);
}

function spotLink(spot) {
  const [fn, text] = [functionAt(spot), `${spot.name}:${spot.line}`];
  const fields = fn ? inFunction(fn, { line: spot.line }) : { file: spot.name, line: spot.line };
  return spot.file == null ? h("span.place", text) : h("a.place", { href: href(fields) }, text);
}

const letter = (name, look = "") => h(`span.letter.${look}`, { "data-link": name }, name);

/** A path's letters, each tied to its link. */
function pathText(text) {
  return h("span.path", text.split(/([a-z]+)/).map((it, at) => (at % 2 ? h("b", { "data-link": it }, it) : it)));
}

const asksAnything = (figures) => Boolean(figures && (figures.total !== "0" || figures.limited));

const ratio = (figures) => `${number(figures.covered)}/${number(figures.total)}`;

function bar({ percent }) {
  return h("span.bar", { "aria-hidden": true }, percent != null && h("span", { style: `width:${percent}%` }));
}

/** A share is given only of a total that is known. */
function share(figures) {
  if (figures.percent != null) return h(`span.share.${figures.percent === 100 ? "good" : ""}`, `${figures.percent}%`);
  if (!figures.limited) return h("span.share.faint", "–");
  const title = `${count(figures.limited, "function")} hit a limit, and the figures leave that out`;
  return h("span.share.unsure", { title }, figures.total === "0" ? "limit" : "part");
}

/** A diagnostic, as the terminal shows it. */
function message({ level, code, text, labels, notes }, ...more) {
  const label = ({ spot, text, excerpt: [before, own, after] }) =>
    h(".label", spotLink(spot), h("", h("code.excerpt", before, h("mark", own), after), text && h("p", prose(text))));
  const note = ({ kind, text }) => h(".label", h("span.place", kind.trim()), h("p.note", prose(text)));
  const tone = level === "error" ? "bad" : "unsure";
  return h(`article.message.${tone}`, h("h3", tag(tone, code ?? level), " ", prose(text)), labels.map(label), notes.map(note), more);
}

const empty = (...text) => h("p.empty", text);

/** A row of a panel that picks something. A second click lets go of it. */
function pickRow(fn, fields, isPicked, ...content) {
  const to = isPicked ? inFunction(fn, { tab: currentPanel().name }) : inFunction(fn, fields);
  return h("a.pick", { href: href(to), "aria-current": isPicked && "true" }, content);
}

const lineTag = (line) => h("span.line-tag", line);
