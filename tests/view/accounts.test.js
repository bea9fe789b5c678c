// Two accounts and a feed in one view.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { WEEKS } from "./account.js";
import { broken, hosts, open, startSeveral } from "./driver.js";
import { boxesOf } from "./measure.js";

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

test("the line of the last read says how often feeds are read", async (t) => {
  const view = await open(t, SEVERAL);
  const [, minutes] = readFileSync("../../src/machine/source/feed/staleness.rs", "utf8").match(
    /FRESH_FOR.*from_mins\((\d+)/,
  );
  await view.press("Refresh");
  assert.equal(await view.text("#age"), `Updated just now · feeds every ${minutes} min · Europe/Berlin`);
});

test("the legend is whole on a phone, and feeds have their own heading", async (t) => {
  const view = await open(t, { ...SEVERAL, width: 360 });
  assert.deepEqual(await view.texts(".account"), ["OFFICE Home Work", "FAMILY Sam Work", "FEEDS school"]);
  const [[footer], switches] = await Promise.all(
    ["footer", ".switch"].map((part) => boxesOf(view.frame.locator(part))),
  );
  assert.deepEqual(
    switches.filter(({ bottom, right }) => bottom > footer.bottom || right > footer.right),
    [],
  );
});

test("a calendar has its own colour unless an earlier one looks like it, and else a spare that stands out", async () => {
  const { structuredContent } = await hosts.several.call({ name: "show_calendar", arguments: {} });
  const colours = structuredContent.calendars.map(({ color }) => color);
  assert.deepEqual(colours, ["#33AA55", "#3366CC", "#DB2777", "#e8710a", "#b8a000"]);
});

test("calendars keep their colours when others of their accounts are not asked for", async (t) => {
  const all = await open(t, SEVERAL);
  const calendars = ["office:work", "family:side", "school"];
  const some = await open(t, { ...SEVERAL, args: { from: WEEKS.overlapping, calendars } });
  for (const title of ["Focus time", "Invoices", "Parents' evening"]) {
    const [one, other] = await Promise.all([all, some].map((view) => styleOf(view.entry(title), "borderLeftColor")));
    assert.equal(one, other, title);
  }
});

test("calendars that fail alike share a note", async (t) => {
  t.after(() => broken.clear());
  broken.add("side").add("sam");
  const view = await open(t, SEVERAL);
  const notes = (await view.texts("#notice li")).filter((note) => note.includes("HTTP 500"));
  assert.equal(notes.length, 1);
  assert.match(notes[0], /missing from Sam \(family\), Work \(family\):/);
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
