// Records what a release stores and sends: `node tests/released/record.js <its build/> <folder>`.
// A folder that is committed is never recorded again.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { untilListed } from "../support/backend.js";
import { pem } from "../support/certificates.js";
import { OTHER_SECRET, SECRET } from "../support/deliveries.js";
import { FETCHED, PAIRS } from "../support/senders/fetched.js";
import { until } from "../support/until.js";
import { dump } from "./dump.js";
import { cardEvent, fillRelease1, LARGE_BODY, MINUTE } from "./setup.js";
import { recorded, recordingOf, startReceiver } from "./setup.js";

const [build, folder] = process.argv.slice(2);
const START = recordingOf(1).time + MINUTE;
const BACKLOG = 540;

/** Three destinations and two tenants, with a hand-over in each state, and problems to tell of. */
async function fillShops({ worker, backend, alerts, admin: { shops: admin }, send }) {
  const ledger = async () => (await admin("GET /")).ledger;
  const waiting = (count) => until(async () => (await ledger()).counts.waiting === count);
  await admin("PUT /tenants/north", { secrets: [SECRET] });
  await admin("PUT /tenants/south", { secrets: [OTHER_SECRET, SECRET], endpointId: "ep_south" });
  const north = (id, body) => send("shops/north", { id, body, headers: { "x-shop": "é" } });

  await north("shared id", cardEvent("c1", 5, 10));
  await send("shops/south", { id: "shared id", body: cardEvent("c1", 4, 9) });
  await north("stale", cardEvent("c1", 4, 9));
  await north("erased", cardEvent("c2", 1, 2));
  await north("binary", Buffer.from([0xff, 0, 0xfe]));
  await north("linked", "x".repeat(130_000));
  await north("large", LARGE_BODY);
  await waiting(0);
  await admin("POST /events/4/erase");

  backend.answer = () => 500;
  await north("dead", cardEvent("c3", 2, 3, "card.created"));
  await north("discarded", cardEvent("c4", 2, 3, "card.created"));
  await until(async () => (await ledger()).counts.dead === 2);
  await admin("POST /events/9/discard");
  await until(() => alerts.requests.length === 1);

  backend.answer = ({ headers }) => (headers["hooksill-destination"] === "search" ? 500 : 200);
  await north("retried", cardEvent("c5", 2, 3));
  await until(async () => {
    const { billing, search } = (await admin("GET /events/10")).destinations;
    return billing.state === "delivered" && search.tries === 1;
  });
  await admin("POST /events/2/replay?destination=archive&asNew=true");
  await until(() => worker.messages.find(({ origin }) => origin === "replay"));

  await admin("POST /pause?destination=billing");
  await admin("POST /events/1/replay?destination=billing&asNew=true");
  await north("behind the replay", cardEvent("c1", 6, 11, "card.closed"));

  alerts.answer = () => 500;
  for (let forged = 0; forged < 3; forged++) {
    await send("shops/south", { secrets: ["whsec_Zm9yZ2Vk"] });
  }
  await until(async () => (await ledger()).alertError);
  await until(async () => (await ledger()).destinations.archive.counts.waiting === 0);
}

/** Gives a delivery of another event, whose nonce has been spent. */
async function fillPaypal({ worker }) {
  const { make } = FETCHED.paypal;
  assert.equal(await worker.send("paypal", make()), "200 accepted");
  await worker.message("e1");
  const { headers, body } = make({ event: { id: "e2", event_type: "t" } });
  return { headers, body };
}

/** Release 1's ledger, upgraded and then used: its events are still in release 1's table. */
async function fillOrders({ worker, admin: { orders: admin }, send }) {
  await worker.sql("orders", recorded("1/orders.sql").trim());
  await admin("POST /events/2/replay?asNew=true");
  await admin("POST /events/4/discard");
  await admin("POST /events/7/erase");
  await send("orders", { id: "c4 third", body: cardEvent("c4", 12, 22) });
  await send("orders", { id: "c6 stale", body: cardEvent("c6", 9, 19) });
  await untilListed(worker, "orders");
}

/** Release 1's tables with more events than one step of the upgrade takes, and that one step. */
async function fillBacklog({ worker, admin, clock, travel }) {
  const now = clock.now().getTime();
  await fillRelease1(worker, { events: BACKLOG, settled: 20, now });
  await travel(now, { alarm: "miss" });
  await admin.backlog("GET /");
  await untilListed(worker, "backlog");
}

async function repliesTo(admin, paths) {
  const replies = {};
  for (const path of paths) replies[path] = await admin(`GET ${path}`);
  return replies;
}

async function everyReply(admin) {
  const { events } = await admin("GET /events");
  const small = events.filter(({ size }) => size < 1000);
  const details = small.map(({ sequence }) => `/events/${sequence}`);
  return repliesTo(admin, ["/", "/rejections", "/events", ...details]);
}

async function tenantsIn(worker) {
  const kv = await worker.kv("TENANTS");
  const withValue = async ({ name, metadata }) => ({ name, value: await kv.get(name), metadata });
  return Promise.all((await kv.list()).keys.map(withValue));
}

test(`records ${build} into ${folder}`, async (t) => {
  const vars = { PAYPAL_WEBHOOK_SECRET: pem(PAIRS.rsa.publicKey) };
  const receiver = await startReceiver(t, { build, vars });
  const { worker, alerts, admin, clock, travel } = receiver;
  await travel(START);
  const spentNonce = await fillPaypal(receiver);
  await fillShops(receiver);
  await fillOrders(receiver);
  await fillBacklog(receiver);

  const replies = {};
  for (const source of ["shops", "paypal", "orders"]) {
    replies[source] = await everyReply(admin[source]);
  }
  replies.shops["/tenants"] = await admin.shops("GET /tenants");
  mkdirSync(folder, { recursive: true });
  for (const ledger of ["shops", "paypal", "orders", "backlog", "(directory)"]) {
    writeFileSync(`${folder}/${ledger.replace(/[()]/g, "")}.sql`, await dump(worker, ledger));
  }
  // These finish the upgrade, so they come after the dump.
  const paths = ["/", "/events?state=dead", "/events/2", "/events/21", `/events/${BACKLOG}`];
  replies.backlog = await repliesTo(admin.backlog, paths);

  const recording = {
    time: clock.now().getTime(),
    vars,
    tenants: await tenantsIn(worker),
    spentNonce,
    envelopes: worker.messages,
    alertsSent: alerts.requests.slice(0, alerts.taken.length).map(({ body }) => JSON.parse(body)),
    replies,
  };
  writeFileSync(`${folder}/recording.json`, `${JSON.stringify(recording, null, 2)}\n`);
});
