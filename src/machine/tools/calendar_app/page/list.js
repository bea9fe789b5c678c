// Days as a list: for a narrow screen, and for a day that has more than its cell can show.

/** @param {Scene} scene */
function listLayout(scene) {
  const isMonth = scene.period.unit === "month";
  const isWorthALine = (/** @type {string} */ date) =>
    date === scene.today || changesOn(scene, date).length > 0 || scene.entries.some(({ spans }) => spans.has(date));
  const dates = datesOf(scene.period).filter((date) => !isMonth || isWorthALine(date));
  const days = dates.map((date) =>
    element(
      "div.listed-day",
      { role: "group", "aria-label": longDate(date) },
      dayHeading(scene, date, ...weekdayAndNumber(date)),
      dayList(scene, date, "line"),
      ...changesOn(scene, date).map((change) => clockChangeLine(change)),
    ),
  );
  return element(isMonth ? "div.month-list" : "div.day-list", {}, isMonth && smallMonth(scene), ...days);
}

/** @param {Scene} scene @param {string} date @param {string} shape */
function dayList(scene, date, shape) {
  const lines = entriesOn(scene.entries, date).map(({ entry, ...span }) => {
    const facts = [hoursText(entry, date, span), standingText(entry.row)].filter(Boolean).join(" · ");
    const place = entry.row.location ? [" · ", element("bdi", {}, entry.row.location)] : [];
    const time = element("span.time", {}, element("bdi", {}, facts), ...place);
    return entryButton(scene, entry, { shape, date, minutes: span.start }, time);
  });
  if (lines.length === 0) return element("p.empty-day", {}, scene.emptyDay);
  return element("ul.lines", {}, ...lines.map((line) => element("li", {}, line)));
}

/** @param {Entry} entry @param {string} date @param {Span} span */
function hoursText({ kind, first, last }, date, span) {
  if (kind === "task") return first.minutes === undefined ? "Task" : `Task, due ${timeText(first.minutes)}`;
  if (span.start === 0 && span.end === DAY) return "All day";
  if (first.date < date) return `Until ${timeText(span.end)}`;
  return last.date > date ? `From ${timeText(span.start)}` : spanText(span);
}
