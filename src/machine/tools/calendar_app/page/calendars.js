// The calendars: their names, accounts and colours, and which of them are hidden.

/** @typedef {CalendarLabel & {colour: string, isHidden: boolean}} Calendar */

/** By their ids. @type {Map<string, Calendar>} */
const calendars = new Map();

/** The id of each calendar, by what the rows call it. @type {Map<string, string>} */
const idsByShortName = new Map();

/** A calendar keeps the colour that it first got. @param {CalendarLabel[]} labels */
function learnCalendars(labels) {
  const unknown = labels.filter(({ id }) => !calendars.has(id));
  const colours = distinctColours(
    unknown.map(({ color }) => color),
    [...calendars.values()].map(({ colour }) => colour),
  );
  for (const label of labels) {
    const { colour = colours[unknown.indexOf(label)], isHidden = false } = calendars.get(label.id) ?? {};
    calendars.set(label.id, { ...label, colour, isHidden });
    if (label.short_name) idsByShortName.set(label.short_name, label.id);
  }
}

/** A result that is short of room does not label every calendar. @param {string} idOrShortName */
function calendarFor(idOrShortName) {
  const id = idsByShortName.get(idOrShortName) ?? idOrShortName;
  if (!calendars.has(id)) learnCalendars([{ id }]);
  return /** @type {Calendar} */ (calendars.get(id));
}

/** Its name, and the end of its path too if another in its account has the same name. @param {Calendar} calendar */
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

/** What sets it apart from the user's own calendars. @param {Calendar} calendar */
function traitsOf({ feed, not_busy }) {
  return [...(feed ? ["feed"] : []), ...(not_busy ? ["not your time"] : [])];
}

/** Shows a calendar's name where a note has its id. @param {string} note */
function withCalendarNames(note) {
  // One id can be a part of another, so the longest one counts.
  const named = [...idsByShortName.values()].filter((id) => note.includes(id));
  const [id] = named.sort((one, other) => other.length - one.length);
  if (!id) return [note];
  const at = note.indexOf(id);
  return [note.slice(0, at), element("bdi.named", {}, fullName(calendarFor(id))), note.slice(at + id.length)];
}

/** A group of switches for each account. @param {() => void} onChange */
function calendarSwitches(onChange) {
  const all = [...calendars.values()];
  const accounts = [...new Set(all.map(({ account }) => account))];
  return accounts.map((account) => {
    const own = all.filter((calendar) => calendar.account === account);
    // A feed is an account with one calendar of the same name.
    const needsHeading = account && accounts.length > 1 && own.some(({ name }) => name !== account);
    return element(
      "div.account",
      { role: account && "group", "aria-label": account && `Account ${account}` },
      needsHeading ? silent(element("span.account-name", {}, account)) : undefined,
      ...own.map((calendar) => calendarSwitch(calendar, onChange)),
    );
  });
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
