// An entry's details. They come wholly from one read: first the row's, and then that of get_event or get_task.

/** @type {Record<string, string>} */
const REPLIES = {
  ACCEPTED: "accepted",
  DECLINED: "declined",
  TENTATIVE: "tentative",
  DELEGATED: "delegated",
  "NEEDS-ACTION": "not answered",
};
/** A longer list of people is folded. */
const MOST_PEOPLE_UNFOLDED = 5;

/**
 * @typedef {object} Surroundings What the details need of the view.
 * @property {Period} period
 * @property {Picture} picture Any result in the view's zone, which gives the zone's offsets.
 * @property {() => Promise<Agenda | undefined>} refresh Gives the new agenda, if there is one.
 */

/** @param {Entry} listed @param {Surroundings} surroundings */
function openDetails(listed, { period, picture, refresh }) {
  const [heading, body] = [element("h2", { dir: "auto" }), element("div.facts")];
  const progress = element("p.aside", { role: "status" }, "Loading details…");
  let readAt = Date.now();
  /** @param {Described} entry @param {FullEntry} full */
  const present = (entry, full) => {
    fill(heading, summaryOf(entry));
    fill(body, ...factsOf(entry, full, period));
  };
  const read = async () => {
    readAt = Date.now();
    try {
      const result = /** @type {{event?: FullEntry, task?: FullEntry, notes?: string[]}} */ (
        await callTool(`get_${listed.kind}`, { id: listed.row.ref })
      );
      const full = result[listed.kind] ?? {};
      const entry = describedBy(full, listed, picture);
      present(entry, full);
      fill(progress, full.truncated_fields ? "Some of this is cut short." : result.notes?.join("\n"));
      if (gistOf(entry, period) !== gistOf(listed, period)) refresh();
    } catch (error) {
      // Only a new read of the days tells an entry that is gone from one that cannot be had.
      const agenda = await refresh();
      const entry = agenda?.find(listed.row.ref);
      const isGone = agenda?.isWhole && !entry;
      if (isGone) fill(body, noteBox(`This ${listed.kind} is no longer here. It was deleted or moved.`));
      else present(entry ?? listed, {});
      fill(progress, !isGone && `No further details. ${messageOf(error)}`);
    }
  };
  present(listed, {});
  openDialog("entry-title", heading, element("div", {}, body, progress), () => isOld(readAt) && read());
  read();
}

/**
 * Gives all that the days show of an entry as one text, so that two versions can be compared.
 * @param {Described} entry @param {Period} period
 */
function gistOf(entry, period) {
  return JSON.stringify([summaryOf(entry), whenText(entry, period), entry.row.location, standingOf(entry.row)]);
}

/**
 * Turns a getter's result into a row. Only the ref and the calendar are taken from the listed entry.
 * @param {FullEntry} full @param {Entry} listed @param {Picture} picture @returns {Described}
 */
function describedBy(full, { kind, row: { ref, calendar } }, picture) {
  const reply = full.attendees?.find(({ is_self }) => is_self)?.status;
  const row = {
    ref,
    calendar,
    summary: full.summary ?? "",
    location: full.location,
    status: reply === "DECLINED" && full.status !== "CANCELLED" ? reply : full.status,
    reply: full.organizer?.is_self ? undefined : reply,
    repeats: full.recurring,
    overdue: full.overdue,
    warnings: full.warnings,
  };
  const [start, end] = kind === "task" ? [full.due, full.due] : [full.start, full.end];
  if (!start || !end) return { kind, row };
  const [first, last] = [onClockOf(picture, start), onClockOf(picture, end)];
  // A row names the last day that an event takes, and not the midnight after it.
  const endsAtMidnight = kind === "event" && !last.minutes && !last.zone && last.date > first.date;
  const evening = { date: addDays(last.date, -1), minutes: end.all_day ? undefined : DAY };
  return { kind, row, first, last: endsAtMidnight ? evening : last };
}

/**
 * Converts a time to the view's zone. One that is too far from the period for that keeps its own zone, and names it.
 * @param {Pick<Picture, "timezone" | "utc_offsets">} picture @param {Time} time @returns {Moment}
 */
function onClockOf({ timezone, utc_offsets = [] }, { value, tzid, all_day }) {
  if (all_day || tzid === timezone) return momentOf(value);
  const instant = Date.parse(value);
  const offset = utc_offsets.find(({ from, to }) => Date.parse(from) <= instant && instant < Date.parse(to));
  if (offset) return momentOf(new Date(instant + offset.seconds * 1000).toISOString());
  return { ...momentOf(value), zone: tzid ?? `UTC${value.match(/[+-]\d\d:\d\d$/) ?? ""}` };
}

