// Ledgers, tenants and envelopes that release 2 wrote, opened by this one.

import { createConsumer } from "hooksill/consumer";
import assert from "node:assert/strict";
import { test } from "node:test";
import { OTHER_SECRET } from "../support/deliveries.js";
import { until } from "../support/until.js";
import { asThen, cardEvent, LARGE_BODY, MINUTE, openRecording, recordingOf } from "./setup.js";

const RECORDING = recordingOf(2);
const eventsOf = (source) => RECORDING.replies[source]["/events"].events;

async function untilNoneWait(admin) {
  await until(async () => (await admin("GET /")).ledger.counts.waiting === 0);
  return (await admin("GET /")).ledger.counts;
}

for (const [source, replies] of Object.entries(RECORDING.replies)) {
  test(`${source}: the admin API shows all that release 2 showed`, async (t) => {
    const { admin, alerts } = await openRecording(t, 2);
    // As when it was recorded. A queued alert that got through would clear `alertError`.
    alerts.answer = () => 500;
    // This waits for the migration, without which the hourly volume is not whole.
    await admin[source]("GET /export");
    delete replies["/"].version;
    delete replies["/"].ledger.storageBytes;
    // Release 2 called a destination down after any five failures. That is judged anew.
    replies["/"].problems = replies["/"].problems.filter(({ code }) => code !== "destination_down");
    // The advice has grown since.
    for (const problem of replies["/"].problems) delete problem.fix;
    for (const [path, reply] of Object.entries(replies)) {
      assert.deepEqual(asThen(await admin[source](`GET ${path}`), reply), reply, path);
    }
  });
}

test("tenants verify with their secrets, and their keys and versions go on", async (t) => {
  const { admin, send } = await openRecording(t, 2);
  for (const { id, tenant } of eventsOf("shops")) {
    assert.equal(await send(`shops/${tenant}`, { id }), "200 duplicate", id);
  }
  assert.match(await send("shops/north", { secrets: [OTHER_SECRET] }), /^401/);
  const body = cardEvent("c1", 5, 10);
  await send("shops/north", { id: "older", body });
  await send("shops/south", { id: "newer", body, secrets: [OTHER_SECRET] });
  const { events } = await admin.shops("GET /events?limit=2");
  assert.deepEqual(
    events.map(({ sequence, id, stale }) => `${sequence} ${id} ${stale}`),
    ["13 newer false", "12 older true"],
  );
});

test("a nonce stays spent", async (t) => {
  const { worker } = await openRecording(t, 2);
  assert.equal(await worker.send("paypal", RECORDING.spentNonce), "200 duplicate");
});

test("a paused destination goes on in order, and a replay as new keeps its key", async (t) => {
  const { worker, backend, admin, travel } = await openRecording(t, 2);
  const sent = (to) =>
    backend.requests.filter(({ headers }) => headers["hooksill-destination"] === to);
  const [{ key }] = await worker.sql(
    "shops",
    "SELECT replay_key AS key FROM exceptions WHERE sequence = 1 AND destination = 'billing'",
  );
  await travel(RECORDING.time + 75 * MINUTE);
  await worker.cron();
  await until(() => sent("search").length > 0);
  assert.deepEqual([sent("search")[0].id, sent("billing")], ["retried", []]);

  await admin.shops("POST /resume?destination=billing");
  assert.deepEqual(await untilNoneWait(admin.shops), { waiting: 0, delivered: 9, dead: 1 });
  const [replay, next] = sent("billing");
  assert.deepEqual([replay.headers["webhook-id"], next.id], [key, "behind%20the%20replay"]);
  assert.match(key, new RegExp(`^${eventsOf("shops").at(-1).key}-[\\da-f]{32}$`));
});

