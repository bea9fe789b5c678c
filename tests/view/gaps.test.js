// Loading, errors and unread calendars: only a week that is known to be empty looks empty.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FULL_MONTH, WEEKS } from "./account.js";
import { broken, hold, open } from "./driver.js";

const isHatched = (view) =>
  view.frame.locator("#days").evaluate((node) => getComputedStyle(node).backgroundImage !== "none");

async function assertNotFree(view, words) {
  const text = await view.text("main");
  assert.match(text, words);
  assert.doesNotMatch(text, /Nothing/);
  assert.ok(await isHatched(view));
}

async function assertFree(view) {
  assert.match(await view.text("main"), /Nothing scheduled/);
  assert.deepEqual([await view.text("#notice"), await isHatched(view)], ["", false]);
}

for (const width of [360, 1200]) {
  test(`an empty week looks free only once it has loaded, at ${width} px`, async (t) => {
    const view = await open(t, { from: WEEKS.crowded, width });
    const release = await hold(view.page, () => true);
    await view.button("Next week").click();
    await assertNotFree(view, /Loading…/);
    assert.equal(await view.frame.locator(".entry").count(), 0);
    release();
    await view.loaded();
    await assertFree(view);
  });

  test(`a calendar that cannot be read is named until it can, at ${width} px`, async (t) => {
    t.after(() => broken.clear());
    broken.add("work");
    const view = await open(t, { host: "faulty", from: WEEKS.evening, width });
    await assertNotFree(view, /Not everything could be read.*Work.*Opera/);
    await view.press("Next week");
    await assertNotFree(view, /Not everything could be read/);
    broken.clear();
    await view.press("Try again");
    await assertFree(view);
  });
}

test("it says that it is loading before the first result, and that the call was cancelled", async (t) => {
  const view = await open(t, { waits: false, prepare: (page) => hold(page, () => true) });
  await assertNotFree(view, /Loading…/);
  await view.page.evaluate(() => window.bridge.sendToolCancelled({}));
  await view.loaded();
  await assertNotFree(view, /The request was cancelled/);
});

test("a server that takes long is said to", async (t) => {
  const view = await open(t, { from: WEEKS.crowded, prepare: (page) => page.clock.install() });
  const release = await hold(view.page, () => true);
  await view.button("Next week").click();
  await view.wait(0.2);
  await assertNotFree(view, /Still waiting for the calendar server/);
  release();
  await view.loaded();
  await assertFree(view);
});

test("the tool's own error is shown", async (t) => {
  const view = await open(t, { args: { from: "2036-01-01", to: "2036-12-01" } });
  assert.match(await view.text("main"), /could not be loaded.*42 days/);
  await view.frame.waitForFunction(() => innerHeight < 200);
});

test("a call that the host fails can be tried again", async (t) => {
  const view = await open(t, { from: WEEKS.crowded });
  await view.page.route("**/call", (route) => route.fulfill({ status: 502, body: "No way through" }), { times: 1 });
  await view.press("Next week");
  await assertNotFree(view, /could not be loaded.*No way through/);
  await view.press("Try again");
  await assertFree(view);
});

test("a month whose later pages cannot be had does not look free", async (t) => {
  const view = await open(t, { args: { from: FULL_MONTH.from, to: FULL_MONTH.to }, width: 360, capabilities: {} });
  await assertNotFree(view, /does not let the view ask for more.*Slot A/);
});
