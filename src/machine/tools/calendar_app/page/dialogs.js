// What opens above the calendar, and the lists among those: one day's entries, and the overdue tasks.

/** For each open dialog, what brings it up to date after the calendar was read again. @type {Set<() => void>} */
const dialogUpdates = new Set();

/** @param {string} id @param {HTMLElement} heading @param {HTMLElement} body @param {() => void} update */
function openDialog(id, heading, body, update) {
  const openerKey = document.activeElement?.getAttribute("data-key") ?? null;
  const dialog = document.createElement("dialog");
  const close = button("round.close", { "aria-label": "Close" }, () => dialog.close(), icon("close"));
  heading.id = id;
  dialog.setAttribute("aria-labelledby", id);
  dialog.append(close, element("div.sheet", { tabindex: 0 }, heading, body));
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    dialogUpdates.delete(update);
    // The browser cannot return to an opener that has been drawn again since.
    if (document.activeElement === document.body) focusOn(openerKey);
  });
  dialogUpdates.add(update);
  document.body.append(dialog);
  dialog.showModal();
  close.focus();
}

/** @param {string} id @param {string} title @param {() => Child[]} content */
function openList(id, title, content) {
  const body = element("div", {}, ...content());
  openDialog(id, element("h2", { dir: "auto" }, title), body, () => keepingFocus(() => fill(body, ...content())));
}

/** @param {() => Scene} currentScene @param {string} date */
function openDayList(currentScene, date) {
  openList("day-title", longDate(date), () => [dayList(currentScene(), date, "line.in-dialog")]);
}

/** @param {() => Scene} currentScene */
function openOverdueList(currentScene) {
  openList("overdue-title", "Overdue tasks", () => {
    const scene = currentScene();
    const { entries, unlisted } = scene.overdue;
    const lines = entries.map((entry) => {
      const due = element("span.time", {}, whenText(entry, scene.period));
      return element("li", {}, entryButton(scene, entry, { shape: "line.in-dialog", date: entry.first.date }, due));
    });
    return [element("ul.lines", {}, ...lines), unlisted > 0 && element("p.aside", {}, `And ${unlisted} more.`)];
  });
}
