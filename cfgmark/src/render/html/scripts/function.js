// One function: its source, its graph, and the panels that pick what is lit in them.

/**
 * Each file under `panels/` adds to this. A panel has
 * - `name` and `title`, and `size(fn)`: the number on its tab, or null to have no tab;
 * - `draw(fn, at)`: its content, where `at` is the address;
 * - perhaps `light(fn, at)`: some fields of `DARK`, if the address picks something of its own;
 * - perhaps `remarks(fn, light)`: `{line, ...}` for each `remark` to put in the source.
 */
const panels = [];

const DARK = {
  /** The lit links, and whether they were taken (`ran`) or are wanted (`wanted`). */
  links: new Set(),
  tone: "ran",
  /** What the picked calls passed. */
  trace: null,
  /** A second run of wanted links. */
  second: new Set(),
  intended: new Set(),
  /** The link at which the test left its intended path. */
  parting: null,
  /** `{range, tone}` for each piece of source to mark. */
  marks: [],
  remarks: [],
  /** What to scroll to. */
  focus: {},
  caption: null,
};

let currentPanel = () => panels[0];

function functionView(fn) {
  const [head, caption, source, graph, tabs, body] =
    ["header.function-head", ".caption", ".pane.source", ".pane.drawing", "nav.tabs", ".pane.panel"].map((it) => h(it));
  const element = h(".function-view", head, caption, h(".panes", source, graph, h("aside", tabs, body)));
  for (const [pane, name] of [[source, "Source"], [graph, "Flow graph"]]) Object.assign(pane, { tabIndex: 0, ariaLabel: name, role: "region" });
  tieTogether(element, fn, source, graph);
  const stopFollowing = scrollTogether(fn, [source, graph]);

  function update(at) {
    const own = panels.filter((it) => it.size(fn) != null);
    const [owner, picked] = own.map((it) => [it, it.light?.(fn, at)]).find(([, it]) => it) ?? [];
    const panel = own.find((it) => it.name === at.tab) ?? owner ?? own.find((it) => it.size(fn)) ?? own[0];
    currentPanel = () => panel;
    const light = { ...DARK, ...picked, picked: linkNamed(fn, at.link)?.name };
    light.dims = Boolean(light.trace || light.links.size);

    fill(head, functionHead(fn));
    fill(caption, light.caption ? [h("p", light.caption), h("a.clear", { href: href(inFunction(fn, { tab: panel.name })) }, "Clear ", h("kbd", "Esc"))] : hint(fn));
    fill(source, litSource(fn, light, [...light.remarks, ...own.flatMap((it) => it.remarks?.(fn, light) ?? [])]));
    drawGraph(graph, fn, light);
    const hadFocus = [body, tabs].find((it) => it.contains(document.activeElement));
    fill(tabs, own.map((it) => h("a", { href: href({ ...at, tab: it.name }), "aria-current": it === panel && "true" }, it.title, h("span", it.size(fn)))));
    if (body.dataset.panel !== panel.name) body.scrollTop = 0;
    body.dataset.panel = panel.name;
    fill(body, panel.draw(fn, at));
    hadFocus?.querySelector("select:focus, [aria-current]")?.focus({ preventScroll: true });

    stopFollowing();
    reveal(head.lastChild, head.querySelector("[aria-current]"));
    const link = light.picked ?? light.focus.link;
    const line = Number(at.line) || (!light.picked && light.focus.line) || lineOfLink(fn, link);
    const node = fn.nodes.indexOf(line);
    source.querySelector(`[data-line="${Number(at.line)}"]`)?.classList.add("picked");
    reveal(source, source.querySelector(`[data-line="${line}"]`));
    reveal(graph, graph.querySelector(`[data-link="${link ?? linkNear(fn, line, node)}"] > rect`) ?? graph.querySelector(`[data-node="${node}"]`));
    reveal(body, body.querySelector("[aria-current]"));
  }
  return { element, update, title: fn.key, section: "functions" };
}

function lineOfLink(fn, name) {
  const link = linkNamed(fn, name);
  return link && (link.line ?? fn.nodes[link.from]);
}

