// What is shown and picked lives in the address, so that it can be shared and Back undoes it.

const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function href(fields) {
  const readable = (value) => encodeURIComponent(value).replaceAll("%3A", ":").replaceAll("%2F", "/");
  const given = Object.entries(fields).filter(([, value]) => value != null);
  return "#" + given.map(([name, value]) => `${name}=${readable(value)}`).join("&");
}

/** Draws at once, so that a second key finds the page as the first one left it. */
function go(fields) {
  if (href(fields) !== href(address())) history.pushState(null, "", href(fields));
  draw();
}

/** The address of a function with one thing picked in it. The chosen criterion carries over. */
const inFunction = (fn, fields) => ({ fn: fn.key, criterion: address().criterion, ...fields });

/** The position of the criterion whose gaps are listed and stepped through. */
const chosenCriterion = () => [criterionAt(address().criterion), criterionAt("branch"), 0].find((it) => it >= 0);
