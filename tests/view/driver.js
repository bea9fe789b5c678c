// Opening the view in Chromium. Whatever a test does, the page may throw nothing, load nothing and write nothing.

import assert from "node:assert/strict";
import { chromium } from "playwright-core";
import { fillAccount, startFaultyServer, VARIABLES } from "./account.js";
import { startHost } from "./host/server.js";

// Only a failing test waits this long.
const PATIENCE = Number(process.env.VIEW_PATIENCE ?? 180_000);

const executablePath = "/usr/bin/chromium-headless-shell";
// In a process of its own the frame costs more, and a screenshot can catch it a drawing behind.
const args = ["--disable-site-isolation-trials", "--disable-gpu"];
const [browser, faulty] = await Promise.all([
  chromium.launch({ executablePath, args }),
  startFaultyServer(),
  fillAccount(),
]);

export const { broken } = faulty;
export const hosts = {
  usual: await startHost([], VARIABLES),
  demo: await startHost(["--demo"], { CALDAV_TIMEZONE: "Pacific/Chatham" }),
  hostile: await startHost([], { ...VARIABLES, CALDAV_CALENDARS: "work,strangers" }),
  faulty: await startHost([], { ...VARIABLES, CALDAV_URL: faulty.url }),
  cramped: await startHost([], { ...VARIABLES, CALDAV_MAX_RESULT_CHARS: "6000", CALDAV_DENY_TOOLS: "get_*" }),
};

export async function stopAll() {
  await Promise.all([browser.close(), faulty.stop(), ...Object.values(hosts).map((host) => host.stop())]);
}

/** Holds back the host's calls that `matches` picks, until the function that it returns is called. */
export async function hold(page, matches) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  await page.route("**/call", async (route) => {
    if (matches(route.request().postDataJSON())) await released;
    await route.fallback();
  });
  return release;
}

/** `prepare` runs before the host's page loads. With `waits: false` the view may still be loading. */
export async function open(t, { host = "usual", width = 1200, prepare, waits = true, context, from, ...setup }) {
  // The browser's own zone and language are ones that the view must not use.
  const page = await browser.newPage({ viewport: { width, height: 720 }, timezoneId: "America/Lima", locale: "ja" });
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
  await page.goto(`${hosts[host].url}?setup=${encodeURIComponent(query)}`);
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
    details: async (title) => {
      await view.entry(title).first().click();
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
