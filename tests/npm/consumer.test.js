import { createConsumer, readBody, readJson, RetryLater, testEnvelope } from "hooksill/consumer";
import assert from "node:assert/strict";
import { test } from "node:test";
import { standard } from "../support/deliveries.js";
import { serve } from "../support/server.js";
import { startWorker } from "../support/workerd.js";

/** Gives what became of each message. */
async function consume(consumer, bodies, env = {}, attempts = 1) {
  const fates = bodies.map(() => []);
  const messages = bodies.map((body, at) => ({
    body,
    attempts,
    ack: () => fates[at].push("ack"),
    retry: ({ delaySeconds }) => fates[at].push(`retry in ${delaySeconds}`),
  }));
  await consumer({ messages }, env, {});
  return fates.map(String);
}

test("the closest pattern gets an event, whatever their order", async () => {
  const got = [];
  const patterns = ["*", "invoice.*", "invoice.paid", "invoice.p*"];
  const handlers = patterns.map((pattern) => [pattern, () => got.push(pattern)]);
  const types = ["invoice.paid", "invoice.paid.late", "invoice.sent", "constructor", null];
  const envelopes = types.map((type) => testEnvelope({ type }));
  await consume(createConsumer(Object.fromEntries(handlers)), envelopes);
  assert.deepEqual(got, ["invoice.paid", "invoice.p*", "invoice.*", "*", "*"]);
  assert.throws(() => createConsumer({ "*.paid": () => {} }), /may end in \*/);
});

test("each message is acknowledged or retried on its own", async () => {
  const errors = [];
  const consumer = createConsumer(
    { good: () => {}, bad: () => Promise.reject(new Error("no")) },
    { onError: (error) => errors.push(error.message) },
  );
  const bodies = [...["bad", "good", "other"].map((type) => testEnvelope({ type })), null];
  assert.deepEqual(await consume(consumer, bodies, {}, 4), [
    "retry in 8",
    "ack",
    "ack",
    "retry in 8",
  ]);
  assert.match(errors.join(), /^no,.*not a hooksill envelope/);
  assert.deepEqual(await consume(consumer, [bodies[0]], {}, 99), ["retry in 3600"]);
});

test("a store drops copies, and not a retry or a replay as new", async () => {
  const runs = [];
  const handler = ({ idempotencyKey }) => {
    if (runs.push(idempotencyKey) === 1) throw new Error("first");
  };
  const consumer = createConsumer({ "*": handler }, { dedupe: (env) => env.store, onError() {} });
  const event = testEnvelope({ key: "k" });
  const fromRelease1 = { ...event, idempotencyKey: undefined };
  const bodies = [event, event, fromRelease1, { ...event, idempotencyKey: "k-new" }];
  const fates = await consume(consumer, bodies, { store: new Set() });
  assert.deepEqual(
    [fates, runs],
    [
      ["retry in 1", "ack", "ack", "ack"],
      ["k", "k", "k-new"],
    ],
  );
});

test("a handler gets a store's transaction and a form, and may ask for a later retry", async () => {
  const got = [];
  function handler(event, _env, _context, tx) {
    got.push([tx, event.json(), event.form().get("payload")]);
    throw new RetryLater(got.length === 1 ? 90 : 1e9);
  }
  const dedupe = { once: (_, run) => run("tx") };
  const consumer = createConsumer(
    { "*": handler },
    { dedupe, onError: (error) => got.push(error) },
  );
  const envelopes = [1, 2].map(() => testEnvelope({ body: "payload=%5B1%5D" }));
  assert.deepEqual(await consume(consumer, envelopes), ["retry in 90", "retry in 43200"]);
  assert.deepEqual(
    got,
    envelopes.map(() => ["tx", [1], "[1]"]),
  );
});

test("a handler has the body in every form, and a failed download is retried", async () => {
  const got = [];
  const consumer = createConsumer(
    { "*": async (event) => got.push(event.json(), await readJson(event)) },
    { onError() {} },
  );
  const fetch = async (url) => new Response("[3]", { status: url.endsWith("/1") ? 200 : 404 });
  const forms = [
    { body: [1] },
    { body: Buffer.from("[2]") },
    { bodyPath: "/bodies/s/1" },
    { bodyPath: "/bodies/s/2" },
  ];
  const fates = await consume(consumer, forms.map(testEnvelope), { HOOKSILL: { fetch } });
  assert.deepEqual(
    [fates, got.flat()],
    [
      ["ack", "ack", "ack", "retry in 1"],
      [1, 1, 2, 2, 3, 3],
    ],
  );
});

test("readBody keeps a base path, and drops a pasted route", async (t) => {
  const origin = await serve(t, ({ url }, response) => response.end(JSON.stringify(url)));
  for (const [given, base] of Object.entries({
    "": "",
    "/hooks/stripe": "",
    "/webhooks/": "/webhooks",
    "/api/hooks": "/api/hooks",
    "/api/hooks/console": "/api/hooks",
    "/api/hooks/v1/": "/api/hooks/v1",
    "/webhooks/console": "/webhooks",
  })) {
    assert.equal(await readJson({ bodyPath: "/bodies/s/1" }, origin + given), `${base}/bodies/s/1`);
  }
});

test("a hundred downloads at once all get their body, on workerd", async (t) => {
  const worker = await startWorker(t, { usher: {} });
  await worker.send("usher", standard({ id: "large", body: "x".repeat(200_000) }));
  const envelope = await worker.message("large");
  const bodies = await Promise.all(
    Array.from({ length: 100 }, () => readBody(envelope, worker.origin)),
  );
  assert.deepEqual(new Set(bodies.map(({ length }) => length)), new Set([200_000]));
});

test("testEnvelope has the fields of a real one", async (t) => {
  const worker = await startWorker(t, { usher: {} });
  await worker.send("usher", standard({ id: "real" }));
  assert.deepEqual(Object.keys(testEnvelope()), Object.keys(await worker.message("real")));
});

test("two destinations that share a store each get the event", async () => {
  const got = [];
  const consumer = createConsumer(
    { "*": (event) => got.push(event.destination) },
    { dedupe: new Set() },
  );
  await consume(
    consumer,
    ["billing", "audit", "audit"].map((destination) => testEnvelope({ key: "k", destination })),
  );
  assert.deepEqual(got, ["billing", "audit"]);
});
