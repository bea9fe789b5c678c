// Where entries are drawn, measured in pixels.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ARABIC, HEBREW, LONG_TITLE, WEEKS } from "./account.js";
import { needing } from "./browsers.js";
import { hosts, open } from "./driver.js";
import { assertApart, boxesOf, hiddenTitles, isInSight, placesOf } from "./measure.js";

test("every row of the text is a block at that day and time", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary });
  const result = await hosts.usual.call({ name: "show_calendar", arguments: { from: WEEKS.ordinary } });
  const hours = (time) => time.split("-").map((end) => Number(end.slice(0, 2)) + end.slice(3) / 60);
  const rows = result.structuredContent.days.flatMap(({ date, events }) =>
    events.filter(({ time }) => time !== "all day").map(({ time }) => [Number(date.slice(8)), ...hours(time)]),
  );
  assert.equal(rows.length, 16);
  assert.deepEqual((await placesOf(view.frame.locator(".block"))).sort(), rows.sort());
  assert.deepEqual(await hiddenTitles(view), []);
  assert.deepEqual((await view.seen()).calls, [], "the result that the host gave is enough");
});

test("it opens on the hours that have events", async (t) => {
  const evening = await open(t, { from: WEEKS.evening });
  assert.ok(await isInSight(evening, evening.entry("Opera")));
  const day = await open(t, { from: WEEKS.ordinary });
  for (const block of await day.frame.locator(".block").all()) assert.ok(await isInSight(day, block));
});

test("events out of sight are counted, and the count leads to them", async (t) => {
  const view = await open(t, { from: WEEKS.crowded });
  assert.deepEqual(await view.texts("#earlier, #later"), ["1 earlier", "2 later"]);
  await view.button("2 later").click();
  assert.ok(await isInSight(view, view.entry("Last call")));
});

for (const width of [360, 736]) {
  test(`the counts of what is out of sight cover no part of the days at ${width} px`, async (t) => {
    const view = await open(t, { from: WEEKS.crowded, width });
    await assertApart(view.frame.locator("#days, #earlier:visible, #later:visible"));
  });
}

test("a narrow screen gets a list of days, also after a resize", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary, width: 360 });
  const tuesday = await view.texts(".listed-day:nth-child(2) .title");
  assert.deepEqual(tuesday, ["Mum's birthday", "Stand-up", "Lunch with Zoë", "Customer call"]);
  assert.equal(await view.frame.locator(".listed-day").count(), 7);
  await view.page.setViewportSize({ width: 1200, height: 720 });
  await view.frame.locator(".hours").waitFor();
  assert.ok(await isInSight(view, view.entry("Swimming")));
});

test("a list opens on today, and counts what is above and below", async (t) => {
  const prepare = (page) => page.clock.install({ time: 0 });
  const view = await open(t, { from: WEEKS.ordinary, width: 360, prepare });
  assert.equal(await view.frame.locator("#earlier").isVisible(), false);
  assert.match(await view.text("#later"), /^\d+ later$/);
  await view.page.clock.setFixedTime("2036-02-07T12:00Z");
  await view.page.clock.fastForward(60_000);
  await view.press("Today");
  assert.ok(await isInSight(view, view.entry("Quarterly report")));
  assert.equal(await view.text("#earlier"), "11 earlier");
  await view.button("11 earlier").click();
  assert.ok(await isInSight(view, view.entry("Design review")));
});

test("ten events at once are side by side in a day, and counted in a week", async (t) => {
  const view = await open(t, { from: WEEKS.crowded });
  assert.deepEqual(await hiddenTitles(view), []);
  const drawn = await view.frame.locator(".block", { hasText: "Track" }).count();
  await view.button(new RegExp(`^\\+${10 - drawn} on Tuesday`)).click();
  assert.equal(await view.dialog.getByRole("button", { name: /^Track/ }).count(), 10);
  await view.press("Close");
  await view.press(/^Tuesday,? 12/);
  const tracks = view.frame.locator(".block");
  assert.deepEqual(await placesOf(tracks), Array(10).fill([12, 10, 11.5]));
  await assertApart(tracks);
});

