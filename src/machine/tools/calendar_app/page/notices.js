// Saying what is wrong or missing, so that a gap never passes for free time.

/**
 * @param {Agenda} agenda
 * @param {{isStale: boolean, retry?: () => void}} state `isStale` means that it is old and cannot be read again.
 */
function noticeOf({ error, refreshError, hasGaps, notes, read }, { isStale, retry }) {
  const asItWas = `This is the calendar as it was on ${read && momentText(read.moment)}.`;
  const headings = [
    error && "The calendar could not be loaded.",
    refreshError && `It could not be read again. ${asItWas}`,
    isStale && `${asItWas} Ask again to see it as it is now.`,
    !error && hasGaps && "Not everything could be read. Time that looks free may not be.",
  ];
  const heading = headings.filter(Boolean).join(" ");
  if (!heading && notes.size === 0) return undefined;
  const texts = [error, refreshError, ...notes].filter(Boolean);
  const lines = withCalendarNames(texts).map((parts) => element("li", {}, ...parts));
  const list = element("ul", { tabindex: 0, "aria-label": "Notes", "data-key": "notes" }, ...lines);
  return element(
    `div.notice.${error ? "error" : heading ? "warning" : "plain"}`,
    { role: heading ? "alert" : "note", dir: "ltr" },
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
  const day = namesDay ? `${formats.shortDate.format(asDate(change.date))}: ` : "";
  return element("span.clock-change", {}, icon("clock"), day + changedHour(change).text);
}
