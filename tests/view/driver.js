// Opening the view in a browser. Whatever a test does, the page may throw nothing, load nothing and write nothing.

import assert from "node:assert/strict";
import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { fillAccount, settingsOfSeveral, startFaultyServer, VARIABLES } from "./account.js";
import { launchBrowser } from "./browsers.js";
import { startHost } from "./host/server.js";

// Only a failing test waits this long.
const PATIENCE = Number(process.env.VIEW_PATIENCE ?? 180_000);

const [browser, faulty] = await Promise.all([launchBrowser(), startFaultyServer(), fillAccount()]);
const settingsFile = settingsOfSeveral(faulty.url);

export const { broken } = faulty;
export const hosts = {
  usual: await startHost([], VARIABLES),
  demo: await startHost(["--demo"], { CALDAV_TIMEZONE: "Pacific/Chatham" }),
  hostile: await startHost([], { ...VARIABLES, CALDAV_CALENDARS: "work,strangers" }),
  faulty: await startHost([], { ...VARIABLES, CALDAV_URL: faulty.url }),
  cramped: await startHost([], { ...VARIABLES, CALDAV_MAX_RESULT_CHARS: "6000", CALDAV_DENY_TOOLS: "get_*" }),
  several: await startSeveral(),
};

/** A new process on two accounts and a feed, which knows nothing of their calendars yet. */
export function startSeveral() {
  return startHost([], { CALDAV_CONFIG: settingsFile });
}

export async function stopAll() {
  await Promise.all([browser.close(), faulty.stop(), ...Object.values(hosts).map((host) => host.stop())]);
  rmSync(dirname(settingsFile), { recursive: true });
}

/** Holds back the host's calls that `matches` picks, until the function that it returns is called. */
export async function hold(page, matches) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/call", async (route) => {
    if (matches(JSON.parse(decodeURIComponent(route.request().headers()["x-call"])))) await released;
    await route.fallback();
  });
  return release;
}

/** `host` is one of `hosts`, or its name. `prepare` runs before the host's page loads. With `waits: false` the view may still be loading. */
export async function open(
  t,
  { host = "usual", width = 1200, prepare, hasTouch, waits = true, context, from, ...setup },
) {
  // The browser's own zone and language are ones that the view must not use.
  const page = await browser.newPage({
    viewport: { width, height: 720 },
    timezoneId: "America/Lima",
    locale: "ja",
    hasTouch,
  });
  page.setDefaultTimeout(PATIENCE);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("request", (request) => request.frame().parentFrame() && faults.push(request.url()));
  const seen = () => page.evaluate(() => window.seen);
  t.after(async () => {
    const names = (await seen()).calls.map(({ name }) => name);
    await page.close();
    assert.deepEqual([...faults, ...names.filter((name) => !/^(show_calendar|get_event|get_task)$/.test(name))], []);
  });
  await prepare?.(page);
  const query = JSON.stringify({ args: { from }, context: { locale: "en-GB", ...context }, ...setup });
  await page.goto(`${(hosts[host] ?? host).url}?setup=${encodeURIComponent(query)}`);
  await page.waitForFunction(() => document.querySelector("iframe").style.height);
  const [frame] = page.mainFrame().childFrames();
  await frame.waitForFunction(() => innerHeight === document.body.offsetHeight);
  const button = (name) => frame.getByRole("button", { name, exact: typeof name === "string" });
  const view = {
    page,
    frame,
    seen,
    button,
    entry: (title) => frame.locator("#days .entry").filter({ has: frame.getByText(title, { exact: true }) }),
    dialog: frame.getByRole("dialog").last(),
    text: async (selector) => plain(await frame.locator(selector).innerText()),
    texts: async (selector) => (await frame.locator(selector).allInnerTexts()).map(plain),
    loaded: () => frame.locator("#days[aria-busy=false]").waitFor({ state: "attached" }),
    press: async (name) => {
      await button(name).click();
      await view.loaded();
    },
    /** Lets time pass in a page whose clock `prepare` has installed. */
    wait: (minutes) => page.clock.fastForward(minutes * 60_000),
    details: async (title) => {
      // The middle of a block may lie behind another, but its title never does.
      await view.entry(title).first().locator(".title").click();
      await frame.getByText("Loading details").waitFor({ state: "detached" });
      return plain(await view.dialog.innerText());
    },
  };
  if (waits) await view.loaded();
  return view;
}

/** Intl's choice of spaces, also around a dash, differs between versions. */
export function plain(text) {
  return text.replace(/\s+/g, " ").replace(/ ?– ?/g, "–").trim();
}
