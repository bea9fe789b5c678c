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
  /** The oldest of the tasks that were due before the period. @type {Entry[]} */
  overdue = [];
  overdueCount = 0;
  /**
   * When it was read, by the browser's clock and by the calendar's.
   * @type {{at: number, moment: Moment} | undefined}
   */
  read = undefined;
  hasGaps = false;
  isLoading = true;
  error = "";
  /** Why it could not be read again. */
  refreshError = "";

  get isWhole() {
    return !(this.isLoading || this.hasGaps || this.error || this.refreshError);
  }

  /** @param {string} ref */
  find(ref) {
    return this.entries.get(ref) ?? this.overdue.find(({ row }) => row.ref === ref);
  }

  /** @param {Picture} picture */
  add(picture) {
    for (const { ref, first, last } of picture.overhangs ?? []) {
      this.overhangs.set(ref, { first: momentOf(first), last: momentOf(last) });
    }
    for (const { date, events } of picture.days) {
      for (const row of events) this.addEvent(date, row);
    }
    for (const row of picture.tasks ?? []) this.entries.set(row.ref, taskOf(row));
    // A period of several calls has its own earlier tasks among the overdue ones of a later call.
    const overdue = picture.overdue_tasks ?? [];
    const earlier = overdue.filter(({ ref }) => !this.entries.has(ref));
    this.overdue.push(...earlier.map(taskOf));
    this.overdueCount += (picture.overdue_count ?? 0) - (overdue.length - earlier.length);
    for (const change of picture.clock_changes ?? []) this.clockChanges.set(change.date, change);
    for (const note of picture.notes ?? []) this.notes.add(note);
    this.hasGaps ||= Boolean(picture.incomplete);
  }

  /** @param {string} date @param {EventRow} row */
  addEvent(date, row) {
    const [start, end] = row.time === "all day" ? [] : row.time.split("-").map(minutesOf);
    const known = this.entries.get(row.ref);
    const spans = (known?.spans ?? new Map()).set(date, { start: start ?? 0, end: end ?? DAY });
    // The rows of an event's other days name its true ends, also on a day that it takes whole.
    const ends = {
      first: row.starts ? momentOf(row.starts) : (known?.first ?? { date, minutes: start }),
      last: row.ends ? momentOf(row.ends) : { date, minutes: end ?? (row.starts?.includes("T") ? DAY : undefined) },
    };
    this.entries.set(row.ref, { kind: "event", row, spans, ...(this.overhangs.get(row.ref) ?? ends) });
  }
}

/** @param {TaskRow} row @returns {Entry} */
function taskOf(row) {
  const due = momentOf(row.due);
  const spans = new Map([[due.date, { start: due.minutes ?? 0, end: due.minutes ?? DAY }]]);
  return { kind: "task", row, spans, first: due, last: due };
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

/**
 * Gives the entries on that day in order, each with the part of the day that it takes.
 * @param {Entry[]} entries @param {string} date
 */
function entriesOn(entries, date) {
  const parts = entries.flatMap((entry) => {
    const span = entry.spans.get(date);
    return span ? [{ entry, ...span }] : [];
  });
  return parts.sort((one, other) => one.start - other.start || other.end - one.end);
}
