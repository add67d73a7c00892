// A large ledger of release 1, on a workerd that is killed again and again while it migrates.

import assert from "node:assert/strict";
import { test } from "node:test";
import { scratch } from "../support/scratch.js";
import { until } from "../support/until.js";
import { fillRelease1, startReceiver } from "./setup.js";

const [EVENTS, WAITING] = [4000, 30];

test("a migration that is killed at any point loses, repeats and reorders nothing", async (t) => {
  const persist = scratch();
  const left = [];
  let receiver = await startReceiver(t, { persist });
  await fillRelease1(receiver.worker, { events: EVENTS, settled: EVENTS - WAITING });

  for (let round = 1; round <= 4; round++) {
    const { worker, send } = receiver;
    const moved = async () => (await worker.sql("backlog", "SELECT count(*) AS n FROM log"))[0].n;
    const delivery = { id: `e${EVENTS + round}`, body: '{"customer":"0"}' };
    assert.equal(await send("backlog", delivery), "200 accepted");
    await worker.cron();
    left.push(EVENTS + round - (await moved()));
    await worker.kill();
    receiver = await startReceiver(t, { persist });
  }
  assert.ok(left[0] > left[1] && left[1] > 0, `it was not killed midway: ${left}`);

  const { worker, backend, admin } = receiver;
  await admin.backlog("POST /resume");
  await until(() => backend.taken.length === WAITING + 4);
  await admin.backlog("GET /export");
  const whole = "SELECT count(*) AS events, sum(length(body) = size) AS bodies FROM log";
  assert.deepEqual(await worker.sql("backlog", whole), [
    { events: EVENTS + 4, bodies: EVENTS + 4 },
  ]);
  await until(async () => (await admin.backlog("GET /")).ledger.counts.waiting === 0);
  const dead = (EVENTS - WAITING) / 2;
  const { counts } = (await admin.backlog("GET /")).ledger;
  assert.deepEqual(counts, { waiting: 0, delivered: EVENTS + 4 - dead, dead });
  const numbers = backend.taken.map((id) => Number(id.slice(1)));
  const ofOneCustomer = numbers.filter((number) => number % 3 === 0 || number > EVENTS);
  assert.deepEqual(
    ofOneCustomer,
    ofOneCustomer.toSorted((a, b) => a - b),
  );
});