test("five minutes can be read, and cover nothing", async (t) => {
  const view = await open(t, { from: WEEKS.crowded });
  const block = view.entry("Five minutes");
  const [[box], [title]] = [await boxesOf(block), await boxesOf(block.locator(".title"))];
  assert.ok(box.top <= title.top && title.bottom <= box.bottom && title.height >= 12);
  await assertApart(block.or(view.entry("Right after")));
  assert.match(await view.details("Five minutes"), /09:00–09:05/);
});

test("an event over midnight is on both its days", async (t) => {
  const view = await open(t, { from: WEEKS.crowded });
  assert.deepEqual((await placesOf(view.entry("Night train"))).flat(), [15, 22, 24, 16, 0, 6.5]);
  assert.match(await view.details("Night train"), /Fri,? 15 Feb, 22:00–Sat,? 16 Feb, 06:30/);
  const narrow = await open(t, { from: WEEKS.crowded, width: 360 });
  assert.deepEqual(await narrow.entry("Night train").locator(".time").allInnerTexts(), ["From 22:00", "Until 06:30"]);
});

test("several days are one bar, which keeps its true ends beyond the week", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary });
  const [[bar], days] = [await boxesOf(view.entry("Trade fair")), await boxesOf(view.frame.locator(".column"))];
  const covered = days.map((day) => day.left < bar.right && bar.left < day.right);
  assert.deepEqual(covered, [false, false, true, true, true, false, false]);
  assert.match(await view.entry("House guests").getAttribute("class"), /goes-on/);
  assert.match(await view.details("House guests"), /Sat,? 9 Feb–Tue,? 12 Feb/);
});

test("a timed bar over several days has both its ends", async (t) => {
  const view = await open(t, { from: WEEKS.crowded });
  assert.deepEqual(await view.entry("Conference").locator(".time").allInnerTexts(), ["14:00", "until 12:00"]);
});

test("a month has an overnight event on both its days, and its counts agree with a day's list", async (t) => {
  const view = await open(t, { args: { from: "2036-01-01", to: "2036-02-01" } });
  assert.deepEqual(await view.entry("Flight").locator(".time").allInnerTexts(), ["21:30", "until 16:45"]);
  const drawn = await view.frame.locator('.entry[data-date="2036-01-13"]').count();
  await view.button(new RegExp(`^\\+${9 - drawn} more on Sunday,? 13`)).click();
  assert.equal(await view.dialog.locator(".entry").count(), 9);
});

test("a phone's month opens on today", async (t) => {
  const prepare = (page) => page.clock.install({ time: 0 });
  const view = await open(t, { args: { from: "2036-02-01", to: "2036-03-01" }, width: 360, prepare });
  await view.page.clock.setFixedTime("2036-02-14T12:00Z");
  await view.wait(1);
  await view.loaded();
  await view.press("Today");
  assert.ok(await isInSight(view, view.entry(HEBREW)));
});

test("tasks that were due before the current week are counted, and listed on request", async (t) => {
  const view = await open(t, { host: "demo", from: "today" });
  await view.press("1 overdue");
  await view.dialog.getByRole("button", { name: /^Submit travel expenses/ }).click();
  await view.frame.getByText("Loading details").waitFor({ state: "detached" });
  assert.match(await view.dialog.innerText(), /Overdue/);
  const month = await open(t, { host: "demo" });
  await month.press("Month");
  assert.equal(await month.text("#overdue"), "1 overdue", "also if it is due within the period");
  const later = await open(t, { from: WEEKS.crowded });
  assert.equal(await later.button(/overdue$/).count(), 0);
});

