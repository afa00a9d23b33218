// Makes elements. Text only ever becomes text nodes.

/** `h("a.row", {href}, "text", child)`. Children may be nested in arrays; false and null are dropped. */
function h(selector, ...parts) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  if (classes.length) element.className = classes.filter(Boolean).join(" ");
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, parts);
}

function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child != null && child !== false) element.append(child);
  }
  return element;
}

const byId = (id) => document.getElementById(id);

/** Scrolls a pane, and nothing around it, until an element is well inside it. */
function reveal(pane, element) {
  if (!element) return;
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  if (inner.top < outer.top + 8 || inner.bottom > outer.bottom - outer.height / 6) {
    pane.scrollTop += inner.top - outer.top - outer.height / 3;
  }
  if (inner.left < outer.left || inner.right > outer.right) {
    pane.scrollLeft += inner.left - outer.left - outer.width / 3;
  }
}

/** Shows the first few items, with a button for the rest. `wrap` puts the rows in their element. */
function someOf(items, first, row, wrap = (rows) => h("ul.rows", rows)) {
  const holder = h("");
  const show = (count) => {
    const left = items.length - count;
    const onclick = () => show(count + 500);
    const more = left > 0 && h("button.more", { onclick }, `Show ${left > 500 ? "500 of " : ""}${number(left)} more`);
    return fill(holder, wrap(items.slice(0, count).map(row)), more);
  };
  return show(first);
}

/** Says what a key did, where nothing else would show it. */
function announce(text) {
  fill(byId("status"), h("span", text));
}

/** Takes text too, since a count of paths may be beyond a number's range. */
const number = (value) => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

const count = (value, noun) => `${number(value)} ${noun}${String(value) === "1" ? "" : "s"}`;

const joined = (parts, joint) => parts.flatMap((part, at) => (at ? [joint, part] : [part]));
