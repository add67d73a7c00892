import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { extname } from "node:path";
import { openPage } from "./browser.js";
import { serve } from "./server.js";

const TYPES = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** Opens the checker from a static host that sends no policy. An error in the page fails the test. */
export async function openChecker(t, options) {
  const origin = await serve(t, (request, response) => {
    const file =
      { "/": "index.html", "/console": "console.html" }[request.url] ?? request.url.slice(1);
    if (!readdirSync("dist/www").includes(file)) return response.writeHead(404).end();
    response
      .writeHead(200, { "content-type": TYPES[extname(file)] })
      .end(readFileSync(`dist/www/${file}`));
  });
  const page = await openPage(t, options);
  const errors = [];
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(() => assert.deepEqual(errors, []));
  await page.goto(origin);
  return page;
}

/** The text of `selector`, once the check that is under way has ended. */
export async function shown(page, selector) {
  await page.waitForFunction(() => !document.querySelector("[aria-busy]"));
  return (await page.locator(selector).allTextContents()).join();
}

export const headline = (page) => shown(page, "#verdict h2");
export const provenCauses = (page) => shown(page, "[data-proven=true] .badge + code");

export function headerList(headers) {
  return Object.entries(headers)
    .map(([name, value]) => `${name}: ${value}`)
    .join("\n");
}

/** Pastes through the clipboard. `fill` loses carriage returns, and takes seconds over many lines. */
export async function paste(page, selector, text) {
  await page.evaluate((copied) => navigator.clipboard.writeText(copied), text);
  await page.press(selector, "ControlOrMeta+a");
  await page.press(selector, "ControlOrMeta+v");
}

export async function upload(page, id, buffer, name = "saved.bin") {
  const button = page.locator(`#${id}-load`);
  if ((await button.textContent()) === "Remove file") await button.dispatchEvent("click");
  await page.setInputFiles(`#${id}-file`, { name, mimeType: "application/octet-stream", buffer });
  await button.getByText("Remove file").waitFor();
}
