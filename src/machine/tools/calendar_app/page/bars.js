// A row of days with entries as bars across them: the top of a week, and each week of a month.

const LANE_HEIGHT = 22;

/**
 * For each day, the bars that begin on it and then a count of those that do not fit.
 * @param {Scene} scene
 * @param {Entry[]} entries
 * @param {string[]} dates
 * @param {number} mostLanes
 */
function barsByDay(scene, entries, dates, mostLanes) {
  const spans = entries.flatMap((entry) => {
    const columns = dates.flatMap((date, column) => (entry.spans.has(date) ? [column] : []));
    // A night out belongs to the day on which it begins.
    if (!isBar(entry) && entry.first.date < dates[columns[0]] && entry.spans.size > 1) return [];
    const length = isBar(entry) ? columns.length : 1;
    return columns.length > 0 ? [{ entry, start: columns[0], end: columns[0] + length }] : [];
  });
  /** @param {typeof spans[number]} span */
  const rank = ({ entry }) => (entry.kind === "task" ? DAY : isBar(entry) ? -1 : (entry.first.minutes ?? 0));
  spans.sort((one, other) => other.end - other.start - (one.end - one.start) || rank(one) - rank(other));
  const bars = inLanes(spans);
  const beyond = bars.filter((bar) => bar.lane >= mostLanes);
  const lastLane = mostLanes - 1;
  const left = bars.filter((bar) => bar.lane >= lastLane && beyond.some((other) => overlap(bar, other)));
  const shown = bars.filter((bar) => !left.includes(bar));
  return dates.map((date, column) => {
    const count = left.filter((bar) => bar.start <= column && column < bar.end).length;
    const place = { "--column": column + 1, "--lane": lastLane + 1 };
    return [
      ...shown.filter((bar) => bar.start === column).map((bar) => barButton(scene, bar, dates)),
      count > 0 && moreButton(scene, { date, count, text: `+${count} more`, place }),
    ];
  });
}

/** @param {Scene} scene @param {Span & {entry: Entry, lane: number}} bar @param {string[]} dates */
function barButton(scene, { entry, start, end, lane }, dates) {
  const { first, last } = entry;
  const [date, lastDate] = [dates[start], dates[end - 1]];
  const place = { "--column": start + 1, "--length": end - start, "--lane": lane + 1 };
  const time = first.date === date && first.minutes !== undefined && element("span.time", {}, timeText(first.minutes));
  const shape = isBar(entry) ? "bar" : "bar.brief";
  const node = entryButton(scene, entry, { shape, date, place }, time);
  const lastDay = last.minutes === 0 ? addDays(last.date, -1) : last.date;
  node.classList.toggle("began", isBar(entry) && first.date < date);
  node.classList.toggle("goes-on", isBar(entry) && lastDay > lastDate);
  return node;
}
