// A deploy or a rollback leaves this release talking to release 1, either way round.

import assert from "node:assert/strict";
import { test } from "node:test";
import { standard } from "../support/deliveries.js";
import { until } from "../support/until.js";
import { startWorker } from "../support/workerd.js";
import { edgeRequests, LARGE_BODY, openRecording, RECORDING, startReceiver } from "./setup.js";

const { exchanges, time } = RECORDING;
const textOf = ({ text, repeats }) => text ?? "x".repeat(repeats);

test("this ledger answers release 1's edge as release 1's ledger did", async (t) => {
  const { worker, admin } = await openRecording(t);
  const names = "new duplicate download wrongDownload rejected previousSecret wake".split(" ");
  for (const name of names) {
    const { source, call, status } = exchanges[name];
    const reply = await worker.call(source, call);
    assert.deepEqual([reply.status, await reply.text()], [status, textOf(exchanges[name])], name);
  }
  const stored = await admin.orders("GET /events/13");
  assert.deepEqual(
    [stored.id, stored.type, stored.headers["webhook-id"], stored.body],
    ["over the wire", "card.updated", "over the wire", exchanges.new.call.split("\n")[1]],
  );
  assert.equal((await admin.audit("GET /rejections")).rejections[0].code, "signature_mismatch");
  assert.ok(Date.parse((await admin.orders("GET /")).ledger.previousSecretNeededAt) >= time);
});

test("this ledger declines what it might misread, and stores nothing", async (t) => {
  const { worker, admin } = await openRecording(t);
  // Release 1's edge makes a 503 of any 5xx.
  const old = await worker.call("orders", exchanges.admin.call);
  assert.match(`${old.status} ${await old.text()}`, /^500 the ledger runs another release/);

  const calls = [];
  const { send } = await startReceiver(t, {
    ledgers: (_, call) => (calls.push(String(call)), new Response("?")),
  });
  await send("orders", { id: "later" });
  const later = calls[0].replace(/"version":\d+/, '"version":99');
  for (const call of [
    later,
    calls[0].replace("Admit", "Adopt"),
    calls[0].replace('"key"', '"new":1,"key"'),
    "",
  ]) {
    assert.match(await (await worker.call("orders", call)).text(), /OtherRelease/);
  }
  assert.deepEqual((await admin.orders("GET /events?id=later")).events, []);
});

/** Replies as release 1's ledger did to the calls of its own edge, and cannot read any other. */
async function withRelease1Ledger(t) {
  const [left, understood] = [new Map(Object.entries(exchanges)), []];
  const receiver = await startReceiver(t, {
    ledgers(source, call) {
      const [name, exchange = exchanges.unreadable] =
        [...left].find(([, known]) => known.source === source && known.call === `${call}`) ?? [];
      if (left.delete(name)) understood.push(name);
      return new Response(textOf(exchange) || null, { status: exchange.status });
    },
  });
  await receiver.travel(time, { now: time });
  return { ...receiver, understood };
}

test("this edge receives and serves bodies through release 1's ledger", async (t) => {
  const receiver = await withRelease1Ledger(t);
  const answers = [];
  for (const ask of Object.values(edgeRequests(receiver, RECORDING.envelopes[0].bodyPath))) {
    answers.push(await ask());
  }
  assert.deepEqual(answers, ["200 accepted", "200 duplicate", 130_000, 404, 503]);

  await receiver.worker.cron();
  await until(() => receiver.understood.includes("wake"));
});

test("a large body reaches release 1's ledger whole", async (t) => {
  const { send } = await startReceiver(t, {
    ledgers(_, call) {
      const [line, body] = String(call).split("\n");
      const isAdmitted = line.startsWith('["orders",{"Admit"') && body === LARGE_BODY;
      return new Response(null, isAdmitted ? exchanges.new : exchanges.unreadable);
    },
  });
  assert.equal(await send("orders", { body: LARGE_BODY }), "200 accepted");
});

test("this edge reaches a ledger whose class takes no RPC", async (t) => {
  const worker = await startWorker(t, { usher: {} }, { className: "FetchOnlyLedger", kv: false });
  const delivery = standard({});
  assert.equal(await worker.send("usher", delivery), "200 accepted");
  assert.equal(await worker.send("usher", delivery), "200 duplicate");
  await worker.message(delivery.id);
});

test("this edge acknowledges nothing on a reply that it cannot be sure of", async (t) => {
  const { admin } = await withRelease1Ledger(t);
  assert.match((await admin.orders("GET /")).ledgerError, /runs another release/);

  const admitted = '{"version":2,"message":{"Ok":{"Admit":"New"}}}\n';
  let reply;
  const edge = await startReceiver(t, { ledgers: () => new Response(...reply) });
  for (const [text, status, answer] of [
    [admitted, 200, 200],
    [admitted.replace("2", "3"), 200, 503],
    ['{"version":2,"message":{"Ok":{"Wake":null}}}\n', 200, 503],
    ["", 200, 503],
    ["", 201, 503],
  ]) {
    reply = [text, { status }];
    assert.equal(parseInt(await edge.send("audit", {})), answer, text);
  }
});

test("events are not sent to the wrong place while settings with `to` spread", async (t) => {
  const sources = { orders: { sender: "sursa", to: { billing: { queue: "EVENTS" } } } };
  const ledger = await startWorker(t, sources);
  await ledger.call("orders", exchanges.new.call);
  assert.equal((await ledger.message("over the wire")).destination, "billing");

  const release1 = (_, call) =>
    new Response(null, call[0] === "[".charCodeAt(0) ? exchanges.new : exchanges.unreadable);
  const edge = await startWorker(t, sources, { ledgers: release1 });
  assert.equal(await edge.send("orders", standard({})), "503 unavailable");
});
