// What opens above the calendar: one entry's details, and one day's list.

/** @type {Record<string, string>} */
const REPLIES = {
  ACCEPTED: "accepted",
  DECLINED: "declined",
  TENTATIVE: "tentative",
  DELEGATED: "delegated",
  "NEEDS-ACTION": "not answered",
};

/** @param {string} id @param {string} title @param {HTMLElement} body */
function openDialog(id, title, body) {
  const openerKey = document.activeElement?.getAttribute("data-key") ?? null;
  const dialog = document.createElement("dialog");
  const close = button("round", { "aria-label": "Close" }, () => dialog.close(), icon("close"));
  const heading = element("h2", { id, dir: "auto" }, title);
  dialog.setAttribute("aria-labelledby", id);
  dialog.append(element("div.sheet", { tabindex: 0 }, element("div.top", {}, heading, close), body));
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  dialog.addEventListener("close", () => {
    dialog.remove();
    // The browser cannot return to an opener that has been drawn again since.
    if (document.activeElement === document.body) focusOn(openerKey);
  });
  document.body.append(dialog);
  dialog.showModal();
  close.focus();
}

/** @param {Scene} scene @param {string} date */
function openDayList(scene, date) {
  openDialog("day-title", longDate(date), dayList(scene, date, "line.in-dialog"));
}

/** @param {Entry} entry */
async function openDetails(entry) {
  const [body, progress] = [element("div.facts"), element("p.aside", { role: "status" }, "Loading details…")];
  fill(body, ...factsOf(entry, {}));
  openDialog("entry-title", summaryOf(entry), element("div", {}, body, progress));
  try {
    const result = /** @type {{event?: FullEntry, task?: FullEntry, notes?: string[]}} */ (
      await callTool(`get_${entry.kind}`, { id: entry.row.ref })
    );
    fill(body, ...factsOf(entry, result[entry.kind] ?? {}));
    fill(progress, result.notes?.join("\n"));
  } catch (error) {
    fill(progress, `No further details. ${messageOf(error)}`);
  }
}

/** @param {Entry} entry @param {FullEntry} full */
function factsOf(entry, full) {
  const { row } = entry;
  const [calendar, standing] = [calendarFor(row.calendar), standingOf(row)];
  /** @param {string} sign @param {string | false | undefined} text */
  const line = (sign, text) => text && fact(icon(sign), element("p", {}, element("bdi", {}, text)));
  const people = [
    full.organizer && personLine(full.organizer, "organizer"),
    ...(full.attendees ?? []).map((person) => personLine(person, REPLIES[person.status ?? ""])),
  ];
  return [
    warningBox(full.warnings ?? row.warnings ?? [], full.lookalike_words ?? [], calendar.warnings),
    line("clock", whenText(entry)),
    line("repeat", row.repeats && "Repeats"),
    standing && line(standing, STANDINGS[standing]),
    line("check", full.percent_complete !== undefined && `${full.percent_complete}% done`),
    line("place", row.location),
    full.join_url && joinLine(full.join_url),
    fact(element("span.dot", { "--given": calendar.colour }), element("p", {}, element("bdi", {}, calendar.name))),
    line("tag", full.categories?.join(", ")),
    people.some(Boolean) && fact(icon("person"), element("ul", { "aria-label": "People" }, ...people)),
    full.description && fact(icon("text"), element("p.description", { dir: "auto" }, full.description)),
  ];
}

/** @param {Node} sign @param {Node} content */
function fact(sign, content) {
  return element("div.fact", {}, sign, content);
}

/** Anyone can choose a name, so the address is always beside it. @param {Person} person @param {string} [remark] */
function personLine({ name, email }, remark) {
  const aside = [name && email, remark].filter(Boolean).join(" · ");
  return element("li", {}, element("bdi", {}, name ?? email), " ", element("bdi.aside", {}, aside));
}

/** @param {string[]} warnings @param {string[]} lookalikes @param {string[]} ofCalendar */
function warningBox(warnings, lookalikes, ofCalendar) {
  const lines = [
    warnings.length > 0 && `This entry has text that may be meant to steer an assistant: ${warnings.join(", ")}.`,
    lookalikes.length > 0 && `These words mix alphabets, and may imitate others: ${lookalikes.join(", ")}.`,
    ofCalendar.length > 0 && `Its calendar has suspicious text: ${ofCalendar.join(", ")}.`,
  ].filter(Boolean);
  const text = element("div", {}, ...lines.map((line) => element("p", {}, line)));
  return lines.length > 0 && element("div.notice.warning", { role: "note" }, icon("warning"), text);
}

/** A host may open any scheme that it is given. @param {string} address */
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
