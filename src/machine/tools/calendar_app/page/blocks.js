// Where the events of a day go among the hours. These rules touch no element.
//
// Events that overlap stand side by side if each is then wide enough to read. Otherwise they cascade, each in front of
// the one before. No title is ever covered: the card in front begins a line lower, and a stem marks its true start.

/** An event of at least so many minutes lies behind the shorter ones. */
const LONG_BLOCK = 180;
const NARROWEST_LANE = 72;
/** So many events at once are drawn in a column of any width. More may be only counted. */
const ALWAYS_DRAWN = 3;
const CASCADE_STEP = 4;
const DEEPEST_CASCADE = 4;
const TEXT_LINE = 14;
/** A crowded hour may grow until it holds so many titles. */
const MOST_TITLES_AN_HOUR = 6;
const HOUR_GROWTH = 4;

/** @typedef {{left: number, right: number}} Sides In pixels from the edge at which a line of text begins. */

/**
 * @typedef {object} Card Where a block is drawn, in pixels from midnight.
 * @property {number} startsAt The place of its start.
 * @property {number} endsAt The place of its end.
 * @property {number} top Below `startsAt` if it would cover a title there.
 * @property {number} bottom Below `endsAt` if it would be too low for its own title.
 * @property {boolean} isBehind Whether it is a long block with others in front of it.
 * @property {number} titleTop
 * @property {number} titleHeight How much is uncovered from `titleTop` on.
 * @property {number} titleInset How far the title keeps from the card's edge, to clear the stems of others.
 */

/**
 * Places the events across a column. Gives those that are drawn from back to front, and the runs of the others.
 * @template {Span} T
 * @param {T[]} spans In order of their starts, the longer first.
 * @param {{width: number, countWidth: number}} room The widths of the column, and of the count of a run.
 */
function placeAcross(spans, { width, countWidth }) {
  /** @type {(T & Sides & {depth: number})[]} */
  const blocks = [];
  /** @type {T[]} */
  const leftOut = [];
  for (const cluster of [...clustersOf(spans.filter(isLong)), ...clustersOf(spans.filter((span) => !isLong(span)))]) {
    const depth = depthAbove(blocks, cluster);
    const left = depth > 0 ? depth * CASCADE_STEP + Math.floor(width / 50) : 0;
    const members = inLanes(cluster.members);
    const needed = members.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    const fitting = (/** @type {number} */ right) => Math.floor((right - left) / NARROWEST_LANE);
    const right = needed > Math.max(ALWAYS_DRAWN, fitting(width)) ? width - countWidth : width;
    const lanes = Math.min(needed, Math.max(ALWAYS_DRAWN, fitting(right)));
    const drawn = members.filter(({ lane }) => lane < lanes);
    leftOut.push(...members.filter(({ lane }) => lane >= lanes));
    const sides = { left, right };
    blocks.push(...(lanes <= fitting(right) ? sideBySide(drawn, lanes, sides) : cascade(drawn, sides)));
  }
  return { blocks, counted: clustersOf(leftOut.sort((one, other) => one.start - other.start)) };
}

/** @param {Span} span */
function isLong({ start, end }) {
  return end - start >= LONG_BLOCK;
}

/** @param {(Span & {depth: number})[]} behind @param {Span} span */
function depthAbove(behind, span) {
  const depths = behind.filter((other) => overlap(other, span)).map(({ depth }) => depth + 1);
  return Math.min(DEEPEST_CASCADE, Math.max(0, ...depths));
}

/**
 * Each also takes the lanes beside it that are free.
 * @template {Span & {lane: number}} T
 * @param {T[]} spans @param {number} lanes @param {Sides} sides
 */
function sideBySide(spans, lanes, { left, right }) {
  const edgeOf = (/** @type {number} */ lane) => Math.round(left + ((right - left) * lane) / lanes);
  return spans.map((span) => {
    const beside = spans.filter((other) => other.lane > span.lane && overlap(span, other));
    const reach = Math.min(lanes, ...beside.map(({ lane }) => lane));
    return { ...span, depth: 0, left: edgeOf(span.lane), right: edgeOf(reach) };
  });
}

/**
 * @template {Span} T
 * @param {T[]} spans @param {Sides} sides
 */
function cascade(spans, { left, right }) {
  /** @type {(T & Sides & {depth: number})[]} */
  const blocks = [];
  for (const span of spans) {
    const depth = depthAbove(blocks, span);
    blocks.push({ ...span, depth, left: left + depth * CASCADE_STEP, right });
  }
  return blocks;
}

/** @param {number[]} hourHeights @param {number} minutes */
function placeOfTime(hourHeights, minutes) {
  const passedOf = (/** @type {number} */ hour) => Math.min(1, Math.max(0, minutes / 60 - hour));
  return Math.round(hourHeights.reduce((sum, height, hour) => sum + height * passedOf(hour), 0));
}

