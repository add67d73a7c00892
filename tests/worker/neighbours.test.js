// One request's fault must not fail the others in its isolate.

import assert from "node:assert/strict";
import { test } from "node:test";
import { ADMIN_TOKEN, adminOf } from "../support/backend.js";
import { SECRET, standard } from "../support/deliveries.js";
import { until } from "../support/until.js";
import { startWorker } from "../support/workerd.js";

const SOURCES = { usher: {}, other: { sender: "usher" }, shop: { sender: "usher", tenants: true } };

/** Runs `fault` while deliveries and a request to the embedding application are under way. */
async function amongNeighbours(t, fault) {
  const worker = await startWorker(t, SOURCES, { vars: { ADMIN_TOKEN } });
  await adminOf(worker, "shop")("PUT /tenants/acme", { secrets: [SECRET] });
  await worker.faults({ tenants: "hold", application: "hold" });

  const [start, rest] = [new TextEncoder().encode("half, "), new TextEncoder().encode("and half")];
  const uploading = standard({ body: Buffer.concat([start, rest]) });
  let upload;
  const body = new ReadableStream({ start: (stream) => (upload = stream).enqueue(start) });
  const waiting = [100, 1_000_000].map((size) => standard({ body: "x".repeat(size) }));
  const answers = [
    worker.send("other", { ...uploading, body }),
    ...waiting.map((delivery) => worker.send("shop/acme", delivery)),
  ];
  const application = worker.request("/__application");
  await until(async () => {
    const calls = await worker.calls();
    return calls.tenants >= 2 && calls.application;
  });

  await fault(worker);

  await worker.faults({});
  upload.enqueue(rest);
  upload.close();
  assert.deepEqual(await Promise.all(answers), Array(3).fill("200 accepted"));
  assert.equal((await application).status, 200);
  const next = standard({});
  assert.equal(await worker.send("usher", next), "200 accepted");
  await Promise.all([uploading, ...waiting, next].map(({ id }) => worker.message(id)));
  return worker;
}

test("a request that the platform ends inside the wasm fails alone", async (t) => {
  const worker = await amongNeighbours(t, async (worker) => {
    const ended = await worker.request("/hooks/shop/ended", { method: "POST", ...standard({}) });
    assert.equal(ended.status, 500);
  });
  assert.equal((await worker.wasm()).instances, 2);
});

test("a ledger that the platform ends inside the wasm fails alone", async (t) => {
  const worker = await amongNeighbours(t, async (worker) => {
    await worker.faults({ tenants: "hold", application: "hold", endAt: "INSERT INTO log" });
    // The edge shares the ledger's wasm here, so its request is run again.
    const delivery = standard({});
    assert.equal(await worker.send("usher", delivery), "200 accepted");
    await worker.message(delivery.id);
  });
  assert.equal((await worker.wasm()).instances, 2);
});

test("a tenant store may throw or give anything", async (t) => {
  const worker = await amongNeighbours(t, async (worker) => {
    for (const tenant of ["bare", "symbol", "nothing", "proxy", "getter", "throws", "bigint"]) {
      assert.equal(await worker.send(`shop/${tenant}`, standard({})), "503 unavailable", tenant);
    }
  });
  assert.equal((await worker.wasm()).instances, 1);
});

test("a request that panics gets 503, and fails alone", async (t) => {
  await amongNeighbours(t, async (worker) => {
    await worker.faults({ tenants: "hold", application: "hold", panicAt: "usher" });
    assert.equal(await worker.send("usher", standard({})), "503 unavailable");
  });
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
  const admin = adminOf(worker, "usher");
  // The edge shares the ledger's wasm here, so its request is run again.
  assert.equal((await admin("POST /pause")).status, 200);
  assert.equal((await worker.wasm()).instances, instances + 1);
  assert.equal((await admin("GET /")).ledger.paused, true);
  await admin("POST /resume");
  assert.equal(await worker.send("usher", delivery), "200 accepted");
  await worker.message(delivery.id);
});
