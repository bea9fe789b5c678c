// Every state, narrow and wide, light and dark: it passes axe-core, and nothing sticks out sideways.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { FULL_MONTH, MARKUP, WEEKS } from "./account.js";
import { needing } from "./browsers.js";
import { broken, hold, open } from "./driver.js";

const AXE = readFileSync("node_modules/axe-core/axe.min.js", "utf8");
const PAPERS = { light: "rgb(255, 255, 255)", dark: "rgb(28, 29, 32)" };

const STATES = {
  week: { from: WEEKS.ordinary },
  day: { args: { from: "2036-02-12", to: "2036-02-12" } },
  month: { args: { from: "2036-02-01", to: "2036-03-01" } },
  "full-month": { args: { from: FULL_MONTH.from, to: FULL_MONTH.to } },
  crowded: { from: WEEKS.crowded, context: { locale: "en-US" }, widths: [360, 736, 1200] },
  overlapping: { host: "several", from: WEEKS.overlapping, widths: [360, 736, 1200] },
  mirrored: { host: "several", from: WEEKS.overlapping, context: { locale: "ar-EG" }, widths: [360, 736] },
  touch: { host: "several", from: WEEKS.overlapping, hasTouch: true, widths: [736] },
  stale: {
    from: WEEKS.ordinary,
    capabilities: {},
    prepare: (page) => page.clock.install(),
    act: (view) => view.wait(180),
    widths: [736],
  },
  guests: { from: WEEKS.details, act: (view) => view.details("All hands") },
  overdue: { host: "demo", from: "today", act: (view) => view.press("1 overdue"), widths: [736] },
  night: {
    args: { from: "2036-02-13", to: "2036-02-18" },
    act: (view) => view.entry("Night train").first().scrollIntoViewIfNeeded(),
  },
  empty: { from: WEEKS.empty },
  "clock-change": { args: { from: "2036-03-28", to: "2036-03-31" } },
  "clock-back": { from: WEEKS.autumn },
  today: { host: "demo" },
  details: { from: WEEKS.ordinary, act: (view) => view.details("Design review") },
  "day-list": {
    args: { from: "2036-02-01", to: "2036-03-01" },
    act: (view) => view.button(/more on Tuesday,? 12|^Tuesday,? 12.*entries/).click(),
  },
  markup: { host: "hostile", from: WEEKS.hostile, act: (view) => view.details(MARKUP) },
  warnings: { host: "hostile", from: WEEKS.hostile, act: (view) => view.details("Prize from Pаypal") },
  loading: {
    from: WEEKS.empty,
    prepare: (page) => hold(page, (call) => call.arguments.limit),
    act: (view) => view.button("Next week").click(),
  },
  waiting: { waits: false, prepare: (page) => hold(page, () => true) },
  incomplete: { host: "faulty", from: WEEKS.ordinary, prepare: () => broken.add("work") },
  error: { args: { from: "2036-01-01", to: "2036-12-01" } },
};

for (const [name, { act, widths = [360, 1200], ...setup }] of Object.entries(STATES)) {
  for (const width of widths) {
    test(`${name} at ${width} px is accessible in both themes`, needing(setup), async (t) => {
      t.after(() => broken.clear());
      const view = await open(t, { ...setup, width });
      await act?.(view);
      await view.page.mouse.move(0, 0);
      await view.frame.evaluate(AXE);
      for (const [theme, paper] of Object.entries(PAPERS)) {
        await view.page.evaluate((theme) => window.bridge.sendHostContextChange({ theme }), theme);
        await view.frame.waitForFunction((paper) => getComputedStyle(document.body).backgroundColor === paper, paper);
        const folder = process.env.VIEW_SCREENSHOTS;
        if (folder) await view.page.screenshot({ path: `${folder}/${name}-${width}-${theme}.png` });
        const { violations } = await view.frame.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
        const faults = violations.flatMap(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
        assert.deepEqual(faults, [], theme);
      }
      const tooWide = await view.frame
        .locator("body, #days, .sheet")
        .evaluateAll((nodes) =>
          nodes.filter((node) => node.scrollWidth > node.clientWidth).map((node) => node.tagName),
        );
      assert.deepEqual(tooWide, []);
    });
  }
}