/** The last link to start by a line that has no node. */
const linkNear = (fn, line, node) => (node < 0 ? fn.links.findLast((it) => it.line <= line)?.name : null);

function functionHead(fn) {
  const figures = report.criteria.map(({ name, each }, position) => {
    const own = fn.criteria[position]?.figures;
    const attributes = { href: href({ fn: fn.key, criterion: name, tab: "gaps" }), title: `One for each ${each}`, "aria-current": position === chosenCriterion() && "true" };
    return asksAnything(own) && h("a.figure", attributes, h("span", name), h("b", own.limited ? "limit" : ratio(own)), bar(own));
  });
  const place = h("a.place", { href: href({ file: fn.file.name, line: fn.line }) }, `${fn.file.name}:${fn.line}`);
  const calls = fn.changed ? "no current records" : count(fn.calls, "call");
  const scope = report.diff != null && [" · figures and gaps are only of what changed since ", h("code", report.diff)];
  return [h("", h("h1", pathName(fn.key)), h("p.faint", place, ` · ${calls} · ${count(fn.links.length, "link")}`, scope)), h(".figures", figures)];
}

function hint(fn) {
  if (fn.changed) return h("p", tag("unsure", "stale"), " This function was edited after the tests ran, so none of their calls count. Run them again.");
  const whose = report.filter == null ? "all tests" : ["the tests with ", h("code", report.filter), " in their names"];
  return h("p.faint", "The counts are of ", whose, ". Pick a test, a gap or a link to light it up.");
}

function litSource(fn, light, remarks) {
  const regions = fn.regions.map((region, position) => {
    const isOn = (set) => letters(region.links).some((it) => set.has(it));
    const isLit = isOn(light.links) !== Boolean(light.trace?.odd?.includes(position));
    const inner = region.kind === "inner" && functionAt({ file: report.files.indexOf(fn.file), range: region.range });
    const look =
      isLit && light.tone === "ran" ? "lit"
      : isLit || isOn(light.second) ? "wanted"
      : isOn(light.intended) ? "intended"
      : light.dims && region.links ? "off"
      : region.kind;
    return { ...region, look, count: light.dims ? 0 : region.count, href: inner && inner !== fn ? href(inFunction(inner)) : null };
  });
  const lookOf = ({ name, standing }) =>
    light.links.has(name) ? `lit.${light.tone}`
    : light.second.has(name) ? "lit.wanted"
    : light.intended.has(name) ? "intended"
    : light.dims ? "off"
    : standing;
  const badges = Map.groupBy(fn.links.filter((it) => it.step), (it) => it.line);
  const badge = (link) => Object.assign(letter(link.name, `${lookOf(link)}.${link.name === light.picked ? "picked" : ""}`), { title: link.step.join("") });
  const said = Map.groupBy(remarks, (it) => it.line);
  const lines = sourceLines({ file: fn.file, range: fn.range, regions, marks: light.marks, beside: (line) => badges.get(line)?.map(badge), under: (line) => said.get(line)?.map(remark) });
  for (const [line] of lines) line.classList.toggle("picked", letters(line.dataset.on).includes(light.picked));
  return lines;
}

/** Pointing at a link or at its code shows the other, and a click picks it. */
function tieTogether(element, fn, source, graph) {
  const linksAt = (target) => {
    const holder = target.closest("[data-link], [data-links]");
    return letters(holder?.dataset.link ?? holder?.dataset.links);
  };
  element.addEventListener("mouseover", ({ target }) => {
    for (const it of element.querySelectorAll(".hover")) it.classList.remove("hover");
    const wanted = linksAt(target).map((name) => `[data-link="${name}"], [data-on~="${name}"]`);
    if (wanted.length) for (const it of element.querySelectorAll(wanted.join())) it.classList.add("hover");
  });
  for (const pane of [source, graph]) {
    pane.addEventListener("click", ({ target }) => {
      if (target.closest("a") || !getSelection().isCollapsed) return;
      const [link] = linksAt(target);
      const line = fn.nodes[target.closest("[data-node]")?.dataset.node] ?? target.closest(".number")?.textContent;
      if (link) go({ ...address(), link, line: null, tab: "links" });
      else if (line) go({ ...address(), link: null, line });
    });
  }
}
