// The calendars: their names, accounts and colours, and which of them are hidden.

/** @typedef {CalendarLabel & {colour: string, isHidden: boolean}} Calendar */

/** The colour of a calendar that has no label. */
const NEUTRAL_COLOUR = "#6b7280";

/** The calendars that are known so far, by their ids. @type {Map<string, Calendar>} */
const calendars = new Map();

/** The id of each calendar, by what the rows call it. @type {Map<string, string>} */
const idsByShortName = new Map();

/** @param {CalendarLabel[]} labels */
function learnCalendars(labels) {
  for (const label of labels) {
    const isHidden = calendars.get(label.id)?.isHidden ?? false;
    calendars.set(label.id, { ...label, colour: label.color ?? NEUTRAL_COLOUR, isHidden });
    if (label.short_name) idsByShortName.set(label.short_name, label.id);
  }
}

/**
 * Finds a calendar, or adds one without a label, since a result that is short of room does not label them all.
 * @param {string} idOrShortName
 */
function calendarFor(idOrShortName) {
  const id = idsByShortName.get(idOrShortName) ?? idOrShortName;
  if (!calendars.has(id)) learnCalendars([{ id }]);
  return /** @type {Calendar} */ (calendars.get(id));
}

/**
 * Gives a calendar's name, with the end of its path if another in its account has the same name.
 * @param {Calendar} calendar
 */
function nameInAccount({ id, name, account }) {
  if (!name) return id;
  const namesakes = [...calendars.values()].filter((other) => other.account === account && other.name === name);
  return namesakes.length > 1 ? `${name} · ${id.split("/").at(-2)}` : name;
}

/** @param {Calendar} calendar */
function fullName(calendar) {
  const name = nameInAccount(calendar);
  return calendar.account && calendar.account !== name ? `${name} (${calendar.account})` : name;
}

/** Lists what sets a calendar apart from the user's own. @param {Calendar} calendar */
function traitsOf({ feed, not_busy }) {
  return [...(feed ? ["feed"] : []), ...(not_busy ? ["not your time"] : [])];
}

/**
 * Shows a calendar's name where a note has its id. Notes that differ only in that become one.
 * @param {string[]} notes
 */
function withCalendarNames(notes) {
  // One id can be a part of another, so the longest one counts.
  const ids = [...idsByShortName.values()].sort((one, other) => other.length - one.length);
  /** @type {Map<string, {before: string, names: Child[], after: string}>} */
  const lines = new Map();
  for (const note of notes) {
    const id = ids.find((id) => note.includes(id)) ?? "";
    const at = note.indexOf(id);
    const [before, after] = [note.slice(0, at), note.slice(at + id.length)];
    const key = JSON.stringify([before, after]);
    const names = lines.get(key)?.names ?? [];
    if (id) names.push(names.length > 0 && ", ", element("bdi.named", {}, fullName(calendarFor(id))));
    lines.set(key, { before, names, after });
  }
  return [...lines.values()].map(({ before, names, after }) => [before, ...names, after]);
}

/** Makes a group of switches for each account, and one for the feeds. @param {() => void} onChange */
function calendarSwitches(onChange) {
  const all = [...calendars.values()];
  // Such a feed is an account with one calendar of the same name.
  const feeds = all.filter(({ feed, name, account }) => feed && name === account);
  const others = all.filter((calendar) => !feeds.includes(calendar));
  const groups = [...new Set(others.map(({ account }) => account))].map((name) => ({
    name,
    label: name && `Account ${name}`,
    members: others.filter(({ account }) => account === name),
  }));
  if (feeds.length > 0) groups.push({ name: "Feeds", label: "Feeds", members: feeds });
  return groups.map(({ name, label, members }) =>
    element(
      "div.account",
      { role: label && "group", "aria-label": label },
      name && groups.length > 1 && silent(element("span.account-name", {}, name)),
      ...members.map((calendar) => calendarSwitch(calendar, onChange)),
    ),
  );
}

/** @param {Calendar} calendar @param {() => void} onChange */
function calendarSwitch(calendar, onChange) {
  const { id, colour, warnings, isHidden, feed, not_busy } = calendar;
  const toggle = () => {
    calendarFor(id).isHidden = !isHidden;
    onChange();
  };
  const suspicion = warnings ? [`suspicious text: ${warnings.join(", ")}`] : [];
  const label = [fullName(calendar), ...traitsOf(calendar), ...suspicion].join(", ");
  return button(
    not_busy ? "switch.not-busy" : "switch",
    { "aria-pressed": String(!isHidden), "aria-label": label, title: label, "data-key": id, "--given": colour },
    toggle,
    element("span.swatch", {}, icon("check")),
    warnings && icon("warning"),
    element("span.title", { dir: "auto" }, nameInAccount(calendar)),
    feed && icon("feed"),
  );
}
