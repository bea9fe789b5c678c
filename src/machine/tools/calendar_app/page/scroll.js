// Which entries are in sight, and what lies above and below them.

const MARGIN_ABOVE = 24;
const HALF_A_LABEL = 12;

/** The entries' extents, and the height in sight below the heading. @param {HTMLElement} scroller */
function measureEntries(scroller) {
  const head = scroller.querySelector(".head")?.getBoundingClientRect().height ?? 0;
  const nodes = /** @type {HTMLElement[]} */ ([...scroller.querySelectorAll(".column > button, .day-list .entry")]);
  const blocks = nodes.map((node) => ({
    start: node.offsetTop,
    end: node.offsetTop + node.offsetHeight,
    count: Number(node.dataset.count ?? 1),
    began: node.classList.contains("began"),
  }));
  return { blocks, head, sight: scroller.clientHeight - head };
}

/** To the earliest place from which the most events are seen to start. @param {HTMLElement} scroller */
function scrollToEvents(scroller) {
  const { blocks: all, head, sight } = measureEntries(scroller);
  // The rest of last night's event would pull the whole week up to midnight.
  const blocks = all.every(({ began }) => began) ? all : all.filter(({ began }) => !began);
  const tops = blocks.map(({ start }) => Math.max(0, start - MARGIN_ABOVE)).sort((one, other) => one - other);
  const seen = tops.map(
    (top) => blocks.filter(({ start }) => top <= start && start + SHORTEST_BLOCK <= top + sight).length,
  );
  const hour = (scroller.scrollHeight - head) / 24;
  const morning = 7.5 * hour;
  const best = tops[seen.indexOf(Math.max(...seen))] ?? morning;
  const bottom = Math.max(0, ...blocks.map(({ end }) => end + MARGIN_ABOVE));
  // A lone evening event is better seen at the bottom of its day than at the top of the night.
  const top = Math.min(best, Math.max(morning, bottom - sight));
  const nearestHour = Math.round(top / hour) * hour;
  const cutsLabel = Math.abs(top - nearestHour) < HALF_A_LABEL;
  scroller.scrollTop = cutsLabel ? nearestHour - HALF_A_LABEL : top;
}

/** A list stays at its start unless today is out of sight there. @param {HTMLElement} scroller */
function scrollToToday(scroller) {
  const today = scroller.querySelector(".day-list > :has([aria-current])");
  const isBelow = today instanceof HTMLElement && today.offsetTop + today.offsetHeight > scroller.clientHeight;
  scroller.scrollTop = isBelow ? today.offsetTop + today.clientTop : 0;
}

/** @param {HTMLElement} scroller */
function pointToUnseen(scroller) {
  const { blocks, head, sight } = measureEntries(scroller);
  const top = scroller.scrollTop;
  const unseen = {
    earlier: blocks.filter(({ end }) => end <= top + SHORTEST_BLOCK / 2),
    later: blocks.filter(({ start }) => start >= top + sight - SHORTEST_BLOCK / 2),
  };
  for (const [side, beyond] of Object.entries(unseen)) {
    const pointer = fill(byId(side), icon(side), `${beyond.reduce((sum, { count }) => sum + count, 0)} ${side}`);
    if (beyond.length === 0 && document.activeElement === pointer) scroller.focus();
    pointer.hidden = beyond.length === 0;
    pointer.style.setProperty("--head", `${head}px`);
    pointer.onclick = () => scroller.scrollTo({ top: Math.min(...beyond.map(({ start }) => start)) - MARGIN_ABOVE });
  }
}
