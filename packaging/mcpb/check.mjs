// Starts an unpacked bundle as a host would: node check.mjs DIRECTORY
//
// A host passes a setting that was left blank as "", and one that has no default as its own placeholder. So each
// optional setting needs a default, and CALDAV_CALENDARS, which refuses to be blank, cannot be one. A
// placeholder inside a default is not filled in, so the folders start with "~", which the binary expands.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { getMcpConfigForManifest } from "@anthropic-ai/mcpb";

const extensionPath = process.argv[2];
const manifest = JSON.parse(readFileSync(`${extensionPath}/manifest.json`, "utf8"));
assert.equal(manifest.user_config.password.sensitive, true);
assert.equal(manifest.user_config.feeds.sensitive, true);

// No tool is called, so nothing connects to this address.
const required = { url: "https://dav.example.test/", username: "ada", password: "secret" };
const blanks = Object.fromEntries(Object.keys(manifest.user_config).map((name) => [name, ""]));
const clientInfo = { name: "bundle-check", version: "1" };
const input = [
  { id: 1, method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
  { method: "notifications/initialized" },
  { id: 2, method: "tools/list" },
]
  .map((message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`)
  .join("");

const startWith = (userConfig) => getMcpConfigForManifest({ manifest, extensionPath, userConfig, systemDirs: {}, pathSeparator: "/" });

async function toolsWith(userConfig) {
  const { command, args, env } = await startWith(userConfig);
  assert.doesNotMatch(JSON.stringify(env), /\$\{/);
  const output = execFileSync(command, args, { env: { ...env, HOME: extensionPath }, input, encoding: "utf8", timeout: 30_000 });
  const [greeting, listing] = output.trim().split("\n").map((line) => JSON.parse(line).result);
  assert.equal(greeting.serverInfo.version, manifest.version, "manifest.json and Cargo.toml differ in version");
  return listing.tools.map((tool) => tool.name);
}

// The host reads $$ and $& in a setting as patterns of a replacement. The password's description says what to do.
const { env } = await startWith({ ...required, password: "pa$$$$wo$$&rd" });
assert.equal(env.CALDAV_PASSWORD, "pa$$wo$&rd");

const feeds = "work=https://feeds.example.test/a.ics?key=1&b=2 school=webcal://feeds.example.test/b";
assert.equal((await startWith({ ...required, feeds })).env.CALDAV_FEEDS, feeds);

// Claude Desktop on macOS unpacks it so.
chmodSync(`${extensionPath}/${manifest.server.entry_point}`, 0o600);
const byDefault = await toolsWith(required);
for (const tool of ["create_event", "apply_changes", "show_calendar", "undo_change"]) assert.ok(byDefault.includes(tool), tool);
assert.ok((await toolsWith({ ...blanks, ...required })).includes("create_event"));
assert.ok(!(await toolsWith({ ...required, read_only: true })).includes("create_event"));
assert.ok((await toolsWith({ ...required, feeds })).includes("list_events"));
