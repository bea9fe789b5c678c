// Does the main job through an installed package, on the server in CALDAV_URL: node check.mjs COMMAND...
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [command, ...options] = process.argv.slice(2);
const env = { ...process.env, CALDAV_TIMEZONE: "Europe/Berlin" };
const call = (tool, input) => JSON.parse(execFileSync(command, [...options, "call", tool, JSON.stringify(input)], { env }));

const summary = randomUUID();
call("create_event", { calendar_id: "work", summary, start: "2031-07-01T09:00" });
const { events } = call("list_events", { from: "2031-07-01", to: "2031-07-02" });
assert.deepEqual(
  events.filter((event) => event.summary === summary).map((event) => event.start.value),
  ["2031-07-01T09:00:00+02:00"],
);
assert.equal(spawnSync(command, [...options, "--no-such-flag"]).status, 2);

// A pipe of its own, since Node.js closes a child's input when the child ends, which would end the binary too.
const feeder = spawn("cat", { stdio: ["pipe", "pipe", "inherit"] });
const server = spawn(command, options, { env, stdio: [feeder.stdout, "pipe", "inherit"] });
const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "package-check", version: "1" } };
feeder.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
const signal = AbortSignal.timeout(60_000);
const [greeting] = await once(createInterface(server.stdout), "line", { signal });
const entry = JSON.parse(readFileSync(new URL("server.json", import.meta.url), "utf8"));
for (const { version } of [entry, ...entry.packages]) {
  assert.equal(version, JSON.parse(greeting).result.serverInfo.version, "server.json and Cargo.toml differ in version");
}
assert.ok(entry.description.length <= 100);

// The output closes only once the binary itself has ended.
server.kill("SIGTERM");
assert.deepEqual(await once(server, "close", { signal }), [0, null]);
feeder.kill();
