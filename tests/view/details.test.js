// An entry's details, and strangers' text wherever it is shown.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { MARKUP, WEEKS } from "./account.js";
import { hosts, open } from "./driver.js";
import { boxesOf } from "./measure.js";

test("details have the people, the text and one link, which the host opens", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary, refusesLinks: true });
  const text = await view.details("Design review");
  assert.match(text, /10:00–11:30 Room 4 .*Work .*Bring the sketches. Bob Okafor bob@example.test · organizer/);
  await view.button("Join at meet.example.test").click();
  await view.dialog.getByText("The host did not open https://meet.example.test/design").waitFor();
  assert.deepEqual((await view.seen()).links, ["https://meet.example.test/design"]);
  await view.press("Close");
  assert.match(await view.details("Send the figures"), /Due Fri,? 8 Feb, 17:00 .*40% done/);
});

test("HTML is shown as its text, ahead of a folded list of people that has the organiser once", async (t) => {
  const view = await open(t, { from: WEEKS.details, width: 360 });
  const text = await view.details("All hands");
  assert.equal(
    await view.frame.locator(".description").innerText(),
    "Bring questions & ideas.\n• Results\n• Plans\nSlides (https://example.test/slides)\nAsk <ada@example.test>",
  );
  assert.equal(await view.frame.locator(".description *").count(), 0);
  assert.match(text, /Ask .* Bob Okafor bob@example.test · organizer · accepted 60 guests 40 accepted · 20 declined$/);
  await view.dialog.getByText("60 guests").click();
  assert.equal(await view.dialog.getByText("Bob Okafor").count(), 1);
  const before = await boxesOf(view.button("Close"));
  await view.dialog.getByText("Guest 59").scrollIntoViewIfNeeded();
  assert.ok(await view.frame.locator(".sheet").evaluate((sheet) => sheet.scrollTop > 1000));
  assert.deepEqual(await boxesOf(view.button("Close")), before);
});

test("HTML becomes its text and loads nothing, and other text stays as it is", async (t) => {
  const view = await open(t, { from: WEEKS.empty });
  const source = readFileSync("../../src/machine/tools/calendar_app/page/markup.js", "utf8");
  for (const [description, text = description] of [
    ["Ask <ada@example.test> if a <b and 1 &lt; 2, see <https://example.test>"],
    ["Use <br> for breaks, <b> for bold.\n  indented"],
    ["One<br>Two<BR/><br><br><br>Three", "One\nTwo\n\nThree"],
    [
      '<a href="https://example.test/?a=1&amp;b=2">https://example.test/?a=1&amp;b=2</a>',
      "https://example.test/?a=1&b=2",
    ],
    ['< style>p {}</style><p>Caf&eacute; &#8364;5 &#x41;< img src="x"></p>&lt;b&gt;', "Café €5 A\n<b>"],
    ["<b>a&#x202e;b&#1;&constructor;</b> < c", "ab&constructor; < c"],
    ["At <s>10:00 </s>11:00, <del>A</del> <ins>B</ins>", "At [struck out: 10:00] 11:00, [struck out: A] B"],
    ['<strike>A</strike> < span style="text-decoration: line-through">B</span>', "[struck out: A] [struck out: B]"],
    ["<p>First<p>M&aring;ndag", "First\nMåndag"],
    ["<html><title>T</title>< style><!-- p{} --></style><!--[if mso]>x<! [endif]-->a<section>b</section>", "a\nb"],
    ['<ol start="3"><li>x<ul><li>y</ul><li><p>z</ol>', "3. x\n• y\n4. z"],
    ['<img name="querySelector" src="x"><form><input name="childNodes">a</form><script>b</script>', "a"],
  ]) {
    assert.equal(await view.frame.evaluate(`{${source}; readableText(${JSON.stringify(description)})}`), text);
  }
});

test("a meeting link in the URL, the description or the location is the one that the model gets", async (t) => {
  const view = await open(t, { from: WEEKS.details });
  const links = {
    "On Zoom": "https://us02web.zoom.us/j/5550001",
    "On Talk": "https://cloud.example.test/call/k7wq3xzp",
    "On our server": "https://video.example.test/standup",
  };
  const rows = (await view.seen()).given.days.flatMap(({ events }) => events);
  for (const [title, link] of Object.entries(links)) {
    await view.details(title);
    await view.press(`Join at ${new URL(link).host}`);
    await view.press("Close");
    const id = rows.find(({ summary }) => summary === title).ref;
    const { structuredContent } = await hosts.usual.call({ name: "get_event", arguments: { id } });
    assert.equal(structuredContent.event.join_url, link);
  }
  assert.deepEqual((await view.seen()).links, Object.values(links));
});

test("details are on the view's clock, and name the years of a span into another", async (t) => {
  const view = await open(t, { from: WEEKS.details });
  assert.match(await view.details("Call with Tokyo"), /Friday,? 18 April, 10:00–00:00/);
  assert.deepEqual(
    (await view.seen()).calls.map(({ name }) => name),
    ["get_event"],
    "they agree with the row",
  );
  const newYear = await open(t, { from: WEEKS.newYear });
  assert.match(await newYear.details("Winter break"), /30 Dec 2036–Fri,? 2 Jan 2037/);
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
    assert.ok((await view.seen()).given.calendars.every(({ color }) => /^#[\da-f]{6}$/i.test(color)));
    assert.ok((await view.texts(".switch")).includes(MARKUP));
    const text = await view.details(MARKUP);
    assert.equal(text.split(MARKUP).length - 1, 5, "title, place, calendar, category and organizer");
    assert.equal(await view.text(".description"), "bold");
    assert.equal(await view.button(/^Join/).count(), 0);
    await assertInert();
    await view.press("Close");
    await view.press("Month");
    assert.ok((await view.details(`Task ${MARKUP}`)).startsWith(`Task ${MARKUP}`));
    await assertInert();
  });
}
