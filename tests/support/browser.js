import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { chromium, firefox } from "playwright-core";
import { pathOf } from "../../scripts/browsers.js";
import { scratch } from "./scratch.js";

export const isFirefox = process.env.TEST_BROWSER === "firefox";

/** One for each file, since a launch takes longer than most tests. */
let browser;
after(async () => (await browser)?.close());

const downloadsPath = scratch();
/** The text of each file that a page has saved. Firefox sends no event for one. */
export const downloads = () =>
  readdirSync(downloadsPath)
    .filter((file) => !/\.(?:crdownload|part)$/.test(file))
    .map((file) => readFileSync(join(downloadsPath, file), "utf8"));

function launch() {
  if (!isFirefox) return chromium.launch({ executablePath: pathOf("chromium"), downloadsPath });
  const executablePath = pathOf("firefox");
  const firefoxUserPrefs = {
    // It would call its makers' services. The tests' servers have addresses, and need no names.
    "network.dns.disabled": true,
    "network.proxy.type": 0,
    "dom.events.testing.asyncClipboard": true,
    // Playwright waits for ever on a page that is kept for Back.
    "browser.sessionhistory.max_total_viewers": 0,
  };
  // The system's Firefox is driven over WebDriver BiDi.
  const channel = executablePath && "moz-firefox";
  return firefox.launch({ executablePath, channel, downloadsPath, firefoxUserPrefs });
}

/** A page that shares no storage with any other. */
export async function openPage(t, options) {
  const own = !isFirefox && { permissions: ["clipboard-read", "clipboard-write"] };
  const context = await (await (browser ??= launch())).newContext({ ...options, ...own });
  t.after(() => context.close());
  return context.newPage();
}
