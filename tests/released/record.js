// Records what a release stores and sends: `node tests/released/record.js <its build/> <folder>`.
// A folder that is committed is never recorded again.

import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { OTHER_SECRET } from "../support/deliveries.js";
import { until } from "../support/until.js";
import { cardEvent, edgeRequests, LARGE_BODY, MINUTE, startReceiver } from "./setup.js";

const [build, folder] = process.argv.slice(2);
const START = Date.parse("2026-10-01T09:00:00Z");
const DAY = 24 * 60 * MINUTE;

/** Dead, linked to its body, and last of all pruned, so that the next sequence is in no row. */
async function fillAudit({ worker, admin, travel, send }) {
  const counts = async () => (await admin.audit("GET /")).ledger.counts;
  await travel(START - 2 * DAY, { queue: "fail" });
  await send("audit", { id: "dead", body: Buffer.from([0xff, 0, 0xfe]) });
  await until(async () => (await counts()).dead === 1);
  await travel(START - 2 * DAY + MINUTE);
  await send("audit", { id: "linked", body: "x".repeat(130_000) });
  await send("audit", { id: "pruned", headers: { "x-shop": "eu" } });
  await until(async () => (await counts()).delivered === 2);
  await travel(START);
  await worker.cron();
  await until(async () => (await counts()).delivered === 1);
}

async function fillOrders({ worker, backend, feed, admin, travel, send }) {
  const ledger = async () => (await admin.orders("GET /")).ledger;
  const settled = () => until(async () => (await ledger()).counts.waiting === 0);
  const sendSettled = (delivery) => send("orders", delivery).then(settled);
  await sendSettled({ id: "delivered", body: cardEvent("c1", 5, 10), headers: { "x-shop": "é" } });
  await sendSettled({ id: "stale", body: cardEvent("c1", 4, 9), secrets: [OTHER_SECRET] });
  await sendSettled({ id: "erased", body: cardEvent("c2", 1, 2) });
  await admin.orders("DELETE /events/3/body");
  backend.answer = () => 500;
  await sendSettled({ id: "dead", body: cardEvent("c3", 2, 3) });
  backend.answer = () => 200;
  await send("orders", { id: "forged", secrets: ["whsec_Zm9yZ2Vk"] });

  // One whole pass moves the checkpoint, and the next stops at its second page.
  const missed = { id: "fed", type: "card.created", created_at: "2026-10-01T09:30:00Z" };
  for (const [minutes, reply] of [
    [70, () => ({ data: [missed], has_more: false })],
    [140, ({ cursor }) => (cursor ? undefined : { data: [], next_cursor: "page 2" })],
  ]) {
    feed.reply = reply;
    await travel(START + minutes * MINUTE);
    await worker.cron();
    await until(async () => Date.parse((await ledger()).feed?.at) >= START + minutes * MINUTE);
    await settled();
  }

  // Pausing ends a back-off, so these fail only after the pause.
  const [paused, before] = [Promise.withResolvers(), backend.requests.length];
  backend.answer = async (_, response) => {
    await paused.promise;
    response.writeHead(429, { "retry-after": "3600" }).end();
  };
  for (const card of ["c4", "c5", "c6", "c7", "c8"]) {
    await send("orders", { id: `${card} first`, body: cardEvent(card, 10, 20) });
  }
  await until(() => backend.requests.length === before + 5);
  await admin.orders("POST /pause");
  paused.resolve();
  await until(async () => (await admin.orders("GET /events/10")).tries === 1);
  await send("orders", { id: "c4 second", body: cardEvent("c4", 11, 21) });
  await send("orders", { id: "large", body: LARGE_BODY });
  await admin.orders("POST /events/1/replay");
}

async function dump(worker, source) {
  const query = (statement) => worker.sql(source, statement);
  const objects = await query(
    "SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL AND name NOT GLOB '_[c_]*'",
  );
  const tables = objects.filter(({ type }) => type === "table");
  const statements = tables.filter(({ name }) => name !== "sqlite_sequence").map(({ sql }) => sql);
  // Inserting events writes to `sqlite_sequence`, so that table comes last.
  const isSequence = ({ name }) => Number(name === "sqlite_sequence");
  for (const { name } of tables.toSorted((a, b) => isSequence(a) - isSequence(b))) {
    const columns = await query(`SELECT name FROM pragma_table_info('${name}')`);
    const values = columns.map((column) => `quote(${column.name})`).join(" || ', ' || ");
    if (name === "sqlite_sequence") statements.push(`DELETE FROM ${name}`);
    for (const { row } of await query(`SELECT ${values} AS row FROM ${name}`)) {
      // A statement may be 100 KB, so a long run of "x" is written as an expression.
      const short = row.replace(/X'([\dA-F]{2000,})'/, (_, hex) => {
        assert.equal(hex, "7878".repeat(hex.length / 4));
        return `CAST(replace(hex(zeroblob(${hex.length / 4})), '0', 'x') AS BLOB)`;
      });
      statements.push(`INSERT INTO ${name} VALUES (${short})`);
    }
  }
  statements.push(...objects.filter(({ type }) => type !== "table").map(({ sql }) => sql));
  return `${statements.join(";\n")};\n`;
}

async function adminReplies(admin) {
  const { events } = await admin("GET /events");
  const paths = ["/", "/rejections", "/events"];
  paths.push(...events.filter(({ size }) => size < 1000).map((e) => `/events/${e.sequence}`));
  const replies = paths.map(async (path) => [path, await admin(`GET ${path}`)]);
  return Object.fromEntries(await Promise.all(replies));
}

/** Each call of a second edge to the ledgers of `ledgers`, with the reply. */
async function wire(t, ledgers, time, bodyPath) {
  const calls = [];
  async function relay(source, call) {
    const response = await ledgers.call(source, call);
    const [status, text] = [response.status, await response.text()];
    // The one long reply is a body of "x".
    const reply = text.length > 10_000 ? { status, repeats: text.length } : { status, text };
    calls.push({ source, call: String(call), ...reply });
    return new Response(text || null, { status });
  }
  const edge = await startReceiver(t, { build, ledgers: relay });
  await edge.travel(time, { now: time });
  const exchanges = {};
  for (const [name, ask] of Object.entries({
    ...edgeRequests(edge, bodyPath),
    rejected: () => edge.send("audit", { secrets: ["whsec_Zm9yZ2Vk"] }),
    previousSecret: () => edge.send("orders", { id: "stale", secrets: [OTHER_SECRET] }),
    wake: () => edge.worker.cron(),
    unreadable: () => relay("orders", '{"from":"a later release"}\n'),
  })) {
    calls.length = 0;
    await ask();
    await until(() => calls.length === (["previousSecret", "wake"].includes(name) ? 2 : 1));
    exchanges[name] = calls.at(-1);
  }
  return exchanges;
}

test(`records ${build} into ${folder}`, async (t) => {
  const receiver = await startReceiver(t, { build });
  const { worker, admin, clock } = receiver;
  await fillAudit(receiver);
  await fillOrders(receiver);
  mkdirSync(folder, { recursive: true });
  const replies = {};
  for (const source of ["orders", "audit"]) {
    writeFileSync(`${folder}/${source}.sql`, await dump(worker, source));
    replies[source] = await adminReplies(admin[source]);
  }
  const [time, envelopes] = [clock.now().getTime(), worker.messages];
  const exchanges = await wire(t, worker, time, envelopes[0].bodyPath);
  const recording = { time, envelopes, replies, exchanges };
  writeFileSync(`${folder}/recording.json`, `${JSON.stringify(recording, null, 2)}\n`);
});
