// Which days are shown, and which come before and after them.

/** @param {string} date */
function startOfWeek(date) {
  return addDays(date, -((asDate(date).getUTCDay() - formats.firstWeekday + 7) % 7));
}

/** @param {string} date */
function startOfMonth(date, monthsOn = 0) {
  const day = asDate(date);
  day.setUTCMonth(day.getUTCMonth() + monthsOn, 1);
  return day.toISOString().slice(0, 10);
}

/** @param {string} first @param {string} last */
function wholeWeeks(first, last) {
  return { first: startOfWeek(first), last: addDays(startOfWeek(last), 6) };
}

/** @param {Period["unit"]} unit @param {string} date @returns {Period} */
function periodAround(unit, date) {
  if (unit === "day") return { unit, first: date, last: date };
  return { ...(unit === "week" ? { unit, ...wholeWeeks(date, date) } : monthOf(date)), anchor: date };
}

/** @param {string} date @returns {Period} */
function monthOf(date) {
  const month = startOfMonth(date);
  return { unit: "month", month, ...wholeWeeks(month, addDays(startOfMonth(date, 1), -1)) };
}

/**
 * Gives a period that has every day from `first` to `last`.
 * @param {string} first @param {string} last @returns {Period}
 */
function periodCovering(first, last) {
  const length = daysBetween(first, last) + 1;
  if (length <= 7) return { unit: length === 1 ? "day" : "week", first, last };
  const month = monthOf(addDays(first, Math.floor(length / 2)));
  return length >= 28 && month.first <= first && last <= month.last
    ? month
    : { unit: "month", ...wholeWeeks(first, last) };
}

/** @param {Period} period @param {1 | -1} direction @returns {Period} */
function periodBeside({ unit, first, last, month }, direction) {
  if (month) return monthOf(startOfMonth(month, direction));
  // Monday to Friday is followed by the next Monday to Friday.
  const days = direction * (unit === "week" ? 7 : daysBetween(first, last) + 1);
  return { unit, first: addDays(first, days), last: addDays(last, days) };
}

/**
 * Gives the day to stay on when the user changes between day, week and month.
 * @param {Period} period @param {string} today
 */
function anchorOf({ first, last, month, anchor }, today) {
  if (anchor) return anchor;
  const hasToday = month ? startOfMonth(today) === month : first <= today && today <= last;
  return hasToday ? today : (month ?? addDays(first, Math.floor(daysBetween(first, last) / 2)));
}

/** @param {Period} period */
function titleOf({ unit, first, last, month }) {
  if (month) return formats.monthTitle.format(asDate(month));
  if (unit === "day") return formats.dayTitle.format(asDate(first));
  return formats.rangeTitle.formatRange(asDate(first), asDate(last));
}
