// Saying what is wrong or missing, so that a gap never passes for free time.

/** @param {Agenda} agenda @param {(() => void) | undefined} retry */
function noticeOf({ error, hasGaps, notes }, retry) {
  if (!error && !hasGaps && notes.size === 0) return undefined;
  const [tone, heading] = error
    ? ["error", "The calendar could not be loaded."]
    : hasGaps
      ? ["warning", "Not everything could be read. Time that looks free may not be."]
      : ["plain", undefined];
  const lines = [...(error ? [error] : []), ...notes].map((note) => element("li", {}, ...withCalendarNames(note)));
  const list = element("ul", { tabindex: 0, "aria-label": "Notes", "data-key": "notes" }, ...lines);
  return element(
    `div.notice.${tone}`,
    { role: heading ? "alert" : "note" },
    icon("warning"),
    element("div", {}, heading && element("strong", {}, heading), lines.length > 0 && list),
    heading && retry && button("outlined", { "data-key": "retry" }, retry, "Try again"),
  );
}

/** @param {Agenda} agenda @param {boolean} hidesSome */
function emptyText(agenda, hidesSome) {
  if (agenda.isLoading) return "…";
  if (!agenda.isWhole) return "Not known";
  return hidesSome ? "Nothing in the calendars shown" : "Nothing scheduled";
}

/** @param {ClockChange} change */
function clockChangeLine(change, { namesDay = false } = {}) {
  const day = namesDay ? `${formats.shortDate.format(carrier(change.date))}: ` : "";
  return element("span.clock-change", {}, icon("clock"), day + changedHour(change).text);
}
