// Where the events of a day go among the hours. These rules touch no element.
//
// Events that overlap stand side by side if each is then wide enough to read. Otherwise they cascade, each in front of
// the one before. No title is ever covered: the card in front begins a line lower, and a stem marks its true start.
// The shape of such a card does not tell its time, so it has a line for that.

/** An event of at least this many minutes lies behind the shorter ones. */
const LONG_BLOCK = 180;
/** A column draws as many events at once as it has lanes of this width. */
const USUAL_LANE = 72;
/** Down to this width events stand side by side, with two lines for a title. */
const NARROWEST_LANE = 50;
/** This many overlapping events are drawn in a column of any width. Further ones may only be counted. */
const ALWAYS_DRAWN = 3;
const CASCADE_STEP = { least: 3, most: 8 };
const DEEPEST_CASCADE = 4;
const TEXT_LINE = 14;
/** A crowded hour may grow until it holds this many titles. */
const MOST_TITLES_AN_HOUR = 6;
const HOUR_GROWTH = 4;

/** @typedef {{left: number, right: number}} Sides A block's edges, in pixels from the side where text begins. */

/**
 * @typedef {object} Card Where a block is drawn, in pixels from midnight.
 * @property {number} startsAt The place of its start.
 * @property {number} endsAt The place of its end.
 * @property {number} top It is below `startsAt` if the card would cover a title there.
 * @property {number} bottom It is below `endsAt` if the card would be too low for its own title.
 * @property {number} least The height that its text needs.
 * @property {boolean} needsTime Whether it is in a cascade, or is covered or lowered by one that it overlaps.
 * @property {boolean} isBehind Whether it is a long block with others in front of it.
 * @property {number} titleTop
 * @property {number} titleHeight How much is uncovered from `titleTop` on.
 * @property {number} titleInset How far the title keeps from the card's edge, to clear the stems of others.
 */

/**
 * Places the events across a column. Gives those that are drawn from back to front, and the runs of the others.
 * @template {Span & {isOthers?: boolean}} T
 * @param {T[]} spans In order of their starts, the longer first. `isOthers` marks what is not the user's own time.
 * @param {{width: number, countWidth: number}} room The widths of the column, and of the count of a run.
 */
function placeAcross(spans, { width, countWidth }) {
  /** @type {(T & Sides & {indent: number})[]} */
  const blocks = [];
  /** @type {T[]} */
  const leftOut = [];
  const mostLanes = Math.max(ALWAYS_DRAWN, Math.floor(width / USUAL_LANE));
  for (const cluster of [...clustersOf(spans.filter(isLong)), ...clustersOf(spans.filter((span) => !isLong(span)))]) {
    const indents = blocks.filter((other) => overlap(other, cluster)).map(({ indent }) => indent);
    const left = indents.length > 0 ? Math.max(...indents) + CASCADE_STEP.least + Math.ceil(width / 50) : 0;
    const members = inLanesOwnFirst(cluster.members, mostLanes);
    const drawn = members.filter(({ lane }) => lane < mostLanes);
    leftOut.push(...members.filter(({ lane }) => lane >= mostLanes));
    const lanes = drawn.reduce((most, { lane }) => Math.max(most, lane + 1), 0);
    const sides = { left, right: drawn.length < members.length ? width - countWidth : width };
    const hasRoom = sides.right - left >= lanes * NARROWEST_LANE;
    blocks.push(...(hasRoom ? sideBySide(drawn, lanes, sides) : cascade(drawn, sides)));
  }
  return { blocks, counted: clustersOf(leftOut.sort((one, other) => one.start - other.start)) };
}

/**
 * Gives each event a lane. If the lanes are too few for all, the user's own events choose first.
 * @template {Span & {isOthers?: boolean}} T
 * @param {T[]} spans @param {number} mostLanes
 */
