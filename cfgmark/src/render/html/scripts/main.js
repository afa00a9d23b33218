// Shows the view that the address names.

/** Returns what tells the view from others, and how to make it. */
function route(at) {
  const named = (kind, all, name, view) => [`${kind} ${name}`, () => (all.has(name) ? view(all.get(name)) : missingView(kind, name))];
  if (at.fn != null) return named("function", functionsByKey, at.fn, functionView);
  if (at.test != null) return named("test", testsByKey, at.test, testView);
  if (at.file != null) return named("file", filesByName, at.file, fileView);
  return [href(at), () => (at.view === "functions" ? functionsView(at) : at.view === "tests" ? testsView(at) : overview())];
}

/** Lists are kept as they were left, so that Back finds them unfolded and scrolled as before. */
const keptViews = new Map();
let shown = null;

function draw() {
  const [at, main] = [address(), byId("main")];
  const [key, make] = route(at);
  if (shown?.key !== key) {
    if (shown) shown.scroll = main.scrollTop;
    shown = keptViews.get(key) ?? { key, scroll: 0, ...make() };
    if (!shown.update) keptViews.set(key, shown);
    fill(main, shown.element).scrollTop = shown.scroll;
    document.title = [shown.title, report.title, "cfgmark"].filter(Boolean).join(" · ");
    for (const it of document.querySelectorAll("[data-view]")) it.ariaCurrent = it.dataset.view === shown.section ? "true" : null;
  }
  shown.update?.(at);
}

addEventListener("hashchange", draw);
setTheme(false);
startSearch();
startKeys();
draw();
