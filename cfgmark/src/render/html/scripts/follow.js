// Keeps the source and the graph at the same code while the reader scrolls one of them.

/** Returns a function that lets both go, so that a pick can scroll each by itself. */
function scrollTogether(fn, panes) {
  let [leader, anchors] = [null, null];
  panes.forEach((pane, side) => {
    for (const kind of ["wheel", "pointerdown", "keydown"]) {
      pane.addEventListener(kind, () => leader !== pane && ([leader, anchors] = [pane, null]), { passive: true });
    }
    pane.addEventListener("scroll", () => {
      const other = panes[1 - side];
      const room = pane.scrollHeight - pane.clientHeight;
      if (leader !== pane || room <= 0) return;
      anchors ??= anchorsOf(fn, panes);
      // The level that is matched moves down as the pane does, so that both come to their ends together.
      const share = Math.min(1, Math.max(0, pane.scrollTop / room));
      const level = share * pane.scrollHeight;
      const next = Math.max(1, anchors.findIndex((it) => it[side] >= level));
      const [above, below] = [anchors[next - 1], anchors[next]];
      const part = (level - above[side]) / (below[side] - above[side]);
      other.scrollTop = above[1 - side] + part * (below[1 - side] - above[1 - side]) - share * other.clientHeight;
    });
  });
  return () => (leader = null);
}

/** Pairs of heights at which the two panes show one choice, each pair below the one before. */
function anchorsOf(fn, panes) {
  const heights = (pane, selector, name) => {
    const top = pane.getBoundingClientRect().top - pane.scrollTop;
    return new Map([...pane.querySelectorAll(selector)].map((it) => [it.dataset[name], it.getBoundingClientRect().top - top]));
  };
  const [lines, nodes] = [heights(panes[0], ".line", "line"), heights(panes[1], ".decision, .case", "node")];
  const anchors = [[0, 0]];
  for (const [node, height] of nodes) {
    const pair = [lines.get(String(fn.nodes[node])), height];
    if (pair.every((it, side) => it > anchors.at(-1)[side])) anchors.push(pair);
  }
  return [...anchors, panes.map((it) => it.scrollHeight)];
}
