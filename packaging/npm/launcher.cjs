#!/usr/bin/env node
// Starts the binary, which npm installed as the optional dependency for this system.
const { spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { signals } = require("node:os").constants;

/** @param {string} message @returns {never} */
function fail(message) {
  console.error(`caldav-mcp: ${message}`);
  process.exit(1);
}

/** @returns {string} */
function findBinary() {
  const name = `${JSON.parse(readFileSync(`${__dirname}/package.json`, "utf8")).name}-${process.platform}-${process.arch}`;
  try {
    return require.resolve(`${name}/caldav-mcp${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return fail(
      `${name} is not installed. Install again without --omit=optional. ` +
        "If there is no such package, or on musl, build caldav-mcp from its source.",
    );
  }
}

// Not spawnSync, under which a host's SIGTERM would leave the binary running.
const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM"])) {
  // On Windows any signal kills at once, even during a write. The console gives Ctrl-C to the binary too, so only wait.
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("error", (error) => fail(`The binary did not start: ${error.message}`));
child.on("exit", (code, signal) => process.exit(signal ? 128 + signals[signal] : (code ?? 1)));
