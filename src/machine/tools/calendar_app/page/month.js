// Several weeks as rows of days.

const WEEKDAYS_HEIGHT = 28;
const NUMBER_HEIGHT = 28;
const MOST_DOTS = 3;
/** The small month stays in sight if it leaves its list this many pixels. */
const LEAST_LIST_HEIGHT = 180;
const SMALL_WEEK_HEIGHT = 44;

/** @param {Period} period */
function weeksOf(period) {
  const dates = datesOf(period);
  return Array.from({ length: dates.length / 7 }, (_, week) => dates.slice(week * 7, week * 7 + 7));
}

/** @param {string[]} dates */
function weekdayNames(dates) {
  const names = dates.map((date) => element("span.weekday", {}, formats.weekday.format(asDate(date))));
  return element("div.weekdays", { "aria-hidden": "true" }, ...names);
}

/** @param {Period} period @param {string} date */
function numberInMonth({ month }, date, text = dayNumber(date)) {
  return element(month && startOfMonth(date) !== month ? "span.number.outside" : "span.number", {}, text);
}

/** @param {Scene} scene */
function monthLayout(scene) {
  const weeks = weeksOf(scene.period);
  const rowHeight = (scene.height - WEEKDAYS_HEIGHT) / weeks.length;
  const lanes = Math.max(2, Math.floor((rowHeight - NUMBER_HEIGHT) / LANE_HEIGHT));
  const rows = weeks.map((dates) => {
    const cells = barsByDay(scene, scene.entries, dates, lanes).flatMap((bars, column) => {
      const date = dates[column];
      const text = date === startOfMonth(date) ? formats.dayAndMonth.format(asDate(date)) : undefined;
      const heading = dayHeading(scene, date, numberInMonth(scene.period, date, text));
      heading.style.setProperty("--column", String(column + 1));
      return [heading, ...bars];
    });
    return element("div.week.bars.ruled", { role: "group", "aria-label": `Week of ${longDate(dates[0])}` }, ...cells);
  });
  return element("div.month", { "--days": 7 }, weekdayNames(weeks[0]), ...rows);
}

/** Makes the small grid of a month that a narrow screen shows above its list. @param {Scene} scene */
function smallMonth(scene) {
  const days = datesOf(scene.period).map((date) => {
    const parts = entriesOn(scene.entries, date);
    const colours = parts.slice(0, MOST_DOTS).map(({ entry }) => calendarFor(entry.row.calendar).colour);
    const dots = element("span.dots", {}, ...colours.map((colour) => element("span.dot", { "--given": colour })));
    const attributes = {
      "aria-current": date === scene.today ? "date" : undefined,
      "aria-haspopup": "dialog",
      "data-key": `small ${date}`,
      ...stopAt(date, HEADING_MINUTES),
    };
    const label = spoken(longDate(date) + (parts.length > 0 ? `, entries: ${parts.length}` : ""));
    return button(
      "date",
      attributes,
      () => scene.listDay(date),
      silent(numberInMonth(scene.period, date)),
      dots,
      label,
    );
  });
  const weeks = weeksOf(scene.period);
  const stays = scene.height - WEEKDAYS_HEIGHT - weeks.length * SMALL_WEEK_HEIGHT >= LEAST_LIST_HEIGHT;
  return element(stays ? "div.small-month.head" : "div.small-month", { "--days": 7 }, weekdayNames(weeks[0]), ...days);
}
