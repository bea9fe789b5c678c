// Counting and naming days. UTC only carries the engine's wall-clock values here: the browser's zones are never used.

const DAY = 1440;
const MILLIS_A_MINUTE = 60_000;
const RIGHT_TO_LEFT_SCRIPTS = ["Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"];

/** Gives the `Date` whose fields in UTC are that day and time. @param {string} date */
function asDate(date, minutes = 0) {
  return new Date(Date.parse(`${date}T00:00Z`) + minutes * MILLIS_A_MINUTE);
}

/** @param {string} date @param {number} days */
function addDays(date, days) {
  return asDate(date, days * DAY)
    .toISOString()
    .slice(0, 10);
}

/** @param {string} from @param {string} to */
function daysBetween(from, to) {
  return (asDate(to).getTime() - asDate(from).getTime()) / (DAY * MILLIS_A_MINUTE);
}

/** @param {{first: string, last: string}} range */
function datesOf({ first, last }) {
  return Array.from({ length: daysBetween(first, last) + 1 }, (_, index) => addDays(first, index));
}

/** @param {string} time Such as 09:30. */
function minutesOf(time) {
  return Number(time.slice(0, 2)) * 60 + Number(time.slice(3, 5));
}

/** @param {string} text A date, perhaps with a time. @returns {Moment} */
function momentOf(text) {
  const [date, time] = text.split("T");
  return { date, minutes: time ? minutesOf(time) : undefined };
}

/** @param {string} [tag] */
function localeFor(tag) {
  try {
    return new Intl.Locale(tag ?? navigator.language);
  } catch {
    return new Intl.Locale("en");
  }
}

/** @param {string} [tag] */
function formatsFor(tag) {
  /** @type {Intl.Locale & {getWeekInfo?: () => {firstDay: number}, weekInfo?: {firstDay: number}}} */
  const locale = localeFor(tag?.replaceAll("_", "-"));
  /** @param {Intl.DateTimeFormatOptions} options */
  const format = (options) => new Intl.DateTimeFormat(locale, { ...options, timeZone: "UTC", calendar: "gregory" });
  const hasTwelveHours = format({ hour: "numeric" }).resolvedOptions().hour12;
  const time = format({ hour: hasTwelveHours ? "numeric" : "2-digit", minute: "2-digit" });
  return {
    firstWeekday: (locale.getWeekInfo?.() ?? locale.weekInfo)?.firstDay ?? 1,
    isRightToLeft: RIGHT_TO_LEFT_SCRIPTS.includes(locale.maximize().script ?? ""),
    time,
    hour: hasTwelveHours ? format({ hour: "numeric" }) : time,
    number: new Intl.NumberFormat(locale),
    weekday: format({ weekday: "short" }),
    dayAndMonth: format({ day: "numeric", month: "short" }),
    shortDate: format({ weekday: "short", day: "numeric", month: "short" }),
    longDate: format({ weekday: "long", day: "numeric", month: "long" }),
    longDateAndYear: format({ weekday: "long", day: "numeric", month: "long", year: "numeric" }),
    dayTitle: format({ weekday: "short", day: "numeric", month: "short", year: "numeric" }),
    rangeTitle: format({ day: "numeric", month: "short", year: "numeric" }),
    monthTitle: format({ month: "long", year: "numeric" }),
  };
}

const formats = formatsFor();

/** @param {number} minutes */
function timeText(minutes) {
  return formats.time.format(minutes * MILLIS_A_MINUTE);
}

/** @param {Span} span */
function spanText({ start, end }) {
  if (start === end) return timeText(start);
  // Intl would add the dates to a range that reaches midnight, or that a clock change has reversed.
  if (end === DAY || end < start) return `${timeText(start)} – ${timeText(end)}`;
  return formats.time.formatRange(start * MILLIS_A_MINUTE, end * MILLIS_A_MINUTE);
}

/** Writes a span without AM and PM, where the hours beside it leave no doubt. @param {Span} span */
function briefSpanText(span) {
  if (span.end <= span.start || span.end - span.start >= DAY / 2) return spanText(span);
  const digitsOf = (/** @type {number} */ minutes) => {
    const parts = formats.time.formatToParts(minutes * MILLIS_A_MINUTE).filter(({ type }) => type !== "dayPeriod");
    return parts.map(({ value }) => value.trim()).join("");
  };
  return `${digitsOf(span.start)}–${digitsOf(span.end)}`;
}

/** @param {string} date */
function dayNumber(date) {
  return formats.number.format(asDate(date).getUTCDate());
}

/** @param {string} date */
function longDate(date) {
  return formats.longDate.format(asDate(date));
}

/** @param {Moment} moment */
function momentText({ date, minutes, zone }, dateFormat = formats.shortDate) {
  const time = minutes === undefined ? "" : `, ${timeText(minutes)}`;
  return dateFormat.format(asDate(date)) + time + (zone ? ` (${zone})` : "");
}

/**
 * Says when an entry is. It names the year unless the period leaves no doubt about it.
 * @param {Described} entry @param {Period} period
 */
function whenText({ kind, first, last }, period) {
  if (!first || !last) return "No date";
  const [year, ...others] = [first.date, last.date, period.first, period.last].map((date) => date.slice(0, 4));
  const needsYear = year !== others[0] || !others.slice(1).includes(year);
  const text = (/** @type {Moment} */ moment) => momentText(moment, needsYear ? formats.dayTitle : formats.shortDate);
  if (kind === "task") return `Due ${text(first)}`;
  if (first.date !== last.date || first.zone || last.zone) {
    // The last minute of a day is written as the midnight that begins the next.
    const end = last.minutes === DAY ? { date: addDays(last.date, 1), minutes: 0 } : last;
    return `${text(first)} – ${text(end)}`;
  }
  const hours = first.minutes === undefined ? "all day" : spanText({ start: first.minutes, end: last.minutes ?? DAY });
  return `${(needsYear ? formats.longDateAndYear : formats.longDate).format(asDate(first.date))}, ${hours}`;
}

/** @param {number} millis */
function ageText(millis) {
  const minutes = Math.floor(millis / MILLIS_A_MINUTE);
  if (minutes < 1) return "just now";
  const [unit, length] = minutes < 60 ? ["minute", 1] : minutes < DAY ? ["hour", 60] : ["day", DAY];
  const count = Math.floor(minutes / length);
  return `${count} ${unit}${count === 1 ? "" : "s"} ago`;
}

/** Describes the hour that a clock change skips or repeats. @param {ClockChange} change */
function changedHour(change) {
  const [from, to] = [minutesOf(change.from), minutesOf(change.to)];
  const ahead = (to - from + DAY) % DAY;
  const isForward = ahead < DAY / 2;
  const span = isForward ? { start: Math.max(0, to - ahead), end: to } : { start: to, end: to + DAY - ahead };
  const text = `Clocks go ${isForward ? "forward" : "back"} from ${timeText(from)} to ${timeText(to)}`;
  return { span, text, label: isForward ? "Skipped" : "Repeated" };
}
