// Shows a range of a file, line by line.

/** What stands in the margin, in place of a count. */
const LINE_SIGNS = { lit: "▶", wanted: "◆", intended: "▷", never: "✗", unmeasured: "?", dead: "∅" };

/** The looks of code that a call passed, or should. A line takes the first of these that it has. */
const PASSED = ["lit", "wanted", "intended", "ran"];

const REGION_TIPS = {
  never: "No call ran this",
  aside: "This is justified, or the records hold no build of it",
  dead: "No path reaches this",
  unmeasured: "This is not measured",
  inner: "This has a graph of its own",
};

/**
 * `regions` are `{range, look, count, links, href}`, each before those inside it.
 * `marks` are `{range, tone}`. `beside(line)` and `under(line)` give what goes with a line.
 */
function sourceLines({ file, range, regions, marks = [], beside, under }) {
  const { text } = file;
  const start = range[0] && text.lastIndexOf("\n", range[0] - 1) + 1;
  const end = (text.indexOf("\n", range[1] - 1) + 1 || text.length + 1) - 1;
  const paint = (items) => {
    const layer = new Array(end - start);
    for (const it of items) layer.fill(it, Math.max(0, it.range[0] - start), Math.max(0, it.range[1] - start));
    return (offset) => layer[offset - start];
  };
  const outside = [[start, range[0]], [range[1], end]].map((range) => ({ range, look: "outside" }));
  const [innermost, depths] = [paint([...regions, ...outside]), depthsOf(file)];
  // That a statement began says nothing of what its blocks hold beside statements, such as a `label!`.
  const regionAt = (offset) => {
    const region = innermost(offset);
    return PASSED.includes(region?.look) && depths[offset] > depths[region.range[0]] ? undefined : region;
  };
  const layers = { text, tokens: tokensOf(file), regionAt, markAt: paint(marks) };

  const lines = text.slice(start, end).split("\n");
  const indents = lines.filter((it) => it.trim()).map((it) => it.match(/^[ \t]*/)[0].length);
  const shared = indents.reduce((a, b) => Math.min(a, b), Infinity);
  let [offset, line] = [start, text.slice(0, start).split("\n").length - 1];
  return lines.map((content) => {
    const own = [offset + Math.min(shared, content.length), offset + content.replace(/\r$/, "").length];
    offset += content.length + 1;
    line += 1;
    return [sourceLine(layers, own, line, beside?.(line)), under?.(line)];
  });
}

function sourceLine({ text, tokens, regionAt, markAt }, [start, end], line, beside) {
  const indent = text.slice(start, end).match(/^\s*/)[0];
  const [runs, code] = [[h("span.indent", indent)], new Set()];
  for (let from = start + indent.length, to; from < end; from = to) {
    const [token, region, mark] = [tokens[from], regionAt(from), markAt(from)];
    for (to = from + 1; to < end && tokens[to] === token && regionAt(to) === region && markAt(to) === mark; ) to++;
    const [content, kind] = [text.slice(from, to), TOKEN_KINDS[token]];
    // A brace, a comment, an `else if` or a guard's `if` lies in the statement around it, and may not have run with it.
    const isJoint = content === "else" || (content === "if" && from !== region?.range[0]);
    if (region && region.look !== "outside" && kind && kind !== "comment" && !isJoint) code.add(region);
    const attributes = { "data-links": region?.links, title: REGION_TIPS[region?.look], href: region?.href };
    const classes = `${kind}.${region ? `in-${region.look}` : ""}.${mark ? `marked.${mark.tone}` : ""}`;
    runs.push(h(`${region?.href ? "a" : "span"}.${classes}`, attributes, content), /[.(:,<]$/.test(content) && h("wbr"));
  }
  const [first] = [...PASSED.flatMap((look) => [...code].filter((it) => it.look === look)), ...code];
  const look = first?.look;
  const links = [...code].map((it) => it.links).filter(Boolean).join(" ");
  return h(
    `.line.is-${look || "blank"}`,
    { "data-line": line, "data-on": links || null },
    h("span.number", line),
    h("span.times", LINE_SIGNS[look] ?? (first?.count ? compact.format(first.count) : "")),
    h("code", { style: `--indent:${indent.replaceAll("\t", "    ").length}` }, runs, beside),
  );
}

const compact = new Intl.NumberFormat("en", { notation: "compact", roundingMode: "trunc" });

/** A remark between the lines. `text` makes its words, and `lead` says what kind it is. */
function remark({ tone, sign, lead, text, to }) {
  return h(`${to ? "a" : "p"}.remark.${tone}`, { href: to && href(to) }, h("b", sign, lead && ` ${lead}`), h("span", text()));
}