for (const [width, hasTouch] of [
  [360, false],
  [736, true],
]) {
  test(`every control takes a finger at ${width} px`, needing({ hasTouch }), async (t) => {
    const view = await open(t, { host: "several", from: WEEKS.overlapping, width, hasTouch });
    const assertLarge = async () => {
      const boxes = await boxesOf(view.frame.locator("button:visible, summary"));
      assert.ok(boxes.length > 10);
      assert.deepEqual(
        boxes.filter((box) => Math.min(box.width, box.height) < 44),
        [],
      );
    };
    await assertLarge();
    await view.press("Month");
    await view.details("All hands");
    await assertLarge();
  });
}

test("a clock change is marked, and events keep their wall-clock times", async (t) => {
  const spring = await open(t, { from: WEEKS.spring });
  const places = await placesOf(spring.frame.locator(".block, .changed"));
  assert.deepEqual(places.flat(), [30, 2, 3, 30, 1, 4, 30, 10, 11]);
  assert.match(await spring.text("#clock-changes"), /30 Mar: Clocks go forward from 02:00 to 03:00/);
  assert.match(await spring.text(".date:has(.clock-change)"), /30 March/);
  await spring.page.setViewportSize({ width: 360, height: 720 });
  assert.match(await spring.text(".listed-day:last-child"), /Brunch.*Clocks go forward/);
  await spring.press("Work");
  await spring.press("Month");
  assert.match(await spring.text(".listed-day:last-child"), /30 March.*Clocks go forward/);
  const autumn = await open(t, { from: WEEKS.autumn });
  assert.equal(await autumn.text(".changed"), "Repeated");
  assert.match(await autumn.details("Twice"), /02:30–02:15/);
});

for (const width of [360, 1200]) {
  test(`a long title is cut short, and right-to-left text reads from the right, at ${width} px`, async (t) => {
    const view = await open(t, { from: WEEKS.crowded, width });
    const long = view.entry(LONG_TITLE);
    const [[box], [title], [time]] = await Promise.all(
      [long, long.locator(".title"), long.locator(".time").first()].map(boxesOf),
    );
    assert.ok(title.right <= box.right && time.right <= box.right && time.bottom <= box.bottom);
    const direction = (locator) => locator.evaluate((node) => getComputedStyle(node).direction);
    for (const text of [HEBREW, ARABIC]) {
      assert.equal(await direction(view.entry(text).locator(".title")), "rtl");
      assert.equal(await direction(view.entry(text).locator(".time").first()), "ltr");
    }
    assert.ok((await view.details(LONG_TITLE)).startsWith(LONG_TITLE));
  });
}

test("standings differ by shape and in words, and calendars by colour", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary });
  const standings = {
    "Customer call": ["tentative", /Tentative/],
    "Budget planning": ["unanswered", /Not answered/],
    "Vendor pitch": ["declined", /Declined/],
    Retrospective: ["cancelled", /Cancelled/],
    "Send the figures": ["task|overdue", /task, Due Fri,? 8 Feb, 17:00/],
  };
  for (const [title, [sign, words]] of Object.entries(standings)) {
    assert.match(await view.entry(title).locator("use").getAttribute("href"), new RegExp(sign));
    assert.match(await view.entry(title).ariaSnapshot(), words);
  }
  const colour = (title) => view.entry(title).evaluate((node) => node.style.getPropertyValue("--given"));
  assert.deepEqual([await colour("Interview"), await colour("Dentist")], ["#3366CC", "#33AA55"]);
});

test("the line at now follows the calendar's zone, and moves on to the next day", async (t) => {
  const prepare = (page) => page.clock.install({ time: 0 });
  const view = await open(t, { host: "demo", args: { timezone: "Asia/Tokyo" }, prepare });
  const moveTo = async (time) => {
    await view.page.clock.setFixedTime(time);
    await view.wait(1);
    await view.loaded();
  };
  await moveTo("2236-02-09T09:30Z");
  await view.press("Today");
  assert.deepEqual(await placesOf(view.frame.locator(".now")), [[9, 18.5, 18.5]]);
  await moveTo("2236-02-09T16:00Z");
  assert.deepEqual(await placesOf(view.frame.locator(".now")), [[10, 1, 1]]);
  assert.match(await view.text("[aria-current=date]"), /10 February/);
});
