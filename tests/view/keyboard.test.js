// The days are one tab stop, within which the arrow keys move.

import assert from "node:assert/strict";
import { test } from "node:test";
import { FULL_MONTH, WEEKS } from "./account.js";
import { open } from "./driver.js";
import { isInSight } from "./measure.js";

const hasFocus = (locator) => locator.evaluate((node) => node === document.activeElement);

/** Presses the keys, and gives the title or else the date of what has the focus after each. */
async function walk(view, ...keys) {
  const visited = [];
  for (const key of keys) {
    await view.page.keyboard.press(key);
    const name = () =>
      document.activeElement.querySelector(".title")?.textContent ?? document.activeElement.dataset.date;
    visited.push(await view.frame.evaluate(name));
  }
  return visited;
}

for (const width of [360, 1200]) {
  test(`everything works by keyboard at ${width} px`, async (t) => {
    const view = await open(t, { from: WEEKS.crowded, width });
    const { keyboard } = view.page;
    const tabTo = async (locator) => {
      for (let presses = 0; !(await hasFocus(locator)); presses++) {
        assert.ok(presses < 4, `Tab does not reach ${locator}`);
        await keyboard.press("Tab");
      }
      assert.equal(await locator.evaluate((node) => getComputedStyle(node).outlineStyle), "solid");
    };
    await view.button("Previous week").focus();
    await keyboard.press("Enter");
    await view.entry("Design review").waitFor();
    for (const name of ["Today", "Next week", "Day", "Week", "Month"]) await tabTo(view.button(name));
    assert.deepEqual(await walk(view, "Tab", "ArrowDown", "ArrowDown"), ["2036-02-04", "Stand-up", "Design review"]);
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

  test(`a full month is one tab stop at ${width} px, and down leads on through it`, async (t) => {
    const view = await open(t, { args: { from: FULL_MONTH.from, to: FULL_MONTH.to }, width });
    const stops = (nodes) => nodes.filter((node) => node.tabIndex >= 0).length;
    assert.equal(await view.frame.locator("#days, #days *").evaluateAll(stops), 1);
    await view.button("Month").focus();
    assert.deepEqual(await walk(view, "Tab", "ArrowRight", "ArrowDown"), ["2036-05-26", "2036-05-27", "2036-06-03"]);
  });
}

test("sideways leads to the nearest time of the next day, and Tab returns to where it was", async (t) => {
  const view = await open(t, { from: WEEKS.overlapping, width: 736 });
  await view.entry("Lunch with Priya").focus();
  const visited = await walk(view, "ArrowRight", "ArrowRight", "ArrowUp", "ArrowLeft", "Home", "End");
  const expected = ["Security training", "Roadmap workshop", "Call Dev", "Interview: Anna", "2036-04-07", "2036-04-13"];
  assert.deepEqual(visited, expected);
  await view.entry("Release party").focus();
  assert.deepEqual(await walk(view, "ArrowDown"), ["Night shift"]);
  assert.ok(await isInSight(view, view.entry("Night shift").first().locator(".title")));
  assert.equal((await walk(view, "Shift+Tab", "Tab"))[1], "Night shift");
});
