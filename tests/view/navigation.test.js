// Moving between periods and hiding calendars, by pointer and by keyboard.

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

test("the calendars and the zone that the model chose hold for other weeks", async (t) => {
  const view = await open(t, { args: { from: WEEKS.crowded, calendars: ["home"], timezone: "Europe/London" } });
  await view.press("Previous week");
  assert.deepEqual(await view.texts(".switch, #zone"), ["Home", "Europe/London"]);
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

for (const width of [360, 1200]) {
  test(`everything works by keyboard at ${width} px`, async (t) => {
    const view = await open(t, { from: WEEKS.crowded, width });
    const { keyboard } = view.page;
    const hasFocus = (locator) => locator.evaluate((node) => node === document.activeElement);
    const tabTo = async (locator) => {
      for (let presses = 0; !(await hasFocus(locator)); presses++) {
        assert.ok(presses < 60, `Tab does not reach ${locator}`);
        await keyboard.press("Tab");
      }
      assert.equal(await locator.evaluate((node) => getComputedStyle(node).outlineStyle), "solid");
    };
    await view.button("Previous week").focus();
    await keyboard.press("Enter");
    await view.entry("Design review").waitFor();
    for (const name of ["Today", "Next week", "Day", "Week", "Month"]) await tabTo(view.button(name));
    await tabTo(view.entry("Design review"));
    await keyboard.press("Enter");
    await view.button(/^Join/).waitFor();
    await tabTo(view.button(/^Join/));
    await keyboard.press("Escape");
    await view.frame.locator("dialog").waitFor({ state: "detached" });
    assert.ok(await hasFocus(view.entry("Design review")));
    await tabTo(view.button("Work"));
    await keyboard.press("Space");
    await view.entry("Design review").waitFor({ state: "detached" });
    assert.ok(await hasFocus(view.button("Work")));
  });
}
