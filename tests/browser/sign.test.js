import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { Webhook } from "standardwebhooks";
import { openChecker } from "../support/checker.js";
import { serve } from "../support/server.js";

test("the curl command survives bash, and standardwebhooks accepts what it sends", async (t) => {
  let received;
  const origin = await serve(t, async (request, response) => {
    received = { url: request.url, headers: request.headers, body: await text(request) };
    response.end();
  });
  const page = await openChecker(t);
  await page.click("nav >> text=Sign");
  await page.click("#generate");
  const secret = await page.inputValue("#sign-secret");
  const path = "/hooks?a[0]=1&b='x'";
  await page.fill("#sign-url", origin + path);
  for (const body of [`{"a":"it's \\\\ $HOME \`echo\` $(echo) !! é😀"}\n`, "@file", "''", ""]) {
    await page.fill("#sign-body", body);
    await page.click("#copy-curl");
    const command = await page.evaluate(() => navigator.clipboard.readText());
    assert.ok(!command.includes(secret));
    await promisify(execFile)("bash", ["-c", command], { env: { ...process.env, no_proxy: "*" } });
    assert.deepEqual([received.url, received.body], [path, body]);
    const { "webhook-id": id, "webhook-timestamp": time } = received.headers;
    assert.equal(
      received.headers["webhook-signature"],
      new Webhook(secret).sign(id, new Date(time * 1000), body),
    );
  }
});

test("each signing is a new event, with one id in its header and its body", async (t) => {
  const page = await openChecker(t);
  await page.click("nav >> text=Sign");
  const idsAfter = async (act) => {
    await act;
    const command = await page.textContent("#curl");
    const [header, body] = [/webhook-id: (\w+)/, /"id":"(\w+)"/].map((it) => it.exec(command)[1]);
    assert.equal(header, body);
    return header;
  };
  const ids = [await idsAfter(page.click("#generate")), await idsAfter(page.click("#sign-again"))];
  await page.fill("#sign-body", (await page.inputValue("#sign-body")).replace("true", "false"));
  ids.push(await idsAfter(page.click("#sign-again")));
  assert.equal(new Set(ids).size, 3);
  assert.match(await page.textContent("#curl"), /"test":false/);
  assert.equal(await idsAfter(page.fill("#sign-body", '{"id":"own"}')), "own");
});

test("a public key is shown only beside its own private key", async (t) => {
  const page = await openChecker(t);
  await page.click("nav >> text=Sign");
  for (const change of [
    () => page.fill("#sign-secret", "00"),
    () => page.selectOption("#sign-sender", "stripe"),
  ]) {
    await page.selectOption("#sign-sender", "discord");
    await page.click("#generate");
    assert.ok(await page.isVisible("#public-key"));
    await change();
    assert.deepEqual(
      [await page.isVisible("#public-key"), await page.inputValue("#public-key")],
      [false, ""],
    );
  }
});
