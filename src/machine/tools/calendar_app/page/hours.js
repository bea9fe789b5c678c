// A day or a week as columns of hours.

const GUTTER = 46;
const COLUMN_PADDING = 4;
const ALL_DAY_LANES = 3;
/** The least sizes of what can be clicked, and of what can be touched. */
const FOR_A_POINTER = { line: 17, countWidth: 22 };
const FOR_A_FINGER = { line: 45, countWidth: 45 };
/** A narrower block has room only for its start time, and for smaller letters. */
const WIDE_BLOCK = 120;

/** @typedef {Span & {entry: Entry}} Part The part of an entry that is on one day. */

/** @param {Scene} scene */
function hoursLayout(scene) {
  const dates = datesOf(scene.period);
  const timed = scene.entries.filter((entry) => !isBar(entry));
  const { line, countWidth } = scene.isTouch ? FOR_A_FINGER : FOR_A_POINTER;
  const width = Math.floor((scene.width - GUTTER) / dates.length) - COLUMN_PADDING;
  const days = dates.map((date) => {
    // An event without a length still takes a place, and so does one that a clock change has reversed.
    const parts = entriesOn(timed, date).map((part) => ({
      ...part,
      end: Math.max(part.end, part.start + 1),
      isOthers: calendarFor(part.entry.row.calendar).not_busy,
    }));
    return placeAcross(parts, { width, countWidth });
  });
  const hour = Math.max(usualHourHeight(timed, scene.height), line);
  const hourHeights = hourHeightsFor(
    days.map(({ blocks }) => blocks),
    { hour, line },
  );
  const columns = days.map(({ blocks, counted }, index) =>
    dayColumn(scene, dates[index], { cards: placeDown(blocks, hourHeights, line), counted, hourHeights }),
  );
  const rules = hourHeights.map((height, hour) =>
    element(
      "div",
      { "--height": height },
      hour > 0 && element("span", {}, formats.hour.format(hour * 60 * MILLIS_A_MINUTE)),
    ),
  );
  return element(
    "div.hours",
    { "--days": dates.length, "--gutter": `${GUTTER}px`, "--width": width, "--line": line },
    headOfHours(scene, dates),
    element("div.columns.ruled", {}, element("div.gutter", { "aria-hidden": "true" }, ...rules), ...columns),
  );
}

/**
 * Makes the top of the layout, with the names of the days and the entries that take whole days.
 * @param {Scene} scene @param {string[]} dates
 */
function headOfHours(scene, dates) {
  const bars = barsByDay(scene, scene.entries.filter(isBar), dates, ALL_DAY_LANES).flat();
  const headings = dates.map((date) => {
    // The changed hour itself is at night, and mostly out of sight.
    const signs = changesOn(scene, date).map(() => element("span.clock-change", {}, icon("clock")));
    return dayHeading(scene, date, ...weekdayAndNumber(date), ...signs);
  });
  return element(
    "div.head",
    {},
    element("div.dates", {}, ...headings),
    element("div.all-day.bars.ruled", { role: "group", "aria-label": "All day, and tasks" }, ...bars),
  );
}

/**
 * Gives the usual height of an hour, which is lower where that brings all events into sight.
 * @param {Entry[]} timed @param {number} height
 */
function usualHourHeight(timed, height) {
  const starts = timed.map(({ first }) => first.minutes ?? 0);
  const hours = starts.length > 0 ? (Math.max(...starts) - Math.min(...starts)) / 60 + 2 : 1;
  return Math.max(40, Math.min(52, Math.floor((height - 100) / hours)));
}

/**
 * @param {Scene} scene
 * @param {string} date
 * @param {{cards: (Part & Sides & Card)[], counted: (Span & {members: Part[]})[], hourHeights: number[]}} day
 */
function dayColumn(scene, date, { cards, counted, hourHeights }) {
  const extentOf = (/** @type {Span} */ { start, end }) => ({
    "--top": placeOfTime(hourHeights, start),
    "--bottom": placeOfTime(hourHeights, end),
  });
  const blocks = cards.map((card, layer) => ({ start: card.start, node: blockButton(scene, date, card, layer) }));
  const counts = counted.map((run) => {
    const [count, { start }] = [run.members.length, run];
    return { start, node: moreButton(scene, { date, minutes: start, count, text: `+${count}`, place: extentOf(run) }) };
  });
  const bottom = Math.max(placeOfTime(hourHeights, DAY), ...cards.map((card) => card.bottom));
  return element(
    "div.column",
    { role: "group", "aria-label": longDate(date), "--height": bottom },
    ...changesOn(scene, date)
      .map(changedHour)
      .map(({ span, label }) => element("div.changed", extentOf(span), label)),
    // A screen reader and the arrow keys go by this order.
    ...[...blocks, ...counts].sort((one, other) => one.start - other.start).map(({ node }) => node),
    date === scene.today && element("div.now", { role: "img", "aria-label": "Now" }),
  );
}

/** @param {Scene} scene @param {string} date @param {Part & Sides & Card} card @param {number} layer */
function blockButton(scene, date, card, layer) {
  const { first, last, row } = card.entry;
  const [hasBegun, isWide] = [first.date < date, card.right - card.left >= WIDE_BLOCK];
  const lines = Math.max(1, Math.floor((card.titleHeight - 2) / TEXT_LINE));
  // A tall block keeps a line for its time too.
  const titleLines = lines > (card.needsTime ? 1 : 3) ? lines - 1 : lines;
  const place = {
    "--layer": layer + 1,
    "--left": card.left,
    "--right": card.right,
    "--top": card.top,
    "--bottom": card.bottom,
    "--stem": card.top - card.startsAt,
    "--title-top": card.titleTop - card.top,
    "--title-inset": card.titleInset,
    "--lines": lines,
    "--title-lines": titleLines,
  };
  const span = { start: first.minutes ?? 0, end: last.minutes ?? DAY };
  const ownTime = card.needsTime ? briefSpanText(span) : timeText(card.start);
  const shortTime = hasBegun ? `until ${timeText(card.end)}` : ownTime;
  const node = entryButton(
    scene,
    card.entry,
    { shape: "block", date, minutes: card.start, place },
    element("span.time", {}, isWide ? spanText(span) : shortTime),
    Boolean(row.location) && element("span.place", { dir: "auto" }, row.location),
  );
  node.classList.toggle("behind", card.isBehind);
  node.classList.toggle("slim", !isWide);
  node.classList.toggle("thin", card.right - card.left < USUAL_LANE);
  node.classList.toggle("stacked", card.needsTime);
  node.classList.toggle("short-title", titleLines === 1);
  node.classList.toggle("one-line", lines === 1);
  node.classList.toggle("lowered", card.top > card.startsAt);
  node.classList.toggle("began", hasBegun);
  node.classList.toggle("goes-on", last.date > date);
  return node;
}

/** Measures the hours as they are drawn. The other layouts have none. */
function drawnHourHeights() {
  return [...document.querySelectorAll(".gutter > div")].map((hour) => hour.getBoundingClientRect().height);
}

/** @param {number} minutes */
function moveLineAtNow(minutes) {
  byId("days").style.setProperty("--now", String(placeOfTime(drawnHourHeights(), minutes)));
}
