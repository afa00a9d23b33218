// The keyboard, and the buttons that do the same.

/** Goes through the listed gaps of the chosen criterion in source order, across functions and round. */
function stepGap(step) {
  const at = address();
  const [all, here] = [report.functions, functionsByKey.get(at.fn)];
  const position = gapsOf(here ?? { criteria: [] })[at.gap - 1] ? at.gap - 1 + step : step > 0 ? 0 : -1;
  if (here && gapsOf(here)[position]) return go(gapAddress(here, position));
  const start = all.indexOf(here ?? filesByName.get(at.file ?? at.in)?.functions[0]);
  const split = Math.max(0, start + (here && step > 0 ? 1 : 0));
  const others = [...all.slice(split), ...all.slice(0, split)].filter((it) => gapsOf(it).length);
  const fn = others.at(step > 0 ? 0 : -1);
  if (fn) go(gapAddress(fn, step > 0 ? 0 : gapsOf(fn).length - 1));
  else announce(`No gap is listed for ${report.criteria[chosenCriterion()].name}`);
}

function stepTest(step) {
  const at = address();
  const fn = functionsByKey.get(at.fn);
  const tests = fn ? callersOf(fn).map((it) => testKey(it.test)) : [];
  if (!tests.length) return announce(fn ? "No test called this function" : "Open a function first");
  const position = tests.indexOf(at.test);
  go(inFunction(fn, { test: tests.at((position < 0 ? Math.min(step, 0) : position + step) % tests.length) }));
}

function nextCriterion() {
  const { name } = report.criteria[(chosenCriterion() + 1) % report.criteria.length];
  go({ ...address(), criterion: name, gap: null });
  announce(`Gaps are those of ${name}`);
}

function clearPick() {
  const fn = functionsByKey.get(address().fn);
  if (fn) go(inFunction(fn, { tab: currentPanel().name }));
}

/** Follows the system until the reader chooses. A browser may refuse storage to a file. */
function setTheme(choose) {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  if (choose) style.colorScheme = isDark ? "light" : "dark";
  try {
    if (choose) localStorage.setItem("cfgmark-theme", style.colorScheme);
    else style.colorScheme = localStorage.getItem("cfgmark-theme") ?? "";
  } catch {
    // The choice then lasts as long as the page is open.
  }
}

const KEYS = [
  { key: "n", does: "Next gap", button: "next-gap", act: () => stepGap(1) },
  { key: "p", does: "Previous gap", button: "previous-gap", act: () => stepGap(-1) },
  { key: "c", does: "Next criterion", act: nextCriterion },
  { key: "j", does: "Next test of this function", act: () => stepTest(1) },
  { key: "k", does: "Previous test", act: () => stepTest(-1) },
  { key: "Escape", does: "Clear what is picked", act: clearPick },
  { key: "/", does: "Search", act: () => byId("search").focus() },
  { key: "o", does: "Overview", act: () => go({ criterion: address().criterion }) },
  { key: "d", does: "Light or dark", button: "theme", act: () => setTheme(true) },
  { key: "?", does: "This help", button: "show-help", act: () => byId("help").showModal() },
];

function startKeys() {
  fill(byId("keys"), KEYS.map(({ key, does }) => [h("dt", h("kbd", key)), h("dd", does)]));
  for (const { button, act } of KEYS) byId(button)?.addEventListener("click", act);
  addEventListener("keydown", (event) => {
    const action = KEYS.find((it) => it.key === event.key);
    if (!action || event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, dialog[open]")) return;
    event.preventDefault();
    action.act();
  });
}
