// Two accounts and a feed in one view.

import assert from "node:assert/strict";
import { test } from "node:test";
import { WEEKS } from "./account.js";
import { broken, open, startSeveral } from "./driver.js";

const SEVERAL = { host: "several", from: WEEKS.overlapping };

const styleOf = (locator, name) => locator.evaluate((node, name) => getComputedStyle(node)[name], name);

test("two calendars called Work differ in the legend, in colour, in labels and in details", async (t) => {
  const view = await open(t, SEVERAL);
  const group = (name) => view.frame.getByRole("group", { name: `Account ${name}` }).locator(".title");
  assert.deepEqual(await group("office").allInnerTexts(), ["Home", "Work"]);
  assert.deepEqual(await group("family").allInnerTexts(), ["Sam", "Work"]);
  const swatches = await view.frame.locator(".swatch").all();
  const colours = await Promise.all(swatches.map((swatch) => styleOf(swatch, "borderTopColor")));
  assert.equal(new Set(colours).size, swatches.length);
  assert.match(await view.entry("Invoices").ariaSnapshot(), /Work \(family\)/);
  assert.match(await view.details("Focus time"), /Work \(office\)/);
  await view.press("Close");
  await view.press("Work (family)");
  assert.deepEqual([await view.entry("Invoices").count(), await view.entry("Focus time").count()], [0, 1]);
});

test("a calendar that is not the user's own time is marked by shape and in words", async (t) => {
  const view = await open(t, SEVERAL);
  assert.equal(await view.button("Sam (family), not your time").count(), 1);
  const stripes = ["Choir", "Invoices"].map((title) => styleOf(view.entry(title), "borderLeftStyle"));
  assert.deepEqual(await Promise.all(stripes), ["double", "solid"]);
  assert.match(await view.details("Choir"), /Sam \(family\) not your time/);
});

test("a feed is drawn like any calendar, and marked as a feed", async (t) => {
  const view = await open(t, SEVERAL);
  assert.equal(await view.button("school, feed").locator("[href='#icon-feed']").count(), 1);
  assert.match(await view.entry("Sports day").ariaSnapshot(), /all day, school, feed/);
  assert.match(await view.details("Parents' evening"), /10 April, 16:00–17:30 school feed$/);
});

test("a calendar that cannot be read is named with its account", async (t) => {
  t.after(() => broken.clear());
  broken.add("side");
  const view = await open(t, SEVERAL);
  assert.match(await view.text("#notice"), /Not everything could be read.*missing from Work \(family\)/);
});

for (const calendars of [[], ["office", "family"]]) {
  test(`an account that is down is named, and the other is shown, with calendars [${calendars}]`, async (t) => {
    broken.add("all");
    const host = await startSeveral();
    const view = await open(t, { host, args: { from: WEEKS.overlapping, calendars } }).finally(() =>
      t.after(() => {
        broken.clear();
        return host.stop();
      }),
    );
    assert.match(await view.text("#notice"), /Not everything could be read.*The account family could not be read/);
    assert.deepEqual([await view.entry("Invoices").count(), await view.entry("Focus time").count()], [0, 1]);
  });
}
