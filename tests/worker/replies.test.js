// A 2xx counts only once its reply has ended, since a backend may answer before it reads.

import assert from "node:assert/strict";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { adminOf, VARS } from "../support/backend.js";
import { standard } from "../support/deliveries.js";
import { serve } from "../support/server.js";
import { until } from "../support/until.js";
import { startWorker } from "../support/workerd.js";

const SIZES = [20_000, 60_000, 300_000, 5_000_000];

async function start(t, listener, settings) {
  const forward = await serve(t, listener);
  const worker = await startWorker(
    t,
    { usher: { forward, retry: [], ...settings } },
    { vars: VARS },
  );
  return { worker, admin: adminOf(worker, "usher") };
}

const EARLY = {
  "sends its status first": async (request, response) => {
    response.writeHead(200).flushHeaders();
    return buffer(request).finally(() => response.end());
  },
  "ends its reply first": (request, response) => {
    const body = buffer(request);
    response.end("ok");
    return body;
  },
  "echoes as it reads": (request, response) => {
    request.pipe(response);
    return buffer(request);
  },
};
for (const [name, read] of Object.entries(EARLY)) {
  test(`a backend that ${name} gets every body whole`, async (t) => {
    const lengths = [];
    const { worker, admin } = await start(t, async (request, response) => {
      lengths.push((await read(request, response).catch(() => [])).length);
    });
    for (const [index, size] of SIZES.entries()) {
      await worker.send("usher", standard({ body: "x".repeat(size) }));
      await until(() => lengths.length > index);
    }
    assert.deepEqual(lengths, SIZES);
    await until(async () => (await admin("GET /")).ledger.counts.delivered === SIZES.length);
  });
}

for (const status of [200, 204]) {
  test(`an empty ${status} counts if the body was read, and not if it was cut short`, async (t) => {
    let reads = true;
    const answer = async (request, response) => {
      if (reads) await buffer(request);
      else request.on("data", () => request.pause());
      response.writeHead(status, { "content-length": 0 }).end();
    };
    const { worker, admin } = await start(t, answer, { max_body_bytes: 25_000_000 });
    const counts = async () => (await admin("GET /")).ledger.counts;
    for (const size of [0, 100, ...SIZES])
      await worker.send("usher", standard({ body: "x".repeat(size) }));
    await until(async () => (await counts()).delivered === 6);

    reads = false;
    await worker.send("usher", standard({ body: "x".repeat(24_000_000) }));
    await until(async () => (await counts()).dead === 1);
    assert.match((await admin("GET /events/7")).attempts[0].detail, /before it had read/);
  });
}

const UNFINISHED = {
  "never ends": [() => {}, /no answer|within/],
  "is cut short": [(response) => response.write("half", () => response.destroy()), /cut short/],
  "is over 32 MiB": [(response) => response.end(Buffer.alloc(33 * 1024 * 1024)), /is over/],
};
for (const [name, [go, detail]] of Object.entries(UNFINISHED)) {
  test(`a 200 whose reply ${name} is a failed attempt`, async (t) => {
    const answer = (_, response) => (response.writeHead(200).flushHeaders(), go(response));
    const { worker, admin } = await start(t, answer, { forward_timeout_ms: 3000 });
    await worker.send("usher", standard({}));
    await until(async () => (await admin("GET /")).ledger.counts.dead === 1);
    const [attempt] = (await admin("GET /events/1")).attempts;
    assert.equal(attempt.ok, false);
    assert.match(attempt.detail, detail);
  });
}
