// Each sender's answers and handshakes, through the Worker and the npm receiver alike.

import { sign } from "hooksill";
import { createReceiver } from "hooksill/node";
import assert from "node:assert/strict";
import { createHmac, generateKeyPairSync } from "node:crypto";
import { test } from "node:test";
import { feeder, SECRET } from "../support/deliveries.js";
import { adyenItem, DELIVERIES, URL } from "../support/senders.js";
import { serve } from "../support/server.js";
import { until } from "../support/until.js";
import { secretName, startWorker } from "../support/workerd.js";

const { x, d } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
const [discordKey, discordSeed] = [x, d].map((key) =>
  Buffer.from(key, "base64url").toString("hex"),
);
const secretOf = (sender) => (sender === "discord" ? discordKey : SECRET);
const signed = (sender, event) => ({
  method: "POST",
  ...sign({
    sender,
    secret: sender === "discord" ? discordSeed : SECRET,
    body: JSON.stringify(event),
  }),
});
const forged = (request) => ({ ...request, body: `${request.body} ` });

const MARKUP = '<script>"{echo_hmac}';
const zoom = signed("zoom", { event: "endpoint.url_validation", payload: { plainToken: MARKUP } });
const zoomReply = {
  plainToken: MARKUP,
  encryptedToken: createHmac("sha256", SECRET).update(MARKUP).digest("hex"),
};
const slack = signed("slack", { type: "url_verification", challenge: MARKUP });
const xero = signed("xero", { events: [], entropy: "x" });
const meta = (token) => `?hub.mode=subscribe&hub.verify_token=${token}&hub.challenge=%3Cb%3E`;
const MISMATCH = '{"error":"signature_mismatch"}';

const HANDSHAKES = [
  ["slack", "", slack, 200, JSON.stringify({ challenge: MARKUP }), "application/json"],
  ["slack", "", forged(slack), 401, MISMATCH],
  ["slack", "", { method: "POST", body: "ssl_check=1&token=x" }, 200, ""],
  ["zoom", "", zoom, 200, JSON.stringify(zoomReply), "application/json"],
  ["zoom", "", forged(zoom), 401, MISMATCH],
  ["zoom", "", { ...zoom, headers: {} }, 401, '{"error":"missing_header"}'],
  ["discord", "", signed("discord", { type: 1, id: "1" }), 200, '{"type":1}', "application/json"],
  ["discord", "", signed("discord", { type: 0 }), 204, "", "text/plain"],
  ["discord", "", forged(signed("discord", { type: 1 })), 401, MISMATCH],
  ["twitch", "", signed("twitch", { challenge: MARKUP }), 200, MARKUP, "text/plain"],
  ["meta", meta("token"), {}, 200, "<b>", "text/plain"],
  ["meta", meta("guess"), {}, 401, '{"error":"malformed_header"}'],
  ["meta", "", {}, 405, '{"error":"method_not_allowed"}'],
  ["dropbox", "?challenge=%3Cb%3E", {}, 200, "<b>", "text/plain"],
  ["xero", "", xero, 200, ""],
  ["xero", "", forged(xero), 401, ""],
  ["line", "", signed("line", { destination: "x", events: [] }), 200, ""],
  ["woocommerce", "", { method: "POST", body: "webhook_id=7" }, 200, ""],
  ["notion", "", { method: "POST", body: '{"verification_token":"another"}' }, 200, ""],
];

async function checkHandshakes(urlOf) {
  for (const [sender, query, request, status, body, type] of HANDSHAKES) {
    const response = await fetch(urlOf(sender) + query, request);
    assert.deepEqual([response.status, await response.text()], [status, body], sender);
    if (!type) continue;
    assert.ok(response.headers.get("content-type").startsWith(type), sender);
    assert.equal(response.headers.get("x-content-type-options"), "nosniff");
  }
}

test("the Worker answers handshakes, and stores none", async (t) => {
  const vars = { DISCORD_WEBHOOK_SECRET: discordKey, META_VERIFY_TOKEN: "token" };
  const worker = await startWorker(
    t,
    Object.fromEntries(HANDSHAKES.map(([sender]) => [sender, {}])),
    { vars },
  );
  await checkHandshakes((sender) => `${worker.origin}/hooks/${sender}`);
  assert.deepEqual(await worker.calls(), {});
});

test("the npm receiver answers them too, without the handler", async (t) => {
  let handled = 0;
  const origin = await serve(t, (request, response) => {
    const [, sender] = request.url.split(/[/?]/);
    return createReceiver(
      { sender, secrets: [secretOf(sender)], verifyToken: "token" },
      () => handled++,
    )(request, response);
  });
  await checkHandshakes((sender) => `${origin}/${sender}`);
  assert.equal(handled, 0);
});

test("a verify token is read alike by the Worker and the receivers, however pasted", async (t) => {
  for (const [verifyToken, status] of [
    ["token\n", 200],
    [" token\r\n", 200],
    ["other", 401],
    [" ", 503],
  ]) {
    const worker = await startWorker(t, { meta: {} }, { vars: { META_VERIFY_TOKEN: verifyToken } });
    const options = { sender: "meta", secrets: [secretOf("meta")], verifyToken, onError() {} };
    const url = `${worker.origin}/hooks/meta?hub.mode=subscribe&hub.challenge=1&hub.verify_token=token%20`;
    const answers = [
      await fetch(url),
      await fetch(url.replace(worker.origin, await serve(t, createReceiver(options, assert.fail)))),
    ];
    assert.deepEqual(
      answers.map((answer) => answer.status),
      [status, status],
      verifyToken,
    );
    await worker.stop();
  }
});

