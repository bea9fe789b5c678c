// Starting Debian's browser that VIEW_BROWSER names, with nothing of its own going to the network.

import { chromium, firefox } from "playwright-core";

const CHROMIUM_ARGUMENTS = [
  // In a process of its own the frame costs more, and a screenshot can catch it a drawing behind.
  "--disable-site-isolation-trials",
  "--disable-gpu",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-domain-reliability",
  "--disable-breakpad",
  "--no-pings",
];

const FIREFOX_PREFERENCES = {
  "app.normandy.enabled": false,
  "app.update.disabledForTesting": true,
  "browser.region.network.url": "",
  "browser.safebrowsing.downloads.enabled": false,
  "browser.safebrowsing.malware.enabled": false,
  "browser.safebrowsing.phishing.enabled": false,
  "browser.safebrowsing.update.enabled": false,
  "browser.search.update": false,
  "datareporting.healthreport.uploadEnabled": false,
  "datareporting.policy.dataSubmissionEnabled": false,
  "datareporting.usage.uploadEnabled": false,
  "dom.push.connection.enabled": false,
  "extensions.getAddons.cache.enabled": false,
  "extensions.systemAddon.update.enabled": false,
  "extensions.update.enabled": false,
  "media.gmp-manager.updateEnabled": false,
  "network.captive-portal-service.enabled": false,
  "network.connectivity-service.enabled": false,
  "network.dns.disablePrefetch": true,
  "network.trr.mode": 5,
  "services.settings.server": "data:,#remote-settings-dummy/v1",
  "toolkit.telemetry.enabled": false,
  "toolkit.telemetry.unified": false,
};

const isFirefox = process.env.VIEW_BROWSER === "firefox";

/** The options of a test that may need a touch screen. */
export const needing = ({ hasTouch }) => ({ skip: hasTouch && isFirefox && "Firefox cannot be given a touch screen" });

export function launchBrowser() {
  if (!isFirefox)
    return chromium.launch({ executablePath: "/usr/bin/chromium-headless-shell", args: CHROMIUM_ARGUMENTS });
  // This channel drives an unpatched Firefox, through WebDriver BiDi.
  // Playwright 1.66 sends a command that Firefox ESR 153 lacks, which is why package.json has an older one.
  return firefox.launch({
    channel: "moz-firefox",
    executablePath: "/usr/bin/firefox-esr",
    firefoxUserPrefs: FIREFOX_PREFERENCES,
    env: { ...process.env, MOZ_DISABLE_NONLOCAL_CONNECTIONS: "1", MOZ_CRASHREPORTER_DISABLE: "1" },
  });
}
