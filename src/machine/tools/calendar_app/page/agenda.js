// Reading all the pages of a period, and joining their rows into entries.

const MOST_DAYS_A_CALL = 42;
const MOST_ENTRIES = 5000;

class Agenda {
  /** @type {Map<string, Entry>} */
  entries = new Map();
  /** @type {Map<string, ClockChange>} */
  clockChanges = new Map();
  /** @type {Map<string, {first: Moment, last: Moment}>} */
  overhangs = new Map();
  /** @type {Set<string>} */
  notes = new Set();
  hasGaps = false;
  isLoading = true;
  error = "";

  get isWhole() {
    return !(this.isLoading || this.hasGaps || this.error);
  }

  /** @param {Picture} picture */
  add(picture) {
    for (const { ref, first, last } of picture.overhangs ?? []) {
      this.overhangs.set(ref, { first: momentOf(first), last: momentOf(last) });
    }
    for (const { date, events } of picture.days) {
      for (const row of events) this.addEvent(date, row);
    }
    for (const row of picture.tasks ?? []) {
      const due = momentOf(row.due);
      const spans = new Map([[due.date, { start: due.minutes ?? 0, end: due.minutes ?? DAY }]]);
      this.entries.set(row.ref, { kind: "task", row, spans, first: due, last: due });
    }
    for (const change of picture.clock_changes ?? []) this.clockChanges.set(change.date, change);
    for (const note of picture.notes ?? []) this.notes.add(note);
    this.hasGaps ||= Boolean(picture.incomplete);
  }

  /** @param {string} date @param {Row & {time: string}} row */
  addEvent(date, row) {
    const [start, end] = row.time === "all day" ? [] : row.time.split("-").map(minutesOf);
    const known = this.entries.get(row.ref);
    const spans = (known?.spans ?? new Map()).set(date, { start: start ?? 0, end: end ?? DAY });
    const ends = { first: known?.first ?? { date, minutes: start }, last: { date, minutes: end } };
    this.entries.set(row.ref, { kind: "event", row, spans, ...(this.overhangs.get(row.ref) ?? ends) });
  }
}

/**
 * @param {Period} period
 * @param {object} scope The calendars and the zone that the model asked for.
 * @param {Picture} [given] The first page, if it is at hand.
 */
async function* pagesOf(period, scope, given) {
  /** @param {object} args */
  const read = async (args) => /** @type {Picture} */ (await callTool("show_calendar", { ...args, limit: 500 }));
  for (let from = period.first; from <= period.last; from = addDays(from, MOST_DAYS_A_CALL)) {
    const to = addDays(from, Math.min(MOST_DAYS_A_CALL, daysBetween(from, period.last) + 1));
    let page = given ?? (await read({ ...scope, from, to }));
    yield page;
    while (page.truncated?.next_cursor) {
      page = await read({ after: page.truncated.next_cursor });
      yield page;
    }
    if (given) return;
  }
}

/** Whether it is drawn as a bar over its days, and not among the hours. @param {Entry} entry */
function isBar({ kind, first, last }) {
  if (kind === "task" || first.minutes === undefined || last.minutes === undefined) return true;
  return daysBetween(first.date, last.date) * DAY + last.minutes - first.minutes >= DAY;
}

/** Each with its part of that day, in order. @param {Entry[]} entries @param {string} date */
function entriesOn(entries, date) {
  const parts = entries.flatMap((entry) => {
    const span = entry.spans.get(date);
    return span ? [{ entry, ...span }] : [];
  });
  return parts.sort((one, other) => one.start - other.start || other.end - one.end);
}
