// What every layout shows of an entry and of a day.

const STANDINGS = {
  cancelled: "Cancelled",
  declined: "Declined",
  unanswered: "Not answered",
  tentative: "Tentative",
  overdue: "Overdue",
  done: "Done",
};

/** @param {Row} row @returns {keyof typeof STANDINGS | undefined} */
function standingOf({ status, reply, overdue }) {
  if (status === "CANCELLED") return "cancelled";
  if (status === "COMPLETED") return "done";
  if (status === "DECLINED") return "declined";
  if (reply === "NEEDS-ACTION") return "unanswered";
  if (status === "TENTATIVE" || reply === "TENTATIVE") return "tentative";
  return overdue ? "overdue" : undefined;
}

/** @param {Row} row */
function standingText(row) {
  const standing = standingOf(row);
  return standing && STANDINGS[standing];
}

/** @param {Described} entry */
function summaryOf({ row }) {
  return row.summary || "(No title)";
}

/** Makes an entry's title, led by the icons that tell its status without colour. @param {Entry} entry */
function headline(entry) {
  const sign = standingOf(entry.row) ?? (entry.kind === "task" && "task");
  const title = element("span.title", { dir: "auto" }, summaryOf(entry));
  return element("span.headline", {}, entry.row.warnings && icon("warning"), sign && icon(sign), title);
}

/**
 * @param {Scene} scene
 * @param {Entry} entry
 * @param {{shape: string, date: string, minutes?: number, place?: Record<string, number>}} where
 * @param {(HTMLElement | false)[]} asides What is seen beside the title.
 */
function entryButton(scene, entry, { shape, date, minutes = ALL_DAY_MINUTES, place }, ...asides) {
  const { row, kind } = entry;
  const calendar = calendarFor(row.calendar);
  const facts = [kind === "task" && "task", whenText(entry, scene.period), standingText(row), row.location];
  const origin = [fullName(calendar), ...traitsOf(calendar), row.warnings && "suspicious text"];
  const label = [...facts, ...origin].filter(Boolean).join(", ");
  const attributes = {
    "aria-haspopup": "dialog",
    "data-key": `${shape} ${date} ${row.ref}`,
    "data-standing": standingOf(row),
    "--given": calendar.colour,
    ...stopAt(date, minutes),
    ...place,
  };
  const text = element("span.text", { title: `${summaryOf(entry)}\n${label}` }, headline(entry));
  text.append(...asides.flatMap((aside) => (aside ? silent(aside) : [])), spoken(label));
  const node = button(`entry.${kind}.${shape}`, attributes, () => scene.openEntry(entry), text);
  node.classList.toggle("not-busy", Boolean(calendar.not_busy));
  return node;
}

/**
 * Makes the button that stands for the entries that there is no room for.
 * @param {Scene} scene
 * @param {{date: string, minutes?: number, count: number, text: string, place: Record<string, number>}} rest
 */
function moreButton(scene, { date, minutes = ALL_DAY_MINUTES, count, text, place }) {
  const label = `${text} on ${longDate(date)}`;
  const key = `more ${date} ${Object.values(place)}`;
  const attributes = { "aria-label": label, "aria-haspopup": "dialog", "data-key": key, "data-count": count, ...place };
  return button("more", { ...attributes, ...stopAt(date, minutes) }, () => scene.listDay(date), text);
}

/** @param {Scene} scene @param {string} date @param {HTMLElement[]} parts */
function dayHeading({ today, goToDay, period }, date, ...parts) {
  const children = [...parts.map(silent), spoken(longDate(date))];
  const current = { "aria-current": date === today ? "date" : undefined };
  const attributes = { "data-key": `day ${date}`, ...stopAt(date, HEADING_MINUTES), ...current };
  if (!goToDay || period.unit === "day") return element("div.date", attributes, ...children);
  return button("date", attributes, () => goToDay(date), ...children);
}

/** @param {Scene} scene @param {string} date */
function changesOn({ clockChanges }, date) {
  return clockChanges.filter((change) => change.date === date);
}

/** @param {string} date */
function weekdayAndNumber(date) {
  return [
    element("span.weekday", {}, formats.weekday.format(asDate(date))),
    element("span.number", {}, dayNumber(date)),
  ];
}
