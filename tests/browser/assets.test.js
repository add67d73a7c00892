import assert from "node:assert/strict";
import { test } from "node:test";
import { headline } from "../support/checker.js";
import { openPage } from "../support/browser.js";
import { startDevServer } from "../support/dev-server.js";
import { until } from "../support/until.js";

test("the Worker of wrangler.toml serves the pages", async (t) => {
  const output = startDevServer(t, "npx", "wrangler", "dev");
  const origin = await until(() => /Ready on (http\S+)\s/.exec(output())?.[1], 90_000);

  await t.test("the checker at /, under its policy", async (t) => {
    const page = await openPage(t);
    const policy = (await page.goto(origin)).headers()["content-security-policy"];
    assert.match(policy, /default-src 'none'.*connect-src 'none'.*frame-ancestors 'none'/);
    await page.getByLabel("Usher: valid").click();
    assert.equal(await headline(page), "Valid");
  });

  await t.test("the console at /console, under its own", async (t) => {
    const page = await openPage(t);
    const policy = (await page.goto(`${origin}/console/`)).headers()["content-security-policy"];
    assert.match(policy, /default-src 'none'.*connect-src 'self'.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /connect-src 'none'|unsafe/);
    await page.click("nav >> text=Check");
    await page.click("nav >> text=Console");
    await page.fill("#token", "not the token");
    await page.press("#token", "Enter");
    assert.match(await page.textContent("#refusal .banner"), /ADMIN_TOKEN/);
  });

  // A sender takes a 2xx, and some take a 3xx, to mean that the event arrived.
  await t.test("and refuses a delivery to a page's path", async () => {
    for (const path of [
      "/",
      "/index.html",
      "/index",
      "//",
      "/checker.js",
      "/checker.css",
      "/console",
      "/console/",
      "/console.html",
      "/_headers",
      "/hooks",
    ]) {
      for (const method of ["POST", "PUT"]) {
        const { status } = await fetch(origin + path, { method, redirect: "manual" });
        assert.ok([404, 405].includes(status), `${method} ${path}: ${status}`);
      }
    }
  });

  await t.test("and answers its own routes itself", async () => {
    for (const path of ["/hooks/unknown", "/bodies/unknown/ticket", "/admin/unknown"]) {
      const response = await fetch(origin + path, { headers: { "sec-fetch-mode": "navigate" } });
      assert.equal(typeof (await response.json()).error, "string");
    }
  });
});