test("Notion's token reaches a person, and neither the log nor the queue", async (t) => {
  const offer = { method: "POST", body: '{"verification_token":"secret_first"}' };
  const worker = await startWorker(t, { notion: {} }, { vars: { NOTION_WEBHOOK_SECRET: "" } });
  assert.equal(await worker.send("notion", offer), "200 handshake");
  assert.equal(await worker.send("notion", DELIVERIES.notion), "503 not_set_up");
  assert.deepEqual(
    (await worker.marks()).map(({ name }) => name),
    ["offered-secret:notion"],
  );
  assert.match(
    (await worker.log(({ status }) => status === 200)).detail,
    /kv key get .* offered-secret:notion/,
  );
  assert.ok(!worker.lines.join().includes("secret_first"));

  const offers = [];
  const options = {
    sender: "notion",
    secrets: [undefined],
    onSecretOffered: (secret) => offers.push(secret),
    onError() {},
  };
  const origin = await serve(t, createReceiver(options, assert.fail));
  assert.equal((await fetch(origin, offer)).status, 200);
  assert.equal((await fetch(origin, { method: "POST", ...DELIVERIES.notion })).status, 503);
  assert.deepEqual(offers, ["secret_first"]);
});

async function startAll(t) {
  const entries = Object.entries(DELIVERIES);
  const vars = Object.fromEntries(
    entries.map(([sender, { secret }]) => [secretName(sender), secret]),
  );
  return startWorker(
    t,
    Object.fromEntries(entries.map(([sender]) => [sender, { url: URL, tolerance: 600 }])),
    { vars },
  );
}

test("every sender's event is stored, and repeats are dropped only where that is safe", async (t) => {
  const worker = await startAll(t);
  for (const [sender, delivery] of Object.entries(DELIVERIES)) {
    const status = sender === "discord" ? 204 : 200;
    const { answer, text } = await worker.post(sender, delivery);
    assert.deepEqual(
      [answer, text],
      [`${status} accepted`, sender.startsWith("adyen") ? "[accepted]" : ""],
      sender,
    );
    const repeat = delivery.id || sender === "adyen" ? "duplicate" : "accepted";
    assert.equal(await worker.send(sender, delivery), `${status} ${repeat}`, sender);
    const envelope = await until(() => worker.messages.find(({ source }) => source === sender));
    assert.deepEqual(
      [envelope.id, envelope.type, envelope.body],
      [delivery.id ?? null, delivery.type ?? null, delivery.body],
    );
  }
  assert.ok(
    !JSON.stringify([worker.messages, worker.lines]).includes(DELIVERIES["gitlab-token"].secret),
  );
});

test("what is not signed can neither hide an event nor make a new one", async (t) => {
  const worker = await startAll(t);
  const { github, mailgun, adyen } = DELIVERIES;
  const next = sign({ sender: "github", secret: github.secret, id: "e1", body: '{"next":1}' });
  const batch = (...items) => ({
    body: JSON.stringify({ notificationItems: items.map(adyenItem) }),
  });
  for (const [sender, delivery, result] of [
    ["github", github, "accepted"],
    ["github", next, "accepted"],
    ["mailgun", mailgun, "accepted"],
    ["mailgun", { body: mailgun.body.replace('"e1"', '"e2"') }, "duplicate"],
    ["adyen", adyen, "accepted"],
    ["adyen", batch({ reason: "unsigned" }), "duplicate"],
    ["adyen", batch({}, {}), "duplicate"],
    ["adyen", batch({ eventCode: "CAPTURE" }), "accepted"],
    ["adyen", batch({}, { pspReference: "p2" }), "accepted"],
  ]) {
    assert.equal(await worker.send(sender, delivery), `200 ${result}`, sender);
  }
});

test("a sender described in the configuration works, and its token is not passed on", async (t) => {
  const mine = {
    sender: {
      signature: { header: "X-Feeder-Signature", prefix: "sha256=" },
      encoding: "hex",
      signed: "{body}",
      id: { body: "/n" },
    },
  };
  const keyed = { sender: { extends: "gitlab-token", signature: { header: "x-pass" } } };
  const worker = await startWorker(t, {
    mine,
    keyed,
    wrong: { sender: { extends: "feeder", signed: "{id}" } },
  });
  assert.equal(await worker.send("mine", feeder('{"n":7}')), "200 accepted");
  await worker.message("7");
  assert.equal(
    await worker.send("keyed", { headers: { "x-pass": SECRET, "idempotency-key": "k" } }),
    "200 accepted",
  );
  assert.equal((await worker.message("k")).headers["x-pass"], undefined);
  assert.equal(await worker.send("wrong", feeder("{}")), "503 not_set_up");
  assert.match(
    (await worker.log(({ source }) => source === "wrong")).detail,
    /`sender.signed` leaves the body unsigned/,
  );
});