function inLanesOwnFirst(spans, mostLanes) {
  const byStart = inLanes(spans);
  if (byStart.every(({ lane }) => lane < mostLanes)) return byStart;
  const ownFirst = [...spans.filter(({ isOthers }) => !isOthers), ...spans.filter(({ isOthers }) => isOthers)];
  return inLanes(ownFirst).sort((one, other) => one.start - other.start || other.end - one.end);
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
 * Places events side by side. Each also takes the free lanes beside it.
 * @template {Span & {lane: number}} T
 * @param {T[]} spans @param {number} lanes @param {Sides} sides
 */
function sideBySide(spans, lanes, { left, right }) {
  const edgeOf = (/** @type {number} */ lane) => Math.round(left + ((right - left) * lane) / lanes);
  return spans.map((span) => {
    const beside = spans.filter((other) => other.lane > span.lane && overlap(span, other));
    const reach = Math.min(lanes, ...beside.map(({ lane }) => lane));
    return { ...span, indent: left, left: edgeOf(span.lane), right: edgeOf(reach) };
  });
}

/**
 * Places events in front of each other. Each leaves as much of the one behind in sight as its own text can spare.
 * @template {Span} T
 * @param {T[]} spans @param {Sides} sides
 */
function cascade(spans, { left, right }) {
  /** @type {(T & {depth: number})[]} */
  const layers = [];
  for (const span of spans) layers.push({ ...span, depth: depthAbove(layers, span) });
  const spare = (right - left - USUAL_LANE) / Math.max(1, ...layers.map(({ depth }) => depth));
  const step = Math.max(CASCADE_STEP.least, Math.min(CASCADE_STEP.most, Math.floor(spare)));
  return layers.map((span) => ({ ...span, indent: left + span.depth * step, left: left + span.depth * step, right }));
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
  const cards = blocks.map((block, index) => {
    const [top, endsAt] = [block.start, block.end].map((minutes) => placeOfTime(hourHeights, minutes));
    // A meeting that only lies on a long block has its true shape.
    const needsTime = blocks.some(
      (other, at) =>
        at !== index && overlap(block, other) && shareWidth(block, other) && (isLong(block) || !isLong(other)),
    );
    const least = needsTime || block.right - block.left < USUAL_LANE ? twoLines(line) : line;
    const bottom = Math.max(endsAt, top + least);
    const title = { titleTop: top, titleHeight: least, titleInset: 0 };
    return { ...block, startsAt: top, endsAt, top, bottom, least, needsTime, isBehind: false, ...title };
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
    const nearStems = stems.filter(({ left }) => left - card.left < USUAL_LANE / 2);
    card.titleInset = Math.max(0, ...nearStems.map(({ left }) => left - card.left));
  }
  return cards;
}

/** Gives the height of two lines of text. A line that is sized for a finger holds two already. @param {number} line */
function twoLines(line) {
  return line < 2 * TEXT_LINE ? line + TEXT_LINE : line;
}

/** @param {Sides} one @param {Sides} other */
function shareWidth(one, other) {
  return one.left < other.right && other.left < one.right;
}

/**
 * Puts the title in the first gap between the cards in front. If there is none, it goes where they must move least.
 * Returns whether any had to.
 * @param {Span & Card} card @param {(Span & Card)[]} inFront @param {number} line
 */
function uncoverTitle(card, inFront, line) {
  const covering = (/** @type {number} */ from) =>
    inFront.filter(({ top, bottom }) => top < from + card.least && from < bottom);
  const cost = (/** @type {number} */ from) =>
    covering(from).reduce((sum, { top }) => sum + from + card.least - top, 0);
  const edges = [card.top, ...inFront.flatMap(({ top, bottom }) => [top, bottom])];
  const places = edges.filter((from) => card.top <= from && from + card.least <= card.bottom);
  const [from] = places.sort((one, other) => cost(one) - cost(other) || one - other);
  card.titleTop = from;
  const inTheWay = covering(from);
  for (const other of inTheWay) {
    if (overlap(card, other)) Object.assign(other, { needsTime: true, least: twoLines(line) });
    other.top = from + card.least;
    other.bottom = Math.max(other.bottom, other.top + other.least);
  }
  return inTheWay.length > 0;
}

/**
 * Gives the height of each hour. An hour grows until the titles in it fit within their events' own time on every day.
 * @param {(Span & Sides)[][]} days The blocks of each day.
 * @param {{hour: number, line: number}} least The heights of an hour and of a title.
 */
function hourHeightsFor(days, least) {
  const heights = Array.from({ length: 24 }, () => least.hour);
  for (;;) {
    const cramped = days.flatMap((blocks) => crampedAmong(placeDown(blocks, heights, least.line), least.line));
    const tallest = heights.map((_, hour) => {
      const within = cramped.filter((card) => overlap(card, { start: hour * 60, end: (hour + 1) * 60 }));
      return MOST_TITLES_AN_HOUR * Math.max(0, ...within.map((card) => card.least));
    });
    const growing = [...heights.keys()].filter((hour) => heights[hour] < tallest[hour]);
    if (growing.length === 0) return heights;
    for (const hour of growing) heights[hour] = Math.min(tallest[hour], heights[hour] + HOUR_GROWTH);
  }
}

/**
 * Gives the cards that reach past their end and also have two lines, push another card down or are pushed down. A short
 * event on its own is not among them, since it disturbs nothing.
 * @template {Card} T
 * @param {T[]} cards @param {number} line
 */
function crampedAmong(cards, line) {
  const pushedTo = new Set(cards.filter(({ top, startsAt }) => top > startsAt).map(({ top }) => top));
  return cards.filter(
    ({ top, bottom, endsAt, least }) => bottom > endsAt && (least > line || pushedTo.has(top) || pushedTo.has(bottom)),
  );
}
