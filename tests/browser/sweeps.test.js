// Every shared vector and capture, and each kind of sender, through the checker's fields.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { sharedCaptures } from "../support/captures.js";
import {
  headerList,
  headline,
  openChecker,
  provenCauses,
  shown,
  upload,
} from "../support/checker.js";
import { vectors } from "../support/deliveries.js";
import { ONE_OF_EACH_KIND } from "../support/sender-kinds.js";

const [everyday, reported] = ["everyday", "reported"].map(vectors);
test("the shared vectors give their verdicts and causes", everyday.options, async (t) => {
  const page = await openChecker(t);
  await page.click("#more summary");
  for (const { name, sender, secrets, headers, body, url, now, expect } of [
    ...everyday.cases,
    ...reported.cases,
  ]) {
    await t.test(name, async () => {
      await page.clock.setFixedTime(now * 1000);
      await page.selectOption("#sender", sender);
      await page.fill("#request", headerList(headers));
      await page.fill("#secret", secrets[0]);
      await page.fill("#previous", secrets[1] ?? "");
      await page.fill("#url", url ?? "");
      await upload(page, "body", body);
      assert.equal((await headline(page)) === "Valid", expect.valid);
      if (expect.code) assert.equal(await page.getAttribute("#verdict", "data-code"), expect.code);
      if (expect.id) assert.equal(await shown(page, '[data-fact="Event id"]'), expect.id);
      if (expect.cause === null) assert.equal(await page.locator("[data-proven=true]").count(), 0);
      if (expect.cause) {
        const proven = await page.getAttribute(`[data-cause=${expect.cause}]`, "data-proven");
        assert.equal(proven, String(expect.proven));
      }
    });
  }
});

const shared = sharedCaptures();
test("the shared captures get their verdicts, or are refused", shared.options, async (t) => {
  const page = await openChecker(t);
  for (const { file, body, secret, at, expect, cause } of shared.cases) {
    await page.clock.setFixedTime(at * 1000);
    await page.dispatchEvent("#clear", "click");
    await page.fill("#secret", secret);
    if (body) await upload(page, "body", readFileSync(body));
    await upload(page, "request", readFileSync(file));
    const verdict = await headline(page);
    if (cause) assert.equal(await provenCauses(page), cause, file);
    else if (expect === "valid") assert.equal(verdict, "Valid", file);
    else assert.match(verdict, /^Valid$|cannot be read/, file);
  }
});

test("what is signed for each kind of sender is valid in the checker", async (t) => {
  const page = await openChecker(t);
  for (const sender of ONE_OF_EACH_KIND) {
    await page.getByRole("link", { name: "Sign" }).dispatchEvent("click");
    await page.selectOption("#sign-sender", sender);
    await page.dispatchEvent("#generate", "click");
    assert.match(await page.textContent("#sign-status"), /Signed at/, sender);
    await page.dispatchEvent("#check-signed", "click");
    await page.locator("#check-view").waitFor();
    assert.equal(await headline(page), "Valid", sender);
  }
});
