// Shows what `slice/model.rs` defines. The address holds the phase that is picked.

const { slice, files: texts } = JSON.parse(byId("data").textContent);
const files = new Map(Object.entries(texts).map(([name, text]) => {
  return [name, { text, starts: [0, ...[...text.matchAll(/\n/g)].map((it) => it.index + 1), text.length + 1] }];
}));
const keyOf = ({ file, line }) => `${file}:${line}`;
const lineElements = new Map();
const phasesById = new Map();

/** Shows what stands between backticks as code. */
const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", part) : part));

function sourceLine(name, line, role = "context") {
  const file = files.get(name);
  const [start, tokens, parts] = [file.starts[line - 1], tokensOf(file), []];
  const text = file.text.slice(start, file.starts[line] - 1).trimEnd();
  const indent = text.length - text.trimStart().length;
  for (let at = indent, end; at < text.length; at = end) {
    for (end = at + 1; end < text.length && tokens[start + end] === tokens[start + at]; ) end++;
    parts.push(h(`span.${TOKEN_KINDS[tokens[start + at]]}`, text.slice(at, end)));
  }
  const [classes, sign] = { start: [".in-slice.is-start", "▶"], slice: [".in-slice", "●"], context: ["", ""] }[role];
  const code = h("code", { style: `--indent: ${indent}` }, h("span.indent", text.slice(0, indent)), parts);
  const element = h(`.line${classes}`, { "data-line": line }, h("span.number", line), h("span.sign", sign), code);
  lineElements.set(keyOf({ file: name, line }), element);
  return element;
}

/** Stands for the lines from `first` to just before `end`, until it is pressed. */
function gap(file, first, end) {
  const lines = () => Array.from({ length: end - first }, (_, at) => sourceLine(file, first + at));
  const onclick = (event) => event.target.replaceWith(fill(h(""), lines()));
  return end > first && h("button.gap", { onclick }, `⋮ ${count(end - first, "line")}`);
}

function excerpt({ name, file, line, end_line, rows }) {
  const shown = rows.map((row, at) => [at > 0 && gap(file, rows[at - 1].line + 1, row.line), sourceLine(file, row.line, row.role)]);
  const head = h("h2", h("span.mono", name), h("span.aside", keyOf({ file, line })));
  return h("section", head, h(".source", shown, gap(file, rows.at(-1).line + 1, end_line + 1)));
}

function phaseElement(phase, isOpen) {
  const source = ({ phase: id, through }) => [id ? h("a", { href: `#${id}` }, id) : "earlier", through.length > 0 && ` (${through.join(", ")})`];
  const onclick = (event) => event.target.closest("a") || (history.pushState(null, "", `#${phase.id}`), pick(false));
  const summary = h("summary", { onclick },
    h("span.id.mono", phase.id),
    h(`span.mono.${phase.kind}`, phase.text),
    h("span.faint.mono", phase.code ?? count(phase.steps, "step")),
    phase.depends_on.length > 0 && h("span.needs", "← ", joined(phase.depends_on.toReversed().map(source), ", ")),
  );
  phasesById.set(phase.id, Object.assign(phase, { summary }));
  const further = phase.folded && h("p.faint", "To go into it, add ", h("code", `--open ${phase.id}`), " to the command.");
  const inner = phase.phases.map((it) => phaseElement(it, false));
  return h(`details${further || inner.length ? "" : ".is-whole"}`, { open: isOpen && inner.length > 0 && "" }, summary, further, inner);
}

const linesOf = (phase) => [...phase.lines, ...phase.phases.flatMap(linesOf)];

/** Marks the picked phase, its lines, and the phases that it depends on. */
function pick(unfolds) {
  const phase = phasesById.get(location.hash.slice(1));
  const lines = new Set(phase && linesOf(phase).map(keyOf));
  for (const [key, element] of lineElements) element.classList.toggle("is-picked", lines.has(key));
  for (const [id, { summary }] of phasesById) {
    summary.ariaCurrent = id === phase?.id ? "true" : null;
    summary.classList.toggle("is-source", Boolean(phase?.depends_on.some((it) => it.phase === id)));
  }
  excerpts.classList.toggle("has-pick", Boolean(phase));
  if (!phase) return;
  if (unfolds) {
    for (let it = phase.summary.parentElement; (it = it.parentElement.closest("details")); ) it.open = true;
    reveal(tree, phase.summary);
  }
  const own = lineElements.get(keyOf(phase));
  reveal(excerpts, own ?? excerpts.querySelector(".is-picked"));
}

const { in_slice: inSlice, ran } = slice.statements;
const size = ran == null ? count(inSlice, "statement") : `${number(inSlice)} of the ${count(ran, "statement")} that ran`;
const excerpts = h(".excerpts", slice.functions.map(excerpt));
const tree = slice.phases && h("nav.phases", { "aria-label": "Phases" },
  h("p.faint", "The calls and loops that have part in the slice, in order. ← shows what each depends on."),
  slice.phases.map((it) => phaseElement(it, slice.phases.length < 4)),
);
const about = h(".about",
  h("h1", `${slice.kind[0].toUpperCase()}${slice.kind.slice(1)} slice, from `, prose(slice.from.text)),
  h("p.faint", `It has ${size}, in ${count(slice.functions.length, "function")}.`),
  slice.notes.map((it) => h("p.unsure", prose(it))),
);
fill(byId("main"), about, h(".sides", tree, excerpts));
addEventListener("hashchange", () => pick(true));
pick(true);
