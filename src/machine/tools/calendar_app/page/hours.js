// A day or a week as columns of hours.

const GUTTER = 56;
const NARROWEST_BLOCK = 52;
const SHORTEST_BLOCK = 20;
const ALL_DAY_LANES = 3;

/** @param {Scene} scene */
function hoursLayout(scene) {
  const dates = datesOf(scene.period);
  const timed = scene.entries.filter((entry) => !isBar(entry));
  const hourHeight = hourHeightFor(timed, scene.height);
  const room = {
    shortest: (SHORTEST_BLOCK / hourHeight) * 60,
    mostLanes: Math.max(2, Math.floor((scene.width - GUTTER) / dates.length / NARROWEST_BLOCK)),
  };
  const bars = barsByDay(scene, scene.entries.filter(isBar), dates, ALL_DAY_LANES).flat();
  const headings = dates.map((date) => {
    // The changed hour itself is at night, and mostly out of sight.
    const signs = changesOn(scene, date).map(() => element("span.clock-change", {}, icon("clock")));
    return dayHeading(scene, date, ...weekdayAndNumber(date), ...signs);
  });
  const head = element(
    "div.head",
    {},
    element("div.dates", {}, ...headings),
    element("div.all-day.bars.ruled", { role: "group", "aria-label": "All day, and tasks" }, ...bars),
  );
  const labels = Array.from({ length: 23 }, (_, index) => (index + 1) * 60).map((start) =>
    element("span", { "--start": start }, formats.hour.format(start * MILLIS_A_MINUTE)),
  );
  const columns = element(
    "div.columns.ruled",
    {},
    element("div.gutter", { "aria-hidden": "true" }, ...labels),
    ...dates.map((date) => dayColumn(scene, date, entriesOn(timed, date), room)),
  );
  const sizes = { "--days": dates.length, "--hour": `${hourHeight}px`, "--gutter": `${GUTTER}px` };
  return element("div.hours", sizes, head, columns);
}

/** Lower where that brings the whole of the days into sight. @param {Entry[]} timed @param {number} height */
function hourHeightFor(timed, height) {
  const starts = timed.map(({ first }) => first.minutes ?? 0);
  const hours = starts.length > 0 ? (Math.max(...starts) - Math.min(...starts)) / 60 + 2 : 1;
  return Math.max(40, Math.min(52, Math.floor((height - 100) / hours)));
}

/**
 * @param {Scene} scene
 * @param {string} date
 * @param {(Span & {entry: Entry})[]} parts
 * @param {{shortest: number, mostLanes: number}} room
 */
function dayColumn(scene, date, parts, { shortest, mostLanes }) {
  const boxes = parts.map(({ entry, start, end }) => ({
    entry,
    start: Math.min(start, DAY - shortest),
    end: Math.min(DAY, Math.max(end, start + shortest)),
  }));
  const blocks = clustersOf(boxes).flatMap(({ members }) => clusterBlocks(scene, date, inLanes(members), mostLanes));
  const changes = changesOn(scene, date).map(changedHour);
  return element(
    "div.column",
    { role: "group", "aria-label": longDate(date) },
    ...changes.map(({ span, label }) => element("div.changed", { "--start": span.start, "--end": span.end }, label)),
    ...blocks,
    date === scene.today && element("div.now", { role: "img", "aria-label": "Now" }),
  );
}

/**
 * @param {Scene} scene
 * @param {string} date
 * @param {(Span & {entry: Entry, lane: number})[]} boxes
 * @param {number} mostLanes
 */
function clusterBlocks(scene, date, boxes, mostLanes) {
  const needed = Math.max(...boxes.map((box) => box.lane)) + 1;
  const lanes = needed > mostLanes ? Math.max(1, mostLanes - 1) : needed;
  // The count of the rest needs only a part of a lane.
  const width = needed > lanes ? lanes + 0.55 : lanes;
  const blocks = boxes
    .filter((box) => box.lane < lanes)
    .map((box) => {
      const neighbours = boxes.filter((other) => other.lane > box.lane && overlap(box, other));
      const reach = Math.min(width, ...neighbours.map((other) => Math.min(other.lane, lanes)));
      const place = { "--start": box.start, "--end": box.end, "--left": box.lane / width, "--right": reach / width };
      return blockButton(scene, box.entry, date, place);
    });
  const counts = clustersOf(boxes.filter((box) => box.lane >= lanes)).map(({ start, end, members }) => {
    const place = { "--start": start, "--end": end, "--left": lanes / width, "--right": 1 };
    return moreButton(scene, { date, count: members.length, text: `+${members.length}`, place });
  });
  return [...blocks, ...counts];
}

/** @param {Scene} scene @param {Entry} entry @param {string} date @param {Record<string, number>} place */
function blockButton(scene, entry, date, place) {
  const { first, last, row } = entry;
  const hasBegun = first.date < date;
  const node = entryButton(
    scene,
    entry,
    { shape: "block", date, place },
    element("span.time.range", {}, spanText({ start: first.minutes ?? 0, end: last.minutes ?? DAY })),
    !hasBegun && element("span.time.start", {}, timeText(first.minutes ?? 0)),
    Boolean(row.location) && element("span.place", { dir: "auto" }, row.location),
  );
  node.classList.toggle("began", hasBegun);
  node.classList.toggle("goes-on", last.date > date);
  return node;
}
