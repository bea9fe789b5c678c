// The state of the view, and what changes it.

const NARROW = 640;
const USUAL_HEIGHT = 720;
const FRESH_MILLIS = 10 * MILLIS_A_MINUTE;

const view = {
  /** @type {HostContext} */
  context: {},
  /** @type {{from?: string, to?: string, after?: string, timezone?: string, calendars?: string[]}} */
  asked: {},
  /** @type {Period | undefined} */
  period: undefined,
  /** @type {Picture | undefined} */
  latest: undefined,
  agenda: new Agenda(),
  today: "",
  needsScroll: true,
};

/** @param {Picture} picture */
function ageOf(picture) {
  return Math.max(0, Date.now() - Date.parse(picture.read_at));
}

/** @param {Picture} picture */
function learnFrom(picture) {
  view.latest = picture;
  picture.calendars.forEach(learnCalendar);
  moveNow();
}

/** Whether a new day has begun. */
function moveNow() {
  if (!view.latest) return false;
  const now = momentOf(new Date(Date.parse(`${view.latest.local_now}Z`) + ageOf(view.latest)).toISOString());
  const isNewDay = now.date !== view.today;
  view.today = now.date;
  document.body.style.setProperty("--now", String(now.minutes));
  return isNewDay;
}

/** @param {ToolResult} result */
function begin(result) {
  try {
    const picture = /** @type {Picture} */ (contentOf(result));
    const { first_day: first, last_day: last } = picture;
    const { from, to, after } = view.asked;
    learnFrom(picture);
    const isThisWeek = !(from || to || after) && host.capabilities.serverTools;
    const period = isThisWeek ? periodAround("week", momentOf(picture.local_now).date) : periodCovering(first, last);
    const isAll = period.first === first && period.last === last && !after;
    const isGood = isAll && !picture.incomplete && ageOf(picture) < FRESH_MILLIS;
    show(period, isGood || !host.capabilities.serverTools ? picture : undefined, !isAll);
  } catch (error) {
    fail(messageOf(error));
  }
}

/** @param {string} error */
function fail(error) {
  Object.assign(view.agenda, { error, isLoading: false });
  draw();
}

