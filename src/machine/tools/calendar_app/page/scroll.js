// Which entries are in sight, and what lies above and below them.

const MARGIN_ABOVE = 24;
const HALF_A_LABEL = 12;
/** An entry counts as seen if this many pixels of it are in sight. */
const GLIMPSE = 10;

/** Measures the part that stays in sight at the top. @param {HTMLElement} scroller */
function heightOfHead(scroller) {
  return scroller.querySelector(".head")?.getBoundingClientRect().height ?? 0;
}

/** Measures the entries, and the height that is in sight below the heading. @param {HTMLElement} scroller */
function measureEntries(scroller) {
  const head = heightOfHead(scroller);
  const nodes = /** @type {HTMLElement[]} */ ([...scroller.querySelectorAll(".column > button, .day-list .entry")]);
  const blocks = nodes.map((node) => ({
    start: node.offsetTop,
    end: node.offsetTop + node.offsetHeight,
    count: Number(node.dataset.count ?? 1),
    began: node.classList.contains("began"),
  }));
  return { blocks, head, sight: scroller.clientHeight - head };
}

/** Scrolls to the earliest place from which the most events are seen to start. @param {HTMLElement} scroller */
function scrollToEvents(scroller) {
  const { blocks: all, sight } = measureEntries(scroller);
  // The rest of last night's event would pull the whole week up to midnight.
  const blocks = all.every(({ began }) => began) ? all : all.filter(({ began }) => !began);
  const tops = blocks.map(({ start }) => Math.max(0, start - MARGIN_ABOVE)).sort((one, other) => one - other);
  const seen = tops.map(
    (top) => blocks.filter(({ start }) => top <= start && start + 2 * GLIMPSE <= top + sight).length,
  );
  const hourHeights = drawnHourHeights();
  const morning = placeOfTime(hourHeights, 7.5 * 60);
  const best = tops[seen.indexOf(Math.max(...seen))] ?? morning;
  const bottom = Math.max(0, ...blocks.map(({ end }) => end + MARGIN_ABOVE));
  // A lone evening event is better seen at the bottom of its day than at the top of the night.
  const top = Math.min(best, Math.max(morning, bottom - sight));
  const labels = hourHeights.map((_, hour) => placeOfTime(hourHeights, hour * 60));
  const cutLabel = labels.find((place) => Math.abs(top - place) < HALF_A_LABEL);
  scroller.scrollTop = cutLabel === undefined ? top : cutLabel - HALF_A_LABEL;
}

/**
 * Scrolls a list to today if that is out of sight from its start, and otherwise to its start.
 * @param {HTMLElement} scroller
 */
function scrollToToday(scroller) {
  const today = scroller.querySelector(".listed-day:has([aria-current])");
  const isBelow = today instanceof HTMLElement && today.offsetTop + today.offsetHeight > scroller.clientHeight;
  scroller.scrollTop = isBelow ? today.offsetTop + today.clientTop - heightOfHead(scroller) : 0;
}

/**
 * Shows how many entries lie above and below. The row that says so may itself put more out of sight.
 * @param {HTMLElement} scroller
 */
function pointToUnseen(scroller) {
  const { clientHeight } = scroller;
  countUnseen(scroller);
  if (scroller.clientHeight !== clientHeight) countUnseen(scroller);
}

/** @param {HTMLElement} scroller */
function countUnseen(scroller) {
  const { blocks, head, sight } = measureEntries(scroller);
  const top = scroller.scrollTop;
  byId("stage").style.setProperty("--head", `${head}px`);
  const unseen = {
    earlier: blocks.filter(({ end }) => end <= top + GLIMPSE),
    later: blocks.filter(({ start }) => start >= top + sight - GLIMPSE),
  };
  for (const [side, beyond] of Object.entries(unseen)) {
    const total = beyond.reduce((sum, { count }) => sum + count, 0);
    const pointer = fill(byId(side), element("span", { dir: "ltr" }, icon(side), `${total} ${side}`));
    if (beyond.length === 0 && document.activeElement === pointer) scroller.focus();
    pointer.hidden = beyond.length === 0;
    pointer.onclick = () => scroller.scrollTo({ top: Math.min(...beyond.map(({ start }) => start)) - MARGIN_ABOVE });
  }
}
