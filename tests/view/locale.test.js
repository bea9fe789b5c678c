// The host's locale decides the first day, the names and the clock.

import assert from "node:assert/strict";
import { test } from "node:test";
import { WEEKS } from "./account.js";
import { open } from "./driver.js";
import { boxesOf, hiddenTitles } from "./measure.js";

for (const [locale, firstDay] of Object.entries({ "en-US": "Sun", "de-DE": "Mo", "ar-EG": "السبت", "?": "Sun" })) {
  test(`this week begins on ${firstDay} in the locale ${locale}`, async (t) => {
    const view = await open(t, { host: "demo", context: { locale } });
    const weekdays = await view.texts(".weekday");
    assert.deepEqual([weekdays[0], weekdays.length], [firstDay, 7]);
    const today = (await view.seen()).given.local_now.slice(0, 10);
    assert.equal(await view.frame.locator(`[data-key="day ${today}"]`).count(), 1);
  });
}

test("the clock and the week follow a change of locale", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary, context: { locale: "de-DE" } });
  const clock = () => view.texts(".gutter > :nth-child(15), .block:has-text('Customer call') .time");
  assert.match(String(await clock()), /^14:00,14:00–15:00/);
  await view.page.evaluate(() => window.bridge.sendHostContextChange({ locale: "en-US" }));
  await view.frame.getByRole("heading", { name: /^Feb 3\s?–\s?9, 2036$/ }).waitFor();
  await view.loaded();
  assert.deepEqual(await clock(), ["2 PM", "2:00–3:00 PM"]);
});

for (const locale of ["ar-EG", "he"]) {
  test(`the week is mirrored in the locale ${locale}`, async (t) => {
    const view = await open(t, { from: WEEKS.overlapping, width: 736, context: { locale } });
    const leftOf = async (selector) => (await boxesOf(view.frame.locator(selector)))[0].left;
    const fromTheRight = [".gutter span", '[data-key="day 2036-04-07"]', '[data-key="day 2036-04-08"]'];
    for (const selectors of [fromTheRight, ["h1", "#previous", "#next"]]) {
      const lefts = await Promise.all(selectors.map(leftOf));
      assert.deepEqual(
        lefts,
        lefts.toSorted((one, other) => other - one),
      );
    }
    assert.deepEqual(await hiddenTitles(view), []);
    await view.frame.locator(fromTheRight[1]).focus();
    await view.page.keyboard.press("ArrowLeft");
    assert.equal(await view.frame.evaluate(() => document.activeElement.dataset.date), "2036-04-08");
  });
}
