// Drawing the state of the view, and what starts it.

const NARROW = 640;
const USUAL_HEIGHT = 720;
/** The engine uses its copy of a feed for this many minutes. */
const FEED_MINUTES = 15;
const touch = matchMedia("(pointer: coarse)");

/** @param {HostContext} change */
function adopt(change) {
  const { theme, locale, styles, containerDimensions: size } = Object.assign(view.context, change);
  const { style } = document.documentElement;
  if (theme) style.colorScheme = theme;
  for (const [name, value] of Object.entries(styles?.variables ?? {})) {
    if (name.startsWith("--") && value) style.setProperty(name, value);
  }
  style.setProperty("--view-height", `${size?.height ?? Math.min(USUAL_HEIGHT, size?.maxHeight ?? USUAL_HEIGHT)}px`);
  const { firstWeekday } = formats;
  Object.assign(formats, formatsFor(locale));
  document.dir = formats.isRightToLeft ? "rtl" : "ltr";
  const { period } = view;
  const mustRealign = period && period.unit !== "day" && formats.firstWeekday !== firstWeekday;
  if (mustRealign && host.capabilities.serverTools) show(periodAround(period.unit, anchorOf(period, view.today)));
  else draw();
}

function draw() {
  keepingFocus(() => {
    drawFrame();
    drawState();
    if (view.period) drawDays(view.period);
  });
}

function drawFrame() {
  const { period, agenda } = view;
  document.body.classList.toggle("narrow", innerWidth < NARROW);
  document.body.classList.toggle("touch", innerWidth < NARROW || touch.matches);
  document.body.classList.toggle("failed", !period && !agenda.isLoading);
  replaceIfChanged("title", period ? titleOf(period) : "Calendar");
  for (const id of ["refresh", "steps", "units"]) byId(id).hidden = !(period && host.capabilities.serverTools);
  byId("previous").ariaLabel = `Previous ${period?.unit}`;
  byId("next").ariaLabel = `Next ${period?.unit}`;
  for (const unit of byId("units").children) unit.ariaPressed = String(unit.id === period?.unit);
  for (const { row } of agenda.entries.values()) calendarFor(row.calendar);
  fill(byId("calendars"), ...calendarSwitches(draw));
  const { entries, unlisted } = overdueTasks();
  const overdue = entries.length + unlisted;
  fill(byId("overdue"), icon("overdue"), element("bdi", {}, `${overdue} overdue`)).hidden = overdue === 0;
  const changes = [...agenda.clockChanges.values()].map((change) => clockChangeLine(change, { namesDay: true }));
  fill(byId("clock-changes"), ...changes);
}

/** Draws what changes with time alone: how old the days are, and how long an answer is taking. */
function drawState() {
  const { agenda, pending, latest, triedAt } = view;
  const canAsk = Boolean(host.capabilities.serverTools);
  const isBusy = Boolean(pending) || agenda.isLoading;
  const isSlow = isBusy && Date.now() - triedAt >= PATIENCE_MILLIS;
  const isStale = Boolean(agenda.read && isOld(agenda.read.at));
  const activity = isBusy && !agenda.isLoading && (isSlow ? "waiting for the server…" : "refreshing…");
  const age = agenda.read && `Updated ${ageText(Date.now() - agenda.read.at)}`;
  // A refresh does not fetch a feed before its time.
  const feeds = age && latest?.calendars.some(({ feed }) => feed) && `feeds every ${FEED_MINUTES} min`;
  replaceIfChanged("age", [age, feeds, activity || latest?.timezone].filter(Boolean).join(" · "));
  byId("age").classList.toggle("stale", isStale);
  const retry = () => (view.period ? refresh() : askAgain());
  replaceIfChanged("notice", noticeOf(agenda, { isStale: isStale && !canAsk, retry: canAsk ? retry : undefined }));
  byId("refresh").ariaDisabled = String(isBusy);
  byId("days").ariaBusy = String(isBusy);
  byId("days").classList.toggle("uncertain", !agenda.isWhole);
  if (agenda.isLoading) replaceIfChanged("status", isSlow ? "Still waiting for the calendar server…" : "Loading…");
  else if (!view.period) replaceIfChanged("status");
}

