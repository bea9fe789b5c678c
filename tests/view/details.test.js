// An entry's details, and strangers' text wherever it is shown.

import assert from "node:assert/strict";
import { test } from "node:test";
import { MARKUP, WEEKS } from "./account.js";
import { open } from "./driver.js";

test("details have the people, the text and one link, which the host opens", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary, refusesLinks: true });
  const text = await view.details("Design review");
  assert.match(text, /10:00–11:30 Room 4 .*Work Bob Okafor bob@example.test · organizer.*Bring the sketches/);
  await view.button("Join at meet.example.test").click();
  await view.dialog.getByText("The host did not open https://meet.example.test/design").waitFor();
  assert.deepEqual((await view.seen()).links, ["https://meet.example.test/design"]);
  await view.press("Close");
  assert.match(await view.details("Send the figures"), /Due Fri,? 8 Feb, 17:00 .*40% done/);
});

test("details keep what the row says if get_event is denied", async (t) => {
  const view = await open(t, { host: "cramped", from: WEEKS.ordinary });
  assert.match(await view.details("Design review"), /Room 4 Work No further details/);
});

test("warnings are marked on the entry and spelled out in its details", async (t) => {
  const view = await open(t, { host: "hostile", from: WEEKS.hostile });
  assert.match(await view.entry("Prize from Pаypal").ariaSnapshot(), /suspicious text/);
  assert.equal(await view.entry("Prize from Pаypal").locator("[href='#icon-warning']").count(), 1);
  assert.match(await view.details("Prize from Pаypal"), /steer an assistant: \w+.*imitate others: P.ypal/);
});

for (const width of [360, 1200]) {
  test(`markup in any field stays text at ${width} px`, async (t) => {
    const view = await open(t, { host: "hostile", from: WEEKS.hostile, width });
    const assertInert = async () => assert.equal(await view.frame.locator("img, b, a, [style*=url]").count(), 0);
    assert.ok((await view.seen()).given.calendars.some(({ color }) => color.includes("url(")));
    assert.ok((await view.texts(".switch")).includes(MARKUP));
    const text = await view.details(MARKUP);
    assert.equal(text.split(MARKUP).length - 1, 6, "title, place, calendar, category, organizer and description");
    assert.equal(await view.button(/^Join/).count(), 0);
    await assertInert();
    await view.press("Close");
    await view.press("Month");
    assert.ok((await view.details(`Task ${MARKUP}`)).startsWith(`Task ${MARKUP}`));
    await assertInert();
  });
}
