// What is shown is current, or says how old it is.

import assert from "node:assert/strict";
import { test } from "node:test";
import { remove, store, timed, WEEKS } from "./account.js";
import { broken, open } from "./driver.js";
import { placesOf } from "./measure.js";

const PATH = "work/changing";
const LINK = "CONFERENCE;VALUE=URI:https://meet.example.test/sync";
const FIRST = timed("Sync", "0421", "1000", "1100", "LOCATION:Room 1", "DESCRIPTION:Old agenda", LINK);
const MOVED = timed("Sync", "0423", "1400", "1500", "LOCATION:Room 9", "DESCRIPTION:New agenda", LINK);

/** Opens the week with the first version of the event, and a clock that the test moves. */
async function openChanging(t, setup) {
  await store(PATH, FIRST);
  return open(t, { from: WEEKS.changing, prepare: (page) => page.clock.install(), ...setup });
}

const callCount = async (view) => (await view.seen()).calls.length;

test("the details of a moved event are all new, and the grid follows", async (t) => {
  const view = await openChanging(t);
  await store(PATH, MOVED);
  const text = await view.details("Sync");
  assert.match(text, /Wednesday,? 23 April, 14:00–15:00 Room 9 .*New agenda/);
  assert.doesNotMatch(text, /10:00|Room 1|Old/);
  await view.loaded();
  assert.deepEqual(await placesOf(view.entry("Sync")), [[23, 14, 15]]);
});

test("an event that was moved far away keeps its own zone, and names it", async (t) => {
  const view = await openChanging(t);
  const lines = ["SUMMARY:Sync", "DTSTART;TZID=Asia/Tokyo:20370105T090000", "DTEND;TZID=Asia/Tokyo:20370105T100000"];
  await store(PATH, { kind: "VEVENT", lines });
  assert.match(await view.details("Sync"), /5 Jan 2037, 09:00 \(Asia\/Tokyo\)/);
  await view.entry("Sync").waitFor({ state: "detached" });
});

test("an event that was cancelled meanwhile says so, and cannot be joined", async (t) => {
  const view = await openChanging(t);
  await store(PATH, { ...FIRST, lines: [...FIRST.lines, "STATUS:CANCELLED"] });
  assert.match(await view.details("Sync"), /Cancelled/);
  assert.equal(await view.button(/^Join/).count(), 0);
  await view.loaded();
  assert.equal(await view.entry("Sync").getAttribute("data-standing"), "cancelled");
});

test("an event that was deleted meanwhile says so, and leaves the grid", async (t) => {
  const view = await openChanging(t);
  await remove(PATH);
  assert.equal(await view.details("Sync"), "Sync This event is no longer here. It was deleted or moved.");
  assert.equal(await view.entry("Sync").count(), 0);
});

test("it shows its age, and Refresh reads again without moving the page", async (t) => {
  const view = await openChanging(t);
  assert.match(await view.text("#age"), /^Updated just now/);
  await view.wait(3);
  assert.match(await view.text("#age"), /^Updated 3 minutes ago/);
  await store(PATH, MOVED);
  await view.frame.locator("#days").evaluate((days) => days.scrollTo({ top: 111 }));
  await view.press("Refresh");
  assert.match(await view.text("#age"), /^Updated just now/);
  assert.deepEqual(await placesOf(view.entry("Sync")), [[23, 14, 15]]);
  assert.equal(await view.frame.locator("#days").evaluate((days) => Math.round(days.scrollTop)), 111);
});

test("it reads again by itself when it is old, and so do open details", async (t) => {
  const view = await openChanging(t);
  await view.details("Sync");
  await store(PATH, MOVED);
  await view.wait(4);
  assert.equal(await callCount(view), 1);
  await view.wait(2);
  await view.dialog.getByText("New agenda").waitFor();
  assert.deepEqual(await placesOf(view.entry("Sync")), [[23, 14, 15]]);
});

test("out of sight it reads nothing, until it is scrolled back", async (t) => {
  const view = await openChanging(t);
  // This observer comes after the view's own, so the view has been told when it is.
  await view.frame.evaluate(() => {
    new IntersectionObserver((changes) => {
      window.isInSight = changes.at(-1).isIntersecting;
    }).observe(document.body);
  });
  await view.page.evaluate(() => document.body.style.setProperty("padding-top", "3000px"));
  while ((await view.frame.evaluate(() => window.isInSight)) !== false);
  await store(PATH, MOVED);
  await view.wait(60);
  assert.equal(await callCount(view), 0);
  await view.page.evaluate(() => document.body.style.removeProperty("padding-top"));
  await view.frame.locator('.block[data-date="2036-04-23"]').waitFor();
});

test("when a refresh fails, the old days stay and are called old", async (t) => {
  t.after(() => broken.clear());
  const view = await openChanging(t, { host: "faulty" });
  broken.add("all");
  await view.wait(6);
  await view.frame.getByText(/could not be read again. This is the calendar as it was on/).waitFor();
  assert.match(await view.text("#age"), /^Updated 6 minutes ago/);
  assert.equal(await view.frame.locator(".uncertain .entry").count(), 1);
  await view.wait(1);
  assert.equal(await callCount(view), 1, "it does not try again at once");
  broken.clear();
  await view.press("Try again");
  assert.equal(await view.text("#notice"), "");
});

test("where it can call no tools, it says plainly how old it is", async (t) => {
  const view = await openChanging(t, { capabilities: {} });
  assert.deepEqual([await view.text("#notice"), await view.button("Refresh").count()], ["", 0]);
  await view.wait(185);
  assert.match(await view.text("#age"), /^Updated 3 hours ago/);
  const time = (await view.seen()).given.local_now.slice(11, 16);
  assert.match(await view.text("#notice"), new RegExp(`^This is the calendar as it was on .*${time}`));
});
