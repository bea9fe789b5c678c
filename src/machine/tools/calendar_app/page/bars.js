// A row of days with entries as bars across them: the top of a week, and each week of a month.

const LANE_HEIGHT = 22;

/**
 * Makes, for each day, the bars that begin on it and a count of those that do not fit.
 * @param {Scene} scene
 * @param {Entry[]} entries
 * @param {string[]} dates
 * @param {number} mostLanes
 */
function barsByDay(scene, entries, dates, mostLanes) {
  const spans = entries.flatMap((entry) => {
    const columns = dates.flatMap((date, column) => (entry.spans.has(date) ? [column] : []));
    if (!isBar(entry)) return columns.map((start) => ({ entry, start, end: start + 1 }));
    return columns.length > 0 ? [{ entry, start: columns[0], end: columns[0] + columns.length }] : [];
  });
  /** @param {typeof spans[number]} span */
  const rank = ({ entry, start }) => (entry.kind === "task" ? DAY : minutesOnDay(entry, dates[start]));
  spans.sort((one, other) => other.end - other.start - (one.end - one.start) || rank(one) - rank(other));
  const bars = inLanes(spans);
  const beyond = bars.filter((bar) => bar.lane >= mostLanes);
  const lastLane = mostLanes - 1;
  const left = bars.filter((bar) => bar.lane >= lastLane && beyond.some((other) => overlap(bar, other)));
  const shown = bars.filter((bar) => !left.includes(bar)).sort((one, other) => one.lane - other.lane);
  return dates.map((date, column) => {
    const count = left.filter((bar) => bar.start <= column && column < bar.end).length;
    const place = { "--column": column + 1, "--lane": lastLane + 1 };
    return [
      ...shown.filter((bar) => bar.start === column).map((bar) => barButton(scene, bar, dates)),
      count > 0 && moreButton(scene, { date, count, text: `+${count} more`, place }),
    ];
  });
}

/** @param {Entry} entry @param {string} date */
function minutesOnDay(entry, date) {
  return isBar(entry) ? ALL_DAY_MINUTES : (entry.spans.get(date)?.start ?? 0);
}

/** @param {Scene} scene @param {Span & {entry: Entry, lane: number}} bar @param {string[]} dates */
function barButton(scene, { entry, start, end, lane }, dates) {
  const { first, last } = entry;
  const [date, lastDate] = [dates[start], dates[end - 1]];
  const place = { "--column": start + 1, "--length": end - start, "--lane": lane + 1 };
  const lastDay = last.minutes === 0 && last.date > first.date ? addDays(last.date, -1) : last.date;
  const from = first.date === date && first.minutes !== undefined && timeText(first.minutes);
  const endsHere = lastDay === lastDate && lastDay > first.date;
  const until = endsHere && last.minutes !== undefined && `until ${timeText(last.minutes)}`;
  const shape = isBar(entry) ? "bar" : "bar.brief";
  const node = entryButton(
    scene,
    entry,
    { shape, date, minutes: minutesOnDay(entry, date), place },
    from ? element("span.time", {}, from) : false,
    until ? element("span.time.until", {}, until) : false,
  );
  node.classList.toggle("began", isBar(entry) && first.date < date);
  node.classList.toggle("goes-on", isBar(entry) && lastDay > lastDate);
  return node;
}
