// The state of the view, and the reads that change it.

/** What was read longer ago than this is read again, or else called old. */
const FRESH_MILLIS = 5 * MILLIS_A_MINUTE;
/** After this long without an answer, the view says what it is waiting for. */
const PATIENCE_MILLIS = 5000;

const view = {
  /** @type {HostContext} */
  context: {},
  /** @type {{from?: string, to?: string, after?: string, timezone?: string, calendars?: string[]}} */
  asked: {},
  /** @type {Period | undefined} */
  period: undefined,
  /** @type {Picture | undefined} */
  latest: undefined,
  /** The agenda that is drawn. */
  agenda: new Agenda(),
  /** The agenda that is being read. During a refresh it is not yet the one that is drawn. @type {Agenda | undefined} */
  pending: undefined,
  /** When the last read began or ended, whatever came of it. */
  triedAt: Date.now(),
  today: "",
  needsScroll: true,
  isOnScreen: true,
  /** The key of the day or entry that had the focus last. @type {string | undefined} */
  tabStop: undefined,
};

/** @param {number} time */
function isOld(time) {
  return Date.now() - time >= FRESH_MILLIS;
}

/** Gives the present time in the calendar's zone. @param {Picture} picture */
function nowBy(picture) {
  const passed = Math.max(0, Date.now() - Date.parse(picture.read_at));
  return momentOf(new Date(Date.parse(`${picture.local_now}Z`) + passed).toISOString());
}

/** @param {Picture} picture */
function learnFrom(picture) {
  view.latest = picture;
  view.today = nowBy(picture).date;
  learnCalendars(picture.calendars);
}

/** Takes the result that the model got. If the host has passed on none of it, asks again. @param {ToolResult} result */
function begin(result) {
  try {
    beginWith(/** @type {Picture} */ (contentOf(result)));
  } catch (error) {
    if (result.isError || !host.capabilities.serverTools) fail(messageOf(error));
    else askAgain();
  }
}

/** @param {Picture} picture */
function beginWith(picture) {
  const { first_day: first, last_day: last } = picture;
  const { from, to, after } = view.asked;
  learnFrom(picture);
  const isThisWeek = !(from || to || after) && host.capabilities.serverTools;
  const period = isThisWeek ? periodAround("week", momentOf(picture.local_now).date) : periodCovering(first, last);
  const isAll = period.first === first && period.last === last && !after;
  const isGood = isAll && !picture.incomplete && !isOld(Date.parse(picture.read_at));
  show(period, isGood || !host.capabilities.serverTools ? picture : undefined, !isAll);
}

/** Repeats the model's call. */
async function askAgain() {
  Object.assign(view, { agenda: new Agenda(), triedAt: Date.now() });
  draw();
  try {
    beginWith(/** @type {Picture} */ (await callTool("show_calendar", view.asked)));
  } catch (error) {
    fail(messageOf(error));
  }
}

/** @param {string} error */
function fail(error) {
  Object.assign(view.agenda, { error, isLoading: false });
  draw();
}

/**
 * Shows a period. It reads the days, unless a result is given, which may cover only a part of them.
 * @param {Period} period @param {Picture} [given] @param {boolean} [isPartial]
 */
async function show(period, given, isPartial) {
  const agenda = new Agenda();
  Object.assign(view, { period, agenda, needsScroll: true });
  if (given && isPartial) {
    agenda.hasGaps = true;
    agenda.notes.add(`Only ${titleOf({ unit: "week", first: given.first_day, last: given.last_day })} was read.`);
  }
  const reading = readInto(agenda, period, given);
  draw();
  if (await reading) draw();
}

/** Reads the period again. What is drawn stays until then, and also if that fails. Gives the new agenda. */
async function refresh() {
  if (!view.period || !host.capabilities.serverTools) return undefined;
  const agenda = new Agenda();
  const reading = readInto(agenda, view.period);
  drawState();
  if (!(await reading)) return undefined;
  if (agenda.error && view.agenda.read && !view.agenda.isLoading) view.agenda.refreshError = agenda.error;
  else Object.assign(view, { agenda, needsScroll: view.needsScroll || !view.agenda.read });
  draw();
  for (const update of dialogUpdates) update();
  return agenda.error ? undefined : agenda;
}

function refreshIfOld() {
  const { agenda, pending, triedAt, isOnScreen } = view;
  const isSeen = isOnScreen && document.visibilityState === "visible";
  // After a failure the age that counts is that of the attempt, so that a server which is down is left in peace.
  const since = agenda.read && !agenda.refreshError ? agenda.read.at : triedAt;
  if (isSeen && !pending && isOld(since)) refresh();
}

/**
 * Returns whether the agenda is still wanted, which it is not once another read has begun.
 * @param {Agenda} agenda @param {Period} period @param {Picture} [given] The first page, if it is at hand.
 */
async function readInto(agenda, period, given) {
  Object.assign(view, { pending: agenda, triedAt: Date.now() });
  // The server's clock may differ from the browser's, so it dates only what the view has not read itself.
  const at = given ? Math.min(Date.now(), Date.parse(given.read_at)) : Date.now();
  const { calendars, timezone } = view.asked;
  try {
    for await (const page of pagesOf(period, { calendars, timezone }, given)) {
      if (view.pending !== agenda) return false;
      learnFrom(page);
      agenda.read ??= { at, moment: momentOf(page.local_now) };
      agenda.add(page);
      if (agenda.entries.size > MOST_ENTRIES) {
        agenda.hasGaps = true;
        agenda.notes.add(`Only the first ${agenda.entries.size} entries are shown. Choose a shorter period.`);
        break;
      }
    }
  } catch (error) {
    agenda.error = messageOf(error);
  }
  agenda.isLoading = false;
  if (view.pending !== agenda) return false;
  Object.assign(view, { pending: undefined, triedAt: Date.now() });
  return true;
}
