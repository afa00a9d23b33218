// Finds functions, tests and files by parts of their names, or a line by FILE:LINE.

const MOST_FOUND = 30;

const findable = [
  ...report.functions.map((it) => ({ kind: "function", name: it.key, to: () => inFunction(it) })),
  ...report.tests.map((it) => ({ kind: "test", name: it.key, to: () => ({ test: it.key }) })),
  ...report.files.map((it) => ({ kind: "file", name: it.name, to: (line) => lineAddress(it, line) })),
];

function lineAddress(file, line) {
  const fn = line && file.functions.findLast((it) => it.line <= line && line <= lineAt(file, it.range[1]));
  return fn ? inFunction(fn, { line }) : { file: file.name, line };
}

/** Every word must be in the name. Names that end with the last word come first, tests last, and short ones early. */
function find(query) {
  const [, text, line] = query.trim().toLowerCase().match(/^([^]*?)(?::(\d+))?$/);
  const words = text.split(/\s+/);
  const fits = findable.filter(({ kind, name }) => (!line || kind === "file") && words.every((it) => name.toLowerCase().includes(it)));
  const endings = (name) => [words.at(-1), `::${words.at(-1)}`].filter((it) => name.toLowerCase().endsWith(it)).length;
  const rank = ({ kind, name }) => -1e6 * endings(name) + 1e3 * (kind === "test") + name.length;
  return fits.sort((a, b) => rank(a) - rank(b)).map((it) => ({ ...it, to: it.to(line) }));
}

function startSearch() {
  const [input, list] = [byId("search"), byId("found")];
  let [found, chosen] = [[], 0];
  const show = (isOpen) => {
    const option = ({ kind, name, to }, at) =>
      h("a", { id: `found-${at}`, role: "option", href: href(to), tabindex: -1, "aria-selected": at === chosen && "true" }, pathName(name), h("span.aside", kind));
    const more = found.length > MOST_FOUND && empty(`${number(found.length - MOST_FOUND)} more; type on to narrow them`);
    fill(list, found.slice(0, MOST_FOUND).map(option), more, !found.length && empty("Nothing has that in its name"));
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
    input.setAttribute("aria-activedescendant", `found-${chosen}`);
    byId(`found-${chosen}`)?.scrollIntoView({ block: "nearest" });
  };
  input.addEventListener("input", () => {
    [found, chosen] = [find(input.value), 0];
    show(input.value.trim() !== "");
  });
  input.addEventListener("keydown", (event) => {
    const [step, shown] = [{ ArrowDown: 1, ArrowUp: -1 }[event.key], Math.min(found.length, MOST_FOUND)];
    if (step && shown) {
      event.preventDefault();
      chosen = (chosen + step + shown) % shown;
      show(true);
    }
    if (event.key === "Enter" && !list.hidden && found[chosen]) go(found[chosen].to);
    if (event.key === "Enter" || event.key === "Escape") input.blur();
  });
  input.addEventListener("blur", () => {
    [input.value, found] = ["", []];
    show(false);
  });
  // The list would close before the click landed.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", () => setTimeout(() => input.blur()));
}
