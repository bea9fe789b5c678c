// Serves the demo's view until it is interrupted.

import { spawn } from "node:child_process";
import { startHost } from "./server.js";

const { url } = await startHost(["--demo"], { CALDAV_TIMEZONE: Intl.DateTimeFormat().resolvedOptions().timeZone });
console.log(`The view is at ${url}\nCtrl-C stops it.`);
const opener = process.env.BROWSER ?? (process.platform === "darwin" ? "open" : "xdg-open");
spawn(opener, [url], { stdio: "ignore" }).on("error", () => console.log("Open that address in your browser."));