/**
 * Fills an element only if its text differs, since a screen reader announces a live region each time it is filled.
 * @param {string} id @param {Node | string} [content]
 */
function replaceIfChanged(id, content = "") {
  if (byId(id).textContent !== (typeof content === "string" ? content : content.textContent)) fill(byId(id), content);
}

/** @param {Entry} entry */
function isShown({ row }) {
  return !calendarFor(row.calendar).isHidden;
}

/** Gives the overdue tasks if the period includes today, since only then does the agenda know them all. */
function overdueTasks() {
  const { agenda, period, today } = view;
  if (!period || today < period.first || period.last < today) return { entries: [], unlisted: 0 };
  const inPeriod = [...agenda.entries.values()].filter(({ row }) => row.overdue);
  const entries = [...agenda.overdue, ...inPeriod].filter(isShown);
  return { entries, unlisted: agenda.overdueCount - agenda.overdue.length };
}

/** @param {Period} period @returns {Scene} */
function sceneOf(period) {
  const { agenda, today, latest } = view;
  const entries = [...agenda.entries.values()].filter(isShown);
  return {
    period,
    entries,
    today,
    overdue: overdueTasks(),
    clockChanges: [...agenda.clockChanges.values()],
    emptyDay: emptyText(agenda, entries.length < agenda.entries.size),
    width: byId("days").offsetWidth,
    height: byId("days").clientHeight,
    isTouch: touch.matches,
    openEntry: (entry) => latest && openDetails(entry, { period, picture: latest, refresh }),
    listDay: (date) => openDayList(() => sceneOf(period), date),
    goToDay: host.capabilities.serverTools && ((date) => show(periodAround("day", date))),
  };
}

/** @param {Period} period */
function drawDays(period) {
  const [{ agenda }, scene, scroller] = [view, sceneOf(period), byId("days")];
  // The lines of a month's grid are too low for a finger.
  const isList = innerWidth < NARROW || (scene.isTouch && period.unit === "month");
  const layout = isList ? listLayout : period.unit === "month" ? monthLayout : hoursLayout;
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
  setTabStop(view.tabStop);
  if (view.latest) moveLineAtNow(nowBy(view.latest).minutes ?? 0);
  const saysEmpty = scene.entries.length === 0 && agenda.isWhole && (!isList || period.unit === "month");
  if (!agenda.isLoading) replaceIfChanged("status", saysEmpty ? scene.emptyDay : "");
}

/** Lets time pass: the line at now moves, the days grow older, and they are read again when that is due. */
function tick() {
  const now = view.latest && nowBy(view.latest);
  if (now && now.date !== view.today) {
    view.today = now.date;
    draw();
  }
  moveLineAtNow(now?.minutes ?? 0);
  refreshIfOld();
  drawState();
}

/** @param {string} id @param {(period: Period) => unknown} action */
function onClick(id, action) {
  byId(id).addEventListener("click", () => view.period && action(view.period));
}

onClick("previous", (period) => show(periodBeside(period, -1)));
onClick("next", (period) => show(periodBeside(period, 1)));
onClick("today", ({ unit }) => show(periodAround(unit, view.today)));
for (const unit of /** @type {const} */ (["day", "week", "month"])) {
  onClick(unit, (period) => show(periodAround(unit, anchorOf(period, view.today))));
}
onClick("refresh", () => view.pending ?? refresh());
onClick("overdue", (period) => openOverdueList(() => sceneOf(period)));
byId("days").addEventListener("scroll", () => pointToUnseen(byId("days")));
byId("days").addEventListener("keydown", moveFocus);
byId("days").addEventListener("focusin", ({ target }) => {
  view.tabStop = /** @type {HTMLElement} */ (target).dataset.key ?? view.tabStop;
  setTabStop(view.tabStop);
});
addEventListener("resize", draw);
touch.addEventListener("change", draw);
document.addEventListener("visibilitychange", tick);
// In a long conversation the view is mostly scrolled out of sight.
new IntersectionObserver((changes) => {
  view.isOnScreen = changes.at(-1)?.isIntersecting ?? true;
  tick();
}).observe(document.body);
setInterval(tick, PATIENCE_MILLIS);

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
