import assert from "node:assert/strict";
import { test } from "node:test";
import { ADMIN_TOKEN } from "../support/backend.js";
import { standard } from "../support/deliveries.js";
import { until } from "../support/until.js";
import { startWorker } from "../support/workerd.js";

const BUDGET = 1000;
const SOURCES = {
  usher: { budget_ms: BUDGET },
  quick: { sender: "usher", dedupe: "kv", budget_ms: BUDGET },
};

for (const fault of ["fail", "hang"]) {
  test(`KV that ${fault}s changes no answer`, async (t) => {
    const worker = await startWorker(t, SOURCES);
    await worker.faults({ kvGet: fault, kvPut: fault });
    const delivery = standard({});
    assert.equal(await worker.send("usher", delivery), "200 accepted");
    assert.equal(await worker.send("usher", delivery), "200 duplicate");
    assert.equal(await worker.send("quick", delivery), "200 accepted");
  });

  test(`with a queue that ${fault}s, the event is acknowledged and enqueued later`, async (t) => {
    const worker = await startWorker(t, SOURCES);
    await worker.faults({ queue: fault });
    const delivery = standard({});
    assert.equal(await worker.send("usher", delivery), "200 accepted");
    await until(async () => (await worker.calls()).queue);
    assert.deepEqual(worker.messages, []);
    await worker.faults({});
    await worker.message(delivery.id);
  });

  test(`in kv mode, an enqueue that ${fault}s leaves no mark`, async (t) => {
    const worker = await startWorker(t, SOURCES);
    await worker.faults({ queue: fault });
    const delivery = standard({});
    assert.match(await worker.send("quick", delivery), /^503/);
    assert.deepEqual(await worker.marks(), []);
    await worker.faults({});
    assert.equal(await worker.send("quick", delivery), "200 accepted");
  });
}

for (const [faults, answer, retried] of [
  [{ ledger: "fail" }, "503 unavailable", "200 accepted"],
  [{ ledger: "hang" }, "503 out_of_time", "200 accepted"],
  [{ ledger: "fail after" }, "503 unavailable", "200 duplicate"],
  [{ sql: "INSERT INTO log" }, "503 unavailable", "200 accepted"],
  [{ sql: "CREATE INDEX" }, "503 unavailable", "200 accepted"],
  [{ alarm: "fail" }, "503 unavailable", "200 duplicate"],
]) {
  test(`${JSON.stringify(faults)} gives ${answer}, and the retry is not lost`, async (t) => {
    const worker = await startWorker(t, SOURCES);
    await worker.faults(faults);
    const delivery = standard({});
    const first = await worker.post("usher", delivery);
    assert.deepEqual([first.answer, first.headers.get("retry-after")], [answer, "30"]);
    assert.ok((await worker.log(({ status }) => status === 503)).ms < 2 * BUDGET);
    assert.deepEqual(await worker.marks(), []);

    await worker.faults({});
    assert.equal(await worker.send("usher", delivery), retried);
    assert.deepEqual(
      (await worker.flush("usher")).map(({ body }) => body),
      [delivery.body],
    );
  });
}

test("a ledger error that Cloudflare marks retryable is retried", async (t) => {
  const worker = await startWorker(t, SOURCES);
  await worker.faults({ ledger: "fail once, retryable" });
  assert.equal(await worker.send("usher", standard({})), "200 accepted");
});

test("the budget covers a body that never ends", async (t) => {
  const worker = await startWorker(t, SOURCES);
  const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(1)) });
  assert.equal(await worker.send("usher", { ...standard({}), body }), "503 out_of_time");
});

test("the cron recovers an event whose alarm was lost", async (t) => {
  const worker = await startWorker(t, SOURCES);
  await worker.faults({ queue: "fail", alarm: "miss" });
  const delivery = standard({});
  await worker.send("usher", delivery);
  // The first two waits are slept through, and the third needs the alarm.
  await until(async () => (await worker.calls()).queue >= 2 && (await worker.calls()).alarm >= 2);
  await worker.faults({ skew: 60_000 });
  await worker.cron();
  await worker.message(delivery.id);
});

test("old bodies and ids are pruned, and a sequence is never used again", async (t) => {
  const worker = await startWorker(t, SOURCES);
  const count = async (table) =>
    (await worker.sql("usher", `SELECT count(*) AS n FROM ${table}`))[0].n;
  await worker.flush("usher");
  await until(async () => (await count("journal")) === 1);
  for (const [days, table, events] of [
    [15, "log WHERE body NOT NULL", 1],
    [36, "log", 0],
  ]) {
    await worker.faults({ skew: days * 86_400_000 });
    await worker.cron();
    await until(async () => (await count(table)) === 0);
    assert.equal(await count("log"), events);
  }
  await worker.faults({});
  await worker.flush("usher");
  assert.deepEqual(
    worker.messages.map(({ sequence }) => sequence),
    [1, 2],
  );
});

test("after a panic the wasm starts anew, and what was stored is handed on", async (t) => {
  const worker = await startWorker(t, SOURCES);
  const [before, after] = [standard({}), standard({})];
  await worker.faults({ queue: "fail" });
  assert.equal(await worker.send("usher", before), "200 accepted");
  await worker.faults({ panic: true, queue: "fail" });
  await worker.request("/hooks/usher", { method: "POST", ...after });
  await until(() => worker.lines.some((line) => line.includes("a panic")));
  await worker.faults({});
  assert.match(await worker.send("usher", after), /^200/);
  await Promise.all([before, after].map(({ id }) => worker.message(id)));
});

test("a panic inside a transaction starts the wasm anew too", async (t) => {
  const worker = await startWorker(t, SOURCES, { vars: { ADMIN_TOKEN } });
  const delivery = standard({});
  await worker.flush("usher");
  const { instances } = await worker.wasm();
  await worker.faults({ panicInTransaction: true });
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}` };
  await worker.request("/admin/sources/usher/pause", { method: "POST", headers });
  assert.equal((await worker.wasm()).instances, instances + 1);
  // The pause was rolled back.
  assert.equal(await worker.send("usher", delivery), "200 accepted");
  await worker.message(delivery.id);
});

test("a ledger that is reset in mid-call leaves no memory behind", async (t) => {
  const worker = await startWorker(t, SOURCES);
  await worker.faults({ queue: "hang" });
  const sizes = [];
  for (let resets = 0; resets < 20; resets++) {
    const { queue = 0 } = await worker.calls();
    await worker.send("usher", standard({ body: "x".repeat(120_000) }));
    await until(async () => (await worker.calls()).queue > queue);
    await worker.abort("usher");
    sizes.push((await worker.wasm()).bytes);
  }
  assert.ok(sizes[19] - sizes[5] < 1_000_000, String(sizes));
});
