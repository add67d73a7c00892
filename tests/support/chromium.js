import { after } from "node:test";
import { chromium } from "playwright-core";
import { findChromium } from "../../scripts/chromium.js";

/** One for each file, since a launch takes longer than most tests. */
let browser;
after(async () => (await browser)?.close());

/** A page that shares no storage with any other. */
export async function openPage(t, options) {
  browser ??= findChromium().then((executablePath) => chromium.launch({ executablePath }));
  const context = await (await browser).newContext(options);
  t.after(() => context.close());
  return context.newPage();
}
