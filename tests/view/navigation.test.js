// Moving between periods and hiding calendars.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FULL_MONTH, WEEKS } from "./account.js";
import { hold, open } from "./driver.js";

test("previous and next step by the length that is chosen", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary });
  for (const [name, title] of [
    ["Next week", /^11–17 Feb 2036$/],
    ["Day", /^Thu,? 14 Feb 2036$/],
    ["Previous day", /^Wed,? 13 Feb 2036$/],
    ["Month", /^February 2036$/],
    ["Previous month", /^January 2036$/],
    ["Next month", /^February 2036$/],
    [/^Tuesday,? 5 February/, /^Tue,? 5 Feb 2036$/],
    ["Week", /^4–10 Feb 2036$/],
  ]) {
    await view.press(name);
    assert.match(await view.text("h1"), title);
  }
  assert.equal(await view.entry("Stand-up").count(), 5);
});

test("Monday to Friday is followed by Monday to Friday", async (t) => {
  const view = await open(t, { args: { from: "2036-02-04", to: "2036-02-09" } });
  await view.press("Next week");
  assert.equal(await view.text("h1"), "11–15 Feb 2036");
});

test("a change of length and back leads to the same month", async (t) => {
  const view = await open(t, { args: { from: "2038-01-01", to: "2038-02-01" } });
  await view.press("Week");
  await view.press("Month");
  assert.equal(await view.text("h1"), "January 2038");
});

test("the calendars and the zone that the model chose hold for other weeks", async (t) => {
  const view = await open(t, { args: { from: WEEKS.crowded, calendars: ["home"], timezone: "Europe/London" } });
  await view.press("Previous week");
  assert.deepEqual(await view.texts("#age, .switch"), ["Updated just now · Europe/London", "Home"]);
  assert.match(await view.details("Dentist"), /09:00–09:45/);
});

test("a hidden calendar stays hidden, and what it leaves is not called free", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary });
  await view.press("Home");
  assert.deepEqual([await view.entry("Dentist").count(), await view.entry("Interview").count()], [0, 1]);
  await view.press("Work");
  await view.press("Next week");
  assert.equal(await view.text("#status"), "Nothing in the calendars shown");
  assert.equal(await view.button("Home").getAttribute("aria-pressed"), "false");
  await view.press("Home");
  assert.equal(await view.entry("Last call").count(), 1);
});

for (const host of ["usual", "cramped"]) {
  test(`a full month is whole, though the model got one page (${host})`, async (t) => {
    const view = await open(t, { host, args: { from: FULL_MONTH.from, to: FULL_MONTH.to } });
    const { given, calls } = await view.seen();
    assert.ok(given.count <= 100 && given.truncated.next_cursor);
    assert.ok(calls.some((call) => call.arguments.after));
    const counts = await view.frame
      .locator("#days :is(.entry, .more)")
      .evaluateAll((nodes) => nodes.map((node) => Number(node.dataset.count ?? 1)));
    assert.equal(
      counts.reduce((sum, count) => sum + count),
      FULL_MONTH.events,
    );
    assert.equal(await view.text("#notice"), "");
  });
}

test("a slow reply for an earlier week never replaces a later one", async (t) => {
  const view = await open(t, { from: WEEKS.empty });
  const release = await hold(view.page, (call) => call.arguments.from === WEEKS.crowded);
  await view.button("Previous week").click();
  await view.press("Previous week");
  const before = await view.text("body");
  assert.match(before, /^4–10 Feb.*Dentist/);
  // This listener comes after the view's own, so the view has had the reply when it runs.
  await view.frame.evaluate(() => addEventListener("message", ({ data }) => (window.late ??= data.result)));
  release();
  await view.frame.waitForFunction((week) => window.late?.structuredContent.first_day === week, WEEKS.crowded);
  assert.equal(await view.text("body"), before);
  await view.press("Work");
  await view.press("Work");
  assert.equal(await view.text("body"), before, "nor does it show at the next drawing");
});
