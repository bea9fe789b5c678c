// The view as a guest: it takes the host's theme and size, and listens to no one else.

import assert from "node:assert/strict";
import { test } from "node:test";
import { WEEKS } from "./account.js";
import { hosts, open } from "./driver.js";
import { pageFromSource } from "./host/server.js";

test("the demo's page from source is the binary's, and is small", () => {
  assert.ok(pageFromSource() === hosts.demo.resource);
  assert.ok(Buffer.byteLength(hosts.demo.resource) < 130_000);
});

test("it takes the host's colours in both themes, and its height", async (t) => {
  const styles = { variables: { "--color-background-primary": "light-dark(rgb(250, 249, 245), rgb(48, 48, 46))" } };
  const context = { styles, theme: "dark", containerDimensions: { maxHeight: 500 } };
  const view = await open(t, { from: WEEKS.ordinary, context });
  const paper = () => view.frame.evaluate(() => getComputedStyle(document.body).backgroundColor);
  assert.deepEqual([await paper(), await view.frame.evaluate(() => innerHeight)], ["rgb(48, 48, 46)", 500]);
  await view.page.evaluate(() =>
    window.bridge.sendHostContextChange({ theme: "light", containerDimensions: { height: 600 } }),
  );
  await view.frame.waitForFunction(() => innerHeight === 600);
  assert.equal(await paper(), "rgb(250, 249, 245)");
  assert.deepEqual(await view.page.evaluate(() => window.bridge.teardownResource({})), {});
});

test("a host that passes on no calls gets the week without the buttons that need them", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary, capabilities: {} });
  assert.equal(await view.entry("Stand-up").count(), 5);
  assert.equal(await view.button(/^(Next week|Today|Month)$/).count(), 0);
});

for (const strips of [["structuredContent"], ["structuredContent", "content"]]) {
  test(`the week opens though the host strips ${strips.join(" and ")} from the first result`, async (t) => {
    const view = await open(t, { from: WEEKS.ordinary, strips });
    assert.deepEqual([await view.entry("Stand-up").count(), await view.text("#notice")], [5, ""]);
    assert.equal((await view.seen()).calls.length, strips.length - 1, "it asks again only if it has no text either");
  });
}

test("a message from another window is ignored", async (t) => {
  const view = await open(t, { from: WEEKS.ordinary });
  await view.frame.evaluate(async () => {
    window.postMessage({ jsonrpc: "2.0", method: "ui/notifications/tool-cancelled" }, "*");
    await new Promise((resolve) => addEventListener("message", resolve));
  });
  assert.equal(await view.text("#notice"), "");
});
