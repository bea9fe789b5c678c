// The host's locale decides the first day, the names and the clock.

import assert from "node:assert/strict";
import { test } from "node:test";
import { WEEKS } from "./account.js";
import { open } from "./driver.js";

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
  const clock = () => view.texts(".gutter > :nth-child(14), .block:has-text('Customer call') .range");
  assert.match(String(await clock()), /^14:00,14:00–15:00/);
  await view.page.evaluate(() => window.bridge.sendHostContextChange({ locale: "en-US" }));
  await view.frame.getByRole("heading", { name: /^Feb 3\s?–\s?9, 2036$/ }).waitFor();
  await view.loaded();
  assert.deepEqual(await clock(), ["2 PM", "2:00–3:00 PM"]);
});
