// The days are one tab stop, within which the arrow keys move.

/** @typedef {{minutes: number}} Stop Something that takes the focus. A day's heading comes before all its times. */
/** @template {Stop} T @typedef {{isListed: boolean, stops: T[]}} Cell A day in a grid of weeks, or in a list. */

const HEADING_MINUTES = -2;
const ALL_DAY_MINUTES = -1;

/**
 * Finds where a key moves the focus. Up and down go through a day, and on to the day above or below it. Sideways leads
 * to the nearest time of the next day.
 * @template {Stop} T
 * @param {Cell<T>[]} cells In order, with any grid before any list.
 * @param {T} from
 * @param {string} move
 * @returns {T | undefined}
 */
function stopAfter(cells, from, move) {
  const at = cells.findIndex(({ stops }) => stops.includes(from));
  const { stops, isListed } = cells[at];
  const row = isListed ? 1 : 7;
  const nearestIn = (/** @type {Cell<T> | undefined} */ cell) =>
    cell?.stops.toSorted(
      (one, other) => Math.abs(one.minutes - from.minutes) - Math.abs(other.minutes - from.minutes),
    )[0];
  const below = isListed || cells[at + row]?.isListed === false ? cells[at + row] : cells.find((cell) => cell.isListed);
  return {
    up: stops[stops.indexOf(from) - 1] ?? cells[at - row]?.stops.at(-1),
    down: stops[stops.indexOf(from) + 1] ?? below?.stops[0],
    back: nearestIn(cells[at - 1]),
    forth: nearestIn(cells[at + 1]),
    first: cells[0].stops[0],
    last: cells.at(-1)?.stops.at(-1),
  }[move];
}

/**
 * Gives the attributes that let the arrow keys reach an element on that day.
 * @param {string} date @param {number} minutes
 */
function stopAt(date, minutes) {
  return { "data-date": date, "data-minutes": minutes };
}

function drawnStops() {
  return /** @type {HTMLElement[]} */ ([...byId("days").querySelectorAll("[data-date]")]);
}

function drawnCells() {
  /** @type {Map<string, Cell<Stop & {node: HTMLElement}>>} */
  const cells = new Map();
  for (const node of drawnStops()) {
    const isListed = Boolean(node.closest(".listed-day"));
    const key = `${isListed} ${node.dataset.date}`;
    const cell = cells.get(key) ?? { isListed, stops: [] };
    cells.set(key, cell);
    cell.stops.push({ node, minutes: Number(node.dataset.minutes) });
  }
  return [...cells.values()];
}

/** Lets Tab stop at only one element: the one with that key, or else today. @param {string | undefined} key */
function setTabStop(key) {
  const stops = drawnStops();
  const chosen =
    stops.find((node) => node.dataset.key === key) ??
    stops.find((node) => node.hasAttribute("aria-current")) ??
    stops[0];
  for (const node of stops) node.tabIndex = node === chosen ? 0 : -1;
  byId("days").tabIndex = chosen ? -1 : 0;
}

/** @param {KeyboardEvent} event */
function moveFocus(event) {
  const [ArrowLeft, ArrowRight] = formats.isRightToLeft ? ["forth", "back"] : ["back", "forth"];
  const move = { ArrowUp: "up", ArrowDown: "down", ArrowLeft, ArrowRight, Home: "first", End: "last" }[event.key];
  if (!move || event.altKey || event.ctrlKey || event.metaKey) return;
  const cells = drawnCells();
  const from = cells.flatMap(({ stops }) => stops).find(({ node }) => node === event.target);
  if (!from) return;
  event.preventDefault();
  const next = stopAfter(cells, from, move)?.node;
  next?.focus({ preventScroll: true });
  if (!next?.closest(".head")) next?.scrollIntoView({ block: "nearest" });
}