test("the alert that was queued is sent, and the one that was sent is not", async (t) => {
  const { worker, alerts, travel } = await openRecording(t, 2);
  const codes = (all) => all.filter(({ source }) => source === "shops").map(({ code }) => code);
  const received = () => codes(alerts.requests.map(({ body }) => JSON.parse(body)));
  await travel(RECORDING.time + 11 * MINUTE);
  await worker.cron();
  await until(() => received().length > 0);
  assert.deepEqual([codes(RECORDING.alertsSent), received()], [["dead_events"], ["rejecting"]]);
});

test("the consumer reads every envelope that is still in a queue", async (t) => {
  const { worker } = await openRecording(t, 2);
  const bodies = new Map();
  const keep = ({ id, bytes }) => bodies.set(id, Buffer.from(bytes).toString("latin1"));
  const consume = createConsumer({ "*": keep }, { worker: worker.origin });
  let acknowledged = 0;
  const message = (body) => ({ body, attempts: 1, ack: () => acknowledged++, retry: assert.fail });
  await consume({ messages: RECORDING.envelopes.map(message) }, {}, {});
  assert.equal(acknowledged, RECORDING.envelopes.length);
  assert.equal(bodies.get("binary"), "\xff\0\xfe");
  assert.equal(bodies.get("stale"), cardEvent("c1", 4, 9));
  assert.ok(bodies.get("linked") === "x".repeat(130_000) && bodies.get("large") === LARGE_BODY);
});

test("an event that goes out again has the envelope that it had", async (t) => {
  const { worker, admin } = await openRecording(t, 2);
  for (const id of ["stale", "binary", "large"]) {
    const then = RECORDING.envelopes.find((envelope) => envelope.id === id);
    await admin.shops(`POST /events/${then.sequence}/replay?destination=archive`);
    assert.deepEqual(asThen(await worker.message(id), then), { ...then, origin: "replay" });
  }
});

test("a ledger that release 2 had upgraded keeps its keys, versions and order", async (t) => {
  const { backend, admin, send, travel } = await openRecording(t, 2);
  for (const { id } of eventsOf("orders")) {
    assert.equal(await send("orders", { id }), "200 duplicate", id);
  }
  // Erasing c5's event left only a hash of its object.
  for (const card of ["c4", "c5", "c6"]) {
    await send("orders", { id: `older ${card}`, body: cardEvent(card, 9, 19) });
    assert.equal((await admin.orders("GET /events?limit=1")).events[0].stale, true, card);
  }
  await travel(RECORDING.time + 61 * MINUTE);
  await admin.orders("POST /resume");
  await untilNoneWait(admin.orders);
  const ids = backend.taken.map(decodeURIComponent);
  const waiting = eventsOf("orders").filter(({ state }) => state === "waiting");
  assert.deepEqual(
    ids.filter((id) => !id.startsWith("older")).toSorted(),
    waiting.map(({ id }) => id).toSorted(),
  );
  assert.deepEqual(
    ids.filter((id) => id.includes("c4")),
    ["c4 first", "c4 second", "c4 third", "older c4"],
  );
});

test("a ledger that release 2 was upgrading hands on all that waits, in order", async (t) => {
  const { backend, admin, send } = await openRecording(t, 2);
  await send("backlog", { id: "e541", body: '{"customer":"1"}' });
  await admin.backlog("POST /resume");
  assert.deepEqual(await untilNoneWait(admin.backlog), { waiting: 0, delivered: 531, dead: 10 });
  const numbers = backend.taken.map((id) => Number(id.slice(1)));
  const waiting = Array.from({ length: 521 }, (_, at) => 21 + at);
  for (const customer of [0, 1, 2]) {
    const own = (number) => number % 3 === customer;
    assert.deepEqual(numbers.filter(own), waiting.filter(own));
  }
});

test("the directory still lists its ledgers", async (t) => {
  const { admin } = await openRecording(t, 2, { removed: "shops" });
  assert.deepEqual(
    (await admin.shops("GET /")).problems.map(({ code }) => code),
    ["orphaned"],
  );
});