/** @param {Described} entry @param {FullEntry} full @param {Period} period */
function factsOf(entry, full, period) {
  const { row } = entry;
  const [calendar, standing] = [calendarFor(row.calendar), standingOf(row)];
  /** @param {string} sign @param {string | false | undefined} text */
  const line = (sign, text) => text && fact(icon(sign), element("p", {}, element("bdi", {}, text)));
  const join = standing !== "cancelled" && full.join_url && joinLine(full.join_url);
  const isJoinedAt = (/** @type {string | undefined} */ text) => join && text === full.join_url;
  const description = readableText(full.description ?? "");
  return [
    warningBox(row.warnings ?? [], full.lookalike_words ?? [], calendar.warnings ?? []),
    line("clock", whenText(entry, period)),
    line("repeat", row.repeats && "Repeats"),
    standing && line(standing, STANDINGS[standing]),
    line("check", full.percent_complete !== undefined && `${full.percent_complete}% done`),
    line("place", !isJoinedAt(row.location) && row.location),
    join,
    line("link", !isJoinedAt(full.url) && full.url),
    fact(element("span.dot", { "--given": calendar.colour }), remarked("p", fullName(calendar), traitsOf(calendar))),
    line("tag", full.categories?.join(", ")),
    description && fact(icon("text"), element("p.description", { dir: "auto" }, description)),
    peopleFact(peopleOf(full)),
  ];
}

/** @param {Node} sign @param {Node} content */
function fact(sign, content) {
  return element("div.fact", {}, sign, content);
}

/** @param {string} tag @param {string | undefined} name @param {(string | false | undefined)[]} remarks */
function remarked(tag, name, remarks) {
  return element(tag, {}, element("bdi", {}, name), " ", element("bdi.aside", {}, remarks.filter(Boolean).join(" · ")));
}

/**
 * Lists the organiser and then the other people, each once.
 * @param {FullEntry} full @returns {(Person & {isOrganizer?: boolean})[]}
 */
function peopleOf({ organizer, attendees = [] }) {
  if (!organizer) return attendees;
  const address = organizer.email?.toLowerCase();
  const asAttendee = attendees.find(({ email }) => address && email?.toLowerCase() === address);
  return [{ ...asAttendee, ...organizer, isOrganizer: true }, ...attendees.filter((person) => person !== asAttendee)];
}

/** @param {(Person & {isOrganizer?: boolean})[]} people */
function peopleFact(people) {
  if (people.length === 0) return undefined;
  // Anyone can choose a name, so the address is always beside it.
  const lines = people.map(({ name, email, status, isOrganizer }) =>
    remarked("li", name ?? email, [name && email, isOrganizer && "organizer", REPLIES[status ?? ""]]),
  );
  const list = (/** @type {HTMLElement[]} */ items) => element("ul.people", { "aria-label": "People" }, ...items);
  if (people.length <= MOST_PEOPLE_UNFOLDED) return fact(icon("person"), list(lines));
  const [first, ...rest] = people;
  const folded = first.isOrganizer ? rest : people;
  const tally = Object.entries(REPLIES).map(([reply, word]) => {
    const count = folded.filter(({ status }) => status === reply).length;
    return count > 0 && `${count} ${word}`;
  });
  const fold = element(
    "details",
    {},
    remarked("summary", `${folded.length} guests`, tally),
    list(lines.slice(-folded.length)),
  );
  return fact(icon("person"), element("div", {}, first.isOrganizer && list(lines.slice(0, 1)), fold));
}

/** @param {string[]} warnings @param {string[]} lookalikes @param {string[]} ofCalendar */
function warningBox(warnings, lookalikes, ofCalendar) {
  const lines = [
    warnings.length > 0 && `This entry has text that may be meant to steer an assistant: ${warnings.join(", ")}.`,
    lookalikes.length > 0 && `These words mix alphabets, and may imitate others: ${lookalikes.join(", ")}.`,
    ofCalendar.length > 0 && `Its calendar has suspicious text: ${ofCalendar.join(", ")}.`,
  ].filter(Boolean);
  return lines.length > 0 && noteBox(...lines);
}

/** @param {Child[]} lines */
function noteBox(...lines) {
  const text = element("div", {}, ...lines.map((line) => element("p", {}, line)));
  return element("div.notice.warning", { role: "note", dir: "ltr" }, icon("warning"), text);
}

/**
 * Makes the line for joining a call. Only https is offered, since a host may open any scheme that it is given.
 * @param {string} address
 */
function joinLine(address) {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url?.protocol !== "https:") return undefined;
  const asText = element("p", {}, url.href);
  if (!host.capabilities.openLinks) return fact(icon("video"), asText);
  const refusal = element("p.aside", { role: "status" });
  const join = async () => {
    const answer = await askHost("ui/open-link", { url: url.href }).catch(() => ({ isError: true }));
    if (/** @type {ToolResult} */ (answer).isError) fill(refusal, `The host did not open ${url.href}`);
  };
  return fact(icon("video"), element("div", {}, button("join", {}, join, `Join at ${url.host}`), refusal));
}
