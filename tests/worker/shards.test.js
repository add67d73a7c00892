// What a source's rate rests on: an event costs the same at any number of shards, and they share evenly.

import assert from "node:assert/strict";
import { test } from "node:test";
import { adminOf, startBackend, untilListed, VARS } from "../support/backend.js";
import { standard } from "../support/deliveries.js";
import { scratch } from "../support/scratch.js";
import { until } from "../support/until.js";
import { startWorker } from "../support/workerd.js";

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const BATCHES = { extends: "usher", items: { at: "/*", id: { item: "/id" } } };

async function start(t, settings, options) {
  const shop = { sender: "usher", ...settings };
  const worker = await startWorker(t, { shop }, { vars: VARS, kv: false, ...options });
  await worker.cron();
  await untilListed(worker, "shop");
  const shards = Object.keys(await worker.calls()).filter((name) => name.includes("~"));
  return { worker, shards, admin: adminOf(worker, "shop") };
}

test("an event takes one call and as many rows at 1, 8 and 64 shards", async (t) => {
  const costs = [];
  for (const count of [1, 8, 64]) {
    const { worker, shards, admin } = await start(t, { shards: count });
    // Hand-overs are saved by time and not by event, so a pause leaves what admitting costs.
    await admin("POST /pause");
    const ledgers = ["shop", ...shards];
    const written = async () =>
      sum((await Promise.all(ledgers.map(worker.rows))).map((rows) => rows.written ?? 0));
    const events = 1280;
    const lane = async () => {
      for (let left = events / 20; left > 0; left--) await worker.send("shop", standard({}));
    };
    await written();
    const before = (await worker.calls()).ledger;
    await Promise.all(Array.from({ length: 20 }, lane));
    const calls = ((await worker.calls()).ledger - before) / events;
    const rows = (await written()) / events;
    t.diagnostic(`${count}: ${calls.toFixed(3)} calls and ${rows.toFixed(3)} rows for each event`);
    costs.push([calls, rows].map((cost) => Math.floor(cost * 4) / 4));
    assert.equal((await admin("GET /")).ledger.counts.waiting, events);
    await worker.stop();
  }
  for (const cost of costs) assert.deepEqual(cost, [1, 3]);
});

test("64 shards share the load to within 20%", async (t) => {
  const { worker, shards, admin } = await start(t, { shards: 64, sender: BATCHES });
  await admin("POST /pause");
  for (let batch = 0; batch < 25; batch++) {
    const items = Array.from({ length: 1000 }, (_, at) => ({ id: `evt_${batch}_${at}` }));
    assert.equal(
      await worker.send("shop", standard({ body: JSON.stringify(items) })),
      "200 accepted",
    );
  }
  const countIn = async (shard) => (await worker.sql(shard, "SELECT count(*) AS n FROM log"))[0].n;
  const shares = (await Promise.all(shards.map(countIn))).map((events) => events / (25_000 / 64));
  const [least, most] = [Math.min(...shares), Math.max(...shares)];
  t.diagnostic(`from ${least.toFixed(2)} to ${most.toFixed(2)} of an even share`);
  assert.deepEqual([shares.length, least >= 0.8, most <= 1.2], [64, true, true]);
});

test("a raise with a backlog admits no racing copy, and keeps each key's order", async (t) => {
  const [backend, persist] = [await startBackend(t), scratch()];
  const settings = { forward: backend.url, order: "/customer" };
  const idsTo = (count) => Array.from({ length: count }, (_, at) => `${"abcde"[at % 5]}${at}`);
  let deployed;
  for (const [shards, count] of [
    [1, 30],
    [3, 60],
    [8, 90],
  ]) {
    await deployed?.worker.stop();
    deployed = await start(t, { ...settings, shards }, { persist });
    await deployed.admin(shards < 8 ? "POST /pause" : "POST /resume");
    for (const id of idsTo(count)) {
      const delivery = standard({ id, body: JSON.stringify({ customer: id[0] }) });
      const answers = await Promise.all([1, 2].map(() => deployed.worker.send("shop", delivery)));
      const first = Number(id.slice(1)) < count - 30 ? "duplicate" : "accepted";
      assert.deepEqual(answers.toSorted(), [`200 ${first}`, "200 duplicate"]);
    }
  }
  await until(() => backend.taken.length === 90);
  const byCustomer = (ids) => Object.groupBy(ids, (id) => id[0]);
  assert.deepEqual(byCustomer(backend.taken), byCustomer(idsTo(90)));
  const { events } = await deployed.admin("GET /events?limit=200");
  assert.deepEqual(events.map(({ id }) => id).toReversed(), idsTo(90));
});

test("an order that comes back holds at once, with no cron", async (t) => {
  const [backend, persist] = [await startBackend(t), scratch()];
  const unordered = { sender: "usher", shards: 4, forward: backend.url };
  const ordered = { ...unordered, order: "/customer" };
  const sendMany = (worker, letter) => {
    const one = (_, at) => standard({ id: `${letter}${at}`, body: '{"customer":"a"}' });
    const deliveries = Array.from({ length: 40 }, one);
    return Promise.all(deliveries.map((delivery) => worker.send("shop", delivery)));
  };
  for (const [letter, settings] of Object.entries({ a: ordered, b: unordered })) {
    const { worker, admin } = await start(t, settings, { persist });
    await admin("POST /pause");
    await sendMany(worker, letter);
    await worker.stop();
  }
  const worker = await startWorker(t, { shop: ordered }, { vars: VARS, kv: false, persist });
  assert.deepEqual(await sendMany(worker, "c"), Array(40).fill("200 accepted"));
  const { events } = await adminOf(worker, "shop")("GET /events?limit=200");
  const latest = events.filter(({ id }) => id.startsWith("c"));
  const shards = new Set(latest.map(({ sequence }) => Math.floor(sequence / 2 ** 40)));
  assert.deepEqual([latest.length, shards.size], [40, 1]);
});

test("a shard with a high number serves a large body, and takes its receipt", async (t) => {
  const { worker, admin } = await start(t, { shards: 64 });
  const body = "x".repeat(2_500_000);
  await worker.send("shop", standard({ id: "large", body }));
  const { bodyPath, sequence, receipt } = await worker.message("large");
  assert.ok(sequence > 2 ** 40);
  assert.ok((await (await worker.request(bodyPath)).text()) === body);
  const receipts = [{ receipt, outcome: "no_handler" }];
  await worker.request("/receipts", { method: "POST", body: JSON.stringify({ receipts }) });
  assert.equal((await admin(`GET /events/${sequence}`)).state, "skipped");
});