/** @param {Period} period @param {Picture} [given] @param {boolean} [isPartial] Of `given`. */
async function show(period, given, isPartial) {
  const agenda = new Agenda();
  Object.assign(view, { period, agenda, needsScroll: true });
  if (given && isPartial) {
    agenda.hasGaps = true;
    agenda.notes.add(`Only ${titleOf({ unit: "week", first: given.first_day, last: given.last_day })} was read.`);
  }
  draw();
  try {
    for await (const page of pagesOf(
      period,
      { calendars: view.asked.calendars, timezone: view.asked.timezone },
      given,
    )) {
      if (view.agenda !== agenda) return;
      learnFrom(page);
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
  if (view.agenda === agenda) draw();
}

function retry() {
  if (view.period) return show(view.period);
  view.agenda = new Agenda();
  draw();
  return callTool("show_calendar", view.asked).then(
    (structuredContent) => begin({ structuredContent }),
    (error) => fail(messageOf(error)),
  );
}

/** @param {HostContext} change */
function adopt(change) {
  const { theme, locale, styles, containerDimensions: size } = Object.assign(view.context, change);
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    if (name.startsWith("--") && value) style.setProperty(name, value);
  }
  style.setProperty("--height", `${size?.height ?? Math.min(USUAL_HEIGHT, size?.maxHeight ?? USUAL_HEIGHT)}px`);
  const { firstWeekday } = formats;
  Object.assign(formats, formatsFor(locale));
  const { period } = view;
  const mustRealign = period && period.unit !== "day" && formats.firstWeekday !== firstWeekday;
  if (mustRealign && host.capabilities.serverTools) show(periodAround(period.unit, anchorOf(period, view.today)));
  else draw();
}

function draw() {
  keepingFocus(() => {
    drawFrame();
    if (view.period) drawDays(view.period);
  });
}

function drawFrame() {
  const { period, agenda, latest } = view;
  const canAsk = Boolean(host.capabilities.serverTools);
  document.body.classList.toggle("narrow", innerWidth < NARROW);
  document.body.classList.toggle("failed", !period && !agenda.isLoading);
  replaceIfChanged("title", period ? titleOf(period) : "Calendar");
  for (const id of ["steps", "units"]) byId(id).hidden = !(period && canAsk);
  byId("previous").ariaLabel = `Previous ${period?.unit}`;
  byId("next").ariaLabel = `Next ${period?.unit}`;
  for (const unit of byId("units").children) unit.ariaPressed = String(unit.id === period?.unit);
  replaceIfChanged("notice", noticeOf(agenda, canAsk ? retry : undefined));
  for (const { row } of agenda.entries.values()) calendarFor(row.calendar);
  fill(byId("calendars"), ...calendarSwitches(draw));
  const changes = [...agenda.clockChanges.values()].map((change) => clockChangeLine(change, { namesDay: true }));
  fill(byId("zone"), ...changes, element("span", {}, latest?.timezone));
  byId("days").ariaBusy = String(agenda.isLoading);
  byId("days").classList.toggle("uncertain", !agenda.isWhole);
  if (!period) replaceIfChanged("status", agenda.isLoading ? "Loading…" : "");
}

/** A screen reader announces a live region each time that it is filled. @param {string} id @param {Node | string} [content] */
function replaceIfChanged(id, content = "") {
  if (byId(id).textContent !== (typeof content === "string" ? content : content.textContent)) fill(byId(id), content);
}

/** @param {Period} period */
function drawDays(period) {
  const { agenda, today } = view;
  const scroller = byId("days");
  const entries = [...agenda.entries.values()].filter(({ row }) => !calendarFor(row.calendar).isHidden);
  /** @type {Scene} */
  const scene = {
    period,
    entries,
    today,
    clockChanges: [...agenda.clockChanges.values()],
    emptyDay: emptyText(agenda, entries.length < agenda.entries.size),
    width: scroller.offsetWidth,
    height: scroller.clientHeight,
    openEntry: openDetails,
    listDay: (date) => openDayList(scene, date),
    goToDay: host.capabilities.serverTools && ((date) => show(periodAround("day", date))),
  };
  const layout = innerWidth < NARROW ? listLayout : period.unit === "month" ? monthLayout : hoursLayout;
  const [{ scrollTop }, before] = [scroller, scroller.firstElementChild?.className];
  fill(scroller, layout(scene));
  scroller.scrollTop = scrollTop;
  if (view.needsScroll || before !== scroller.firstElementChild?.className) {
    if (layout === hoursLayout) scrollToEvents(scroller);
    else scrollToToday(scroller);
    // A frame that the host has not yet shown cannot scroll.
    view.needsScroll = agenda.isLoading || scene.height === 0;
  }
  pointToUnseen(scroller);
  const saysEmpty = entries.length === 0 && agenda.isWhole && (layout !== listLayout || period.unit === "month");
  replaceIfChanged("status", agenda.isLoading ? "Loading…" : saysEmpty ? scene.emptyDay : "");
}

/** @param {string} id @param {(period: Period) => Period} next */
function navigateBy(id, next) {
  byId(id).addEventListener("click", () => view.period && show(next(view.period)));
}

navigateBy("previous", (period) => periodBeside(period, -1));
navigateBy("next", (period) => periodBeside(period, 1));
navigateBy("today", ({ unit }) => periodAround(unit, view.today));
for (const unit of /** @type {const} */ (["day", "week", "month"])) {
  navigateBy(unit, (period) => periodAround(unit, anchorOf(period, view.today)));
}
byId("days").addEventListener("scroll", () => pointToUnseen(byId("days")));
addEventListener("resize", draw);
setInterval(() => moveNow() && draw(), MILLIS_A_MINUTE);

draw();
connect(
  {
    "ui/notifications/tool-input": (/** @type {{arguments?: object}} */ input) => {
      view.asked = input.arguments ?? {};
    },
    "ui/notifications/tool-result": begin,
    "ui/notifications/tool-cancelled": () => fail("The request was cancelled."),
    "ui/notifications/host-context-changed": adopt,
  },
  adopt,
).catch((error) => fail(messageOf(error)));
