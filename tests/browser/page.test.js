import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { isFirefox } from "../support/browser.js";
import { headerList, headline, openChecker, shown, upload } from "../support/checker.js";
import { SECRET, standard } from "../support/deliveries.js";

test("markup in any field stays text", async (t) => {
  const page = await openChecker(t);
  const markup = "</pre></textarea><img src=x><b>bold</b>";
  const injected = () => shown(page, "body").then(() => page.locator("img, b").count());
  const { headers, body } = standard({ id: markup, body: JSON.stringify({ type: markup }) });
  await page.fill("#request", headerList(headers));
  await page.fill("#secret", SECRET);
  await upload(page, "body", Buffer.from(body), "<img src=x>");
  assert.equal(await shown(page, '[data-fact="Event type"]'), markup);
  assert.equal(await injected(), 0);
  await page.click("#body-load");
  await page.fill("#body", `${body}\n`);

  for (const [view, sender] of [
    ["check", "#sender"],
    ["sign", "#sign-sender"],
  ]) {
    await page.click(`nav [href="#${view}"]`);
    if (view === "sign") await page.click("#generate");
    await page.click(`#${view}-view summary`);
    const fields = await page.locator(`#${view}-view :is(input, textarea):visible`).all();
    assert.ok(fields.length >= 5);
    for (const field of fields) {
      const before = await field.inputValue();
      await field.fill(markup);
      assert.equal(await injected(), 0);
      await field.fill(before);
    }
    await page.selectOption(sender, "custom");
    await page.fill(`${sender}-description`, JSON.stringify({ extends: "usher", [markup]: 1 }));
    assert.equal(await injected(), 0);
  }
});

test("nothing is sent, stored or put in the URL, and the policy forbids a request", async (t) => {
  const page = await openChecker(t);
  const [address, requests] = [page.url(), []];
  await headline(page);
  page.context().on("request", (request) => requests.push(request.url()));
  for (const button of await page.locator("#examples button").all()) await button.click();
  await page.press("#secret", "Enter");
  await page.click("nav >> text=Sign");
  await page.click("#generate");
  await page.click("#check-signed");
  assert.equal(await headline(page), "Valid");
  assert.deepEqual(requests, []);
  assert.equal(page.url(), `${address}#check`);
  assert.deepEqual(await page.context().storageState({ indexedDB: true }), {
    cookies: [],
    origins: [],
  });
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  // Firefox reports the refusal as the page's error.
  page.removeAllListeners("pageerror");
  await assert.rejects(
    page.evaluate(() => fetch("/")),
    /Failed to fetch|NetworkError/,
  );
});

test("after Back, the verdict is about the fields as they are", async (t) => {
  const page = await openChecker(t);
  await page.click("nav >> text=Sign");
  await page.selectOption("#sign-sender", "stripe");
  await page.click("#generate");
  await page.click("#check-signed");
  await page.selectOption("#sender", "custom");
  await page.click("nav >> text=Console");
  await page.locator("#token").waitFor();
  // Later, or the page may be gone before it has answered.
  await page.evaluate(() => setTimeout(() => history.back()));
  await page.locator("#verdict h2").waitFor();
  await headline(page);
  const state = () =>
    page.evaluate(() => {
      const value = (id) => document.getElementById(id).value;
      return [
        (value("sender") === "custom") ===
          document.getElementById("sender-description").checkVisibility(),
        (value("request") === "") ===
          document.getElementById("verdict").textContent.includes("a delivery"),
        value("sign-url").endsWith(value("sign-sender")),
      ];
    });
  assert.deepEqual(await state(), [true, true, true]);

  // As a browser does that keeps the page, and empties its fields.
  await page.getByLabel("Usher: valid").click();
  await page.evaluate(() => {
    for (const area of document.querySelectorAll("#check-view textarea")) area.value = "";
    dispatchEvent(new Event("pageshow"));
  });
  assert.equal(await headline(page), "Waiting for a delivery");
});

test("on a phone, the verdict is in view while the request is entered", async (t) => {
  const page = await openChecker(t, { viewport: { width: 375, height: 667 } });
  await page.fill("#request", `${headerList(standard({}).headers)}\n\n{}`);
  for (const id of ["#request", "#secret"]) {
    await page.focus(id);
    await headline(page);
    const [verdict, field] = await Promise.all(
      ["#verdict", id].map((it) => page.locator(it).boundingBox()),
    );
    assert.ok(field.y + 20 < verdict.y && verdict.y + verdict.height <= 667, id);
  }
});

for (const [colorScheme, width] of [
  ["light", 320],
  // Firefox cannot be told the scheme.
  ...(isFirefox ? [] : ["light", "dark"].map((scheme) => [scheme, 1280])),
]) {
  test(`axe finds nothing and nothing overflows: ${colorScheme}, ${width} px`, async (t) => {
    const page = await openChecker(t, { colorScheme, viewport: { width, height: 900 } });
    await page.evaluate(axe.source);
    await page.click("#more summary");
    for (const name of [
      "Sursa: valid",
      "Sursa: reformatted",
      "Sursa: from yesterday",
      "Sign",
      "Generate",
    ]) {
      await page
        .getByRole(name === "Sign" ? "link" : "button", { name, exact: true })
        .press("Enter");
      await headline(page);
      const { violations } = await page.evaluate(() => window.axe.run({ preload: false }));
      assert.deepEqual(
        violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        [],
        name,
      );
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
    }
  });
}
