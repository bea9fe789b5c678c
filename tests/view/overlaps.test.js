// Events that overlap, at the width of a chat and wider.

import assert from "node:assert/strict";
import { test } from "node:test";
import { OVERLAPPING, WEEKS } from "./account.js";
import { open } from "./driver.js";
import { assertApart, boxesOf, hiddenTitles, isInSight, placesOf, seenTitles } from "./measure.js";

const hourOf = (time) => Number(time.slice(0, 2)) + time.slice(2) / 60;

for (const [width, letters] of [
  [736, 8],
  [900, 8],
  [1200, 8],
]) {
  test(`with up to three at once, each is at its time and shows ${letters} letters at ${width} px`, async (t) => {
    const view = await open(t, { from: WEEKS.overlapping, width });
    assert.equal(await view.frame.locator(".more").count(), 0);
    assert.deepEqual(await hiddenTitles(view, letters), []);
    for (const [title, day, start, end] of OVERLAPPING.filter((event) => event.length === 4)) {
      assert.deepEqual(await placesOf(view.entry(title)), [[Number(day.slice(2)), hourOf(start), hourOf(end)]], title);
    }
  });
}

for (const [locale, afternoon] of [
  ["en-GB", "13:15–14:45"],
  ["en-US", "1:15–2:45"],
]) {
  test(`each card of a cascade shows its start and its end in ${locale}`, async (t) => {
    const view = await open(t, { from: WEEKS.overlapping, width: 736, context: { locale } });
    const timeOf = (title) => view.entry(title).locator(".time").innerText();
    const times = await Promise.all(["Design review", "Sprint planning", "Vendor demo"].map(timeOf));
    assert.deepEqual(times, ["10:00–11:00", "10:00–11:00", afternoon]);
    const seen = await seenTitles(view, ".stacked .time");
    assert.ok(seen.length > 15);
    assert.deepEqual(
      seen.filter(([whole, part]) => whole !== part),
      [],
    );
  });
}

test("three at once stand side by side at 1200 px", async (t) => {
  const view = await open(t, { from: WEEKS.overlapping });
  await assertApart(view.frame.locator(".block", { hasText: /^(Interview|Budget check)/ }));
});

test("a long block lies behind the meetings within it", async (t) => {
  const view = await open(t, { from: WEEKS.overlapping, width: 736 });
  const [[focus], [lunch]] = await Promise.all(["Focus time", "Lunch with Priya"].map(view.entry).map(boxesOf));
  assert.ok(focus.left < lunch.left && lunch.width > 0.85 * focus.width);
  assert.match(await view.details("Lunch with Priya"), /12:00–13:00/);
});

test("short meetings back to back stand one below the other", async (t) => {
  const view = await open(t, { from: WEEKS.overlapping, width: 736 });
  const calls = view.frame.locator(".block", { hasText: /^Call / });
  await assertApart(calls);
  const boxes = await boxesOf(calls);
  assert.deepEqual(
    boxes.map(({ left, width }) => [left, width]),
    Array(4).fill([boxes[0].left, boxes[0].width]),
  );
});

test("a block that began the night before keeps its title in sight", async (t) => {
  const view = await open(t, { from: WEEKS.overlapping, width: 736 });
  const morning = view.entry("Night shift").last();
  assert.equal(await isInSight(view, morning), false);
  assert.ok(await isInSight(view, morning.locator(".title")));
});