/**
 * Places the blocks of a day down its column, so that each has room for a title which nothing covers.
 * @template {Span & Sides} T
 * @param {T[]} blocks From back to front.
 * @param {number[]} hourHeights
 * @param {number} line The least height of a title.
 * @returns {(T & Card)[]}
 */
function placeDown(blocks, hourHeights, line) {
  const cards = blocks.map((block) => {
    const [top, endsAt] = [block.start, block.end].map((minutes) => placeOfTime(hourHeights, minutes));
    const bottom = Math.max(endsAt, top + line);
    const title = { titleTop: top, titleHeight: line, titleInset: 0 };
    return { ...block, startsAt: top, endsAt, top, bottom, isBehind: false, ...title };
  });
  const inFrontOf = (/** @type {number} */ index) =>
    cards.slice(index + 1).filter((other) => shareWidth(cards[index], other) && other.startsAt < cards[index].bottom);
  // A card that is pushed down may come to cover the title of one further back, which then looks again.
  for (let pass = 0, hasPushed = true; hasPushed && pass <= cards.length; pass++) {
    hasPushed = cards.map((card, index) => uncoverTitle(card, inFrontOf(index), line)).includes(true);
  }
  for (const [index, card] of cards.entries()) {
    card.isBehind = isLong(card) && inFrontOf(index).some((other) => !isLong(other) && overlap(card, other));
    const below = inFrontOf(index).filter(({ top }) => top > card.titleTop);
    card.titleHeight = Math.min(card.bottom, ...below.map(({ top }) => top)) - card.titleTop;
    const stems = below.filter(({ startsAt, top }) => startsAt < Math.min(top, card.titleTop + card.titleHeight));
    const nearStems = stems.filter(({ left }) => left - card.left < NARROWEST_LANE / 2);
    card.titleInset = Math.max(0, ...nearStems.map(({ left }) => left - card.left));
  }
  return cards;
}

/** @param {Sides} one @param {Sides} other */
function shareWidth(one, other) {
  return one.left < other.right && other.left < one.right;
}

/**
 * Puts the title in the first gap between the cards in front. If there is none, it goes where they must move least.
 * Returns whether any had to.
 * @param {Card} card @param {Card[]} inFront @param {number} line
 */
function uncoverTitle(card, inFront, line) {
  /** @param {number} from @param {number} height */
  const covering = (from, height) => inFront.filter(({ top, bottom }) => top < from + height && from < bottom);
  const cost = (/** @type {number} */ from) =>
    covering(from, line).reduce((sum, { top }) => sum + from + line - top, 0);
  const edges = [card.top, ...inFront.flatMap(({ top, bottom }) => [top, bottom])];
  const places = edges.filter((from) => card.top <= from && from + line <= card.bottom);
  const [from] = places.sort((one, other) => cost(one) - cost(other) || one - other);
  card.titleTop = from;
  const inTheWay = covering(from, line);
  if (inTheWay.length === 0) return false;
  const share = (Math.min(card.endsAt, ...inTheWay.map(({ endsAt }) => endsAt)) - from) / (inTheWay.length + 1);
  const height = share >= line + TEXT_LINE ? line + TEXT_LINE : line;
  for (const other of covering(from, height)) {
    other.top = from + height;
    other.bottom = Math.max(other.bottom, other.top + line);
  }
  return true;
}

/**
 * The height of each hour. One grows until the titles in it fit within their events' own time on every day.
 * @param {(Span & Sides)[][]} days The blocks of each day.
 * @param {{hour: number, line: number}} least The heights of an hour and of a title.
 */
function hourHeightsFor(days, least) {
  const heights = Array.from({ length: 24 }, () => least.hour);
  const tallest = MOST_TITLES_AN_HOUR * least.line;
  for (;;) {
    const cramped = days.flatMap((blocks) => crampedAmong(placeDown(blocks, heights, least.line)));
    const isCramped = (/** @type {number} */ hour) =>
      cramped.some((card) => overlap(card, { start: hour * 60, end: (hour + 1) * 60 }));
    const growing = [...heights.keys()].filter((hour) => heights[hour] < tallest && isCramped(hour));
    if (growing.length === 0) return heights;
    for (const hour of growing) heights[hour] = Math.min(tallest, heights[hour] + HOUR_GROWTH);
  }
}

/**
 * The cards that reach past their end, and push or are pushed. A short event on its own disturbs nothing.
 * @template {Card} T
 * @param {T[]} cards
 */
function crampedAmong(cards) {
  const pushedTo = new Set(cards.filter(({ top, startsAt }) => top > startsAt).map(({ top }) => top));
  return cards.filter(({ top, bottom, endsAt }) => bottom > endsAt && (pushedTo.has(top) || pushedTo.has(bottom)));
}
