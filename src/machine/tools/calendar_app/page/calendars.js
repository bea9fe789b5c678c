// The calendars: their names and colours, and which of them are hidden.

const HEX_COLOUR = /^#(?:[\da-f]{3}$|[\da-f]{6}(?=(?:[\da-f]{2})?$))/i;
const SPARE_COLOURS = ["#8b5cf6", "#e8710a", "#0d9488", "#db2777", "#2563eb", "#a16207"];

/** @type {Map<string, {name: string, colour: string, warnings: string[], isHidden: boolean}>} */
const calendars = new Map();

/** The id of each calendar, by what the rows call it. @type {Map<string, string>} */
const idsByShortName = new Map();

/** @param {CalendarLabel} label */
function learnCalendar({ id, short_name, name, color, warnings = [] }) {
  if (short_name) idsByShortName.set(short_name, id);
  const known = calendars.get(id);
  const colour = color?.match(HEX_COLOUR)?.[0] ?? known?.colour ?? SPARE_COLOURS[calendars.size % SPARE_COLOURS.length];
  const calendar = { name: name || id, colour, warnings, isHidden: known?.isHidden ?? false };
  calendars.set(id, calendar);
  return calendar;
}

/** A result that is short of room does not label every calendar. @param {string} idOrShortName */
function calendarFor(idOrShortName) {
  const id = idsByShortName.get(idOrShortName) ?? idOrShortName;
  return calendars.get(id) ?? learnCalendar({ id });
}

/** Shows a calendar's name where a note has its id. @param {string} note */
function withCalendarNames(note) {
  // One id can be a part of another, so the longest one counts.
  const [id] = [...idsByShortName.values()].filter((id) => note.includes(id)).sort((one, other) => other.length - one.length);
  if (!id) return [note];
  const at = note.indexOf(id);
  return [note.slice(0, at), element("bdi.named", {}, calendarFor(id).name), note.slice(at + id.length)];
}

/** @param {() => void} onChange */
function calendarSwitches(onChange) {
  return [...calendars].map(([id, { name, colour, warnings, isHidden }]) => {
    const toggle = () => {
      calendarFor(id).isHidden = !isHidden;
      onChange();
    };
    const label = warnings.length > 0 ? `${name}, suspicious text: ${warnings.join(", ")}` : name;
    return button(
      "switch",
      { "aria-pressed": String(!isHidden), "aria-label": label, title: label, "data-key": id, "--given": colour },
      toggle,
      element("span.swatch", {}, icon("check")),
      warnings.length > 0 && icon("warning"),
      element("span.title", { dir: "auto" }, name),
    );
  });
}
