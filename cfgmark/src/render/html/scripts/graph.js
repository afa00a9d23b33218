// Shows a function's drawing, and lights paths in it.

function svg(tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

/** Draws afresh, so that nothing of the last light is left. */
function drawGraph(pane, fn, light) {
  // This is the one piece of markup in the data. `render/svg.rs` wrote it, and escaped its text.
  pane.innerHTML = fn.picture;
  const drawing = pane.firstElementChild;
  const groups = new Map([...drawing.querySelectorAll(".link")].map((it) => [it.dataset.link, it]));
  const [paper, firstNode] = [drawing.querySelector(".paper"), drawing.querySelector(".node")];
  const nodeOf = (name) => drawing.querySelector(`[data-node="${linkNamed(fn, name).from}"]`);

  drawing.classList.toggle("dimmed", light.dims);
  for (const name of light.intended) {
    const group = groups.get(name);
    const chip = group.querySelector("rect").cloneNode();
    const band = svg("g", { class: "band", "data-intended": name });
    band.append(group.querySelector(".wire").cloneNode(), chip);
    paper.after(band);
    group.classList.add("intended");
  }
  for (const [name, group] of groups) {
    const isLit = light.links.has(name);
    group.classList.toggle("picked", name === light.picked);
    if (light.trace) showCount(group, light.trace, name);
    if (isLit) group.classList.add("lit", light.tone);
    if (light.second.has(name)) group.classList.add("second");
    // Lines share stretches, and the lit one must be the one that shows.
    if (isLit || light.second.has(name) || name === light.picked) firstNode.before(group);
  }
  const ends = new Set(fn.links.filter(({ name }) => [light.links, light.second, light.intended].some((it) => it.has(name))).flatMap((it) => [it.from, it.to]));
  for (const node of drawing.querySelectorAll(".node")) node.classList.toggle("passed", ends.has(Number(node.dataset.node)));
  if (light.parting) flag(drawing, nodeOf(light.parting), "paths part here");
}

/** The count of these calls alone, which takes no more room than the count of all. */
function showCount(group, { counts, broken = [] }, name) {
  const isBroken = broken.includes(name);
  group.classList.remove("taken", "never", "broken");
  group.classList.toggle("broken", isBroken);
  group.querySelector(".count").textContent = Object.hasOwn(counts, name) ? `${number(counts[name])}×${isBroken ? ", broke" : ""}` : "–";
}

function flag(drawing, node, text) {
  const box = node.querySelector("path, rect, circle").getBBox();
  const [x, middle, width] = [box.x + box.width + 4, box.y + box.height / 2, text.length * 7.25 + 14];
  const group = svg("g", { class: "flag" });
  group.append(svg("path", { d: `M${x} ${middle}l9 -10h${width}v20h${-width}z` }), svg("text", { x: x + 15, y: middle + 4 }, text));
  node.classList.add("parting");
  drawing.append(group);
  const view = drawing.viewBox.baseVal;
  view.width = Math.max(view.width, x + width + 20 - view.x);
  drawing.setAttribute("width", view.width);
}
