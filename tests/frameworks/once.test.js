// The recipes in docs/exactly-once.md as they are written, in processes that race and are killed.

import assert from "node:assert/strict";
import { test } from "node:test";
import { SECRET, standard } from "../support/deliveries.js";
import { examples } from "../support/examples.js";
import { start } from "../support/programs.js";
import { post } from "../support/receivers.js";
import { until } from "../support/until.js";
import { postgres, redis, sqlite } from "./databases.js";
import { app } from "./project.js";

const [, ...recipes] = examples("docs/exactly-once.md", "js");
const schemas = examples("docs/exactly-once.md", "sql");

const EFFECT = {
  postgres: `const effect = (id, tx) => tx.query("INSERT INTO effects VALUES ($1)", [id]);`,
  sqlite: `const effect = (id, tx) => tx.prepare("INSERT INTO effects VALUES (?)").run(id);`,
  redis: `const other = await createClient({ url: ADDRESS }).connect();
    const effect = (id) => other.rPush("effects", id);`,
};

// The path says how the handler is to behave after its effect.
const SERVER = `
  import { createReceiver } from "hooksill/node";
  import { once } from "node:events";
  import { createServer } from "node:http";
  const options = { sender: "usher", secrets: ["${SECRET}"], dedupe, maxHandlerSeconds: Number(LIMIT) };
  const receive = createReceiver(options, async ({ id }, { url }, tx) => {
    await effect(id, tx);
    console.log("in", id);
    if (url === "/fail") throw new Error("the handler broke");
    if (url === "/swallow") await tx.query("SELECT 1 / 0").catch(() => {});
    if (url !== "/hang") return;
    await once(process.stdin, "data");
    console.log("woke", await (async () => effect(id, tx))().then(() => "and wrote", () => "too late"));
  });
  const server = createServer(receive).listen(0, "127.0.0.1", () => console.log("port " + server.address().port));`;

/** Gives a function that starts one more process on the database. */
function processes(t, kind, { address }) {
  const cwd = app(kind, {
    "main.js": `${recipes[Object.keys(EFFECT).indexOf(kind)]}
      const { ADDRESS, LIMIT, SECONDS } = process.env;
      const dedupe = await ${kind}Store(ADDRESS, Number(SECONDS));
      ${EFFECT[kind]} ${SERVER}`,
  });
  return async ({ limit = 30, seconds = 60 } = {}) => {
    const env = { ADDRESS: address, LIMIT: limit, SECONDS: seconds };
    const server = start(t, process.execPath, ["main.js"], { cwd, env });
    const [, port] = await server.printed(/port (\d+)\n/);
    const send = (id, path) =>
      post(`http://127.0.0.1:${port}`, standard({ id }), path).then(
        ({ answer }) => answer,
        () => "no answer",
      );
    const hang = async (id) => [send(id, "/hang"), await server.printed(new RegExp(`in ${id}\n`))];
    return { ...server, send, hang };
  };
}

const delivered = (server, id) => until(async () => /^200.*/.exec(await server.send(id))?.[0]);

async function recipeHolds(t, kind, database, { isExact, seconds }) {
  const launch = processes(t, kind, database);
  const [one, other] = await Promise.all([launch(), launch()]);
  const count = async (id) => (await database.effects()).filter((effect) => effect === id).length;

  await t.test("copies that race across processes take effect once", async () => {
    const ids = Array.from({ length: 30 }, (_, at) => `race-${at}`);
    const copies = (id) => Promise.all([one, other, one, other].map((to) => delivered(to, id)));
    for (const answers of await Promise.all(ids.map(copies)))
      assert.equal(answers.filter((answer) => answer === "200 accepted").length, 1);
    assert.deepEqual((await database.effects()).toSorted(), ids.toSorted());
  });

  await t.test("a failed handler leaves the event to its retry", async () => {
    const answers = [
      await one.send("failed", "/fail"),
      await other.send("failed"),
      await one.send("failed"),
    ];
    assert.deepEqual(answers, ["503 unavailable", "200 accepted", "200 duplicate"]);
    assert.equal(await count("failed"), isExact ? 1 : 2);
  });

  await t.test("a process that is killed in mid-handler loses nothing", async () => {
    const doomed = await launch({ seconds });
    const [first] = await doomed.hang("killed");
    const copy = delivered(other, "killed");
    if (database.isBlocked) await until(database.isBlocked);
    doomed.child.kill("SIGKILL");
    assert.deepEqual([await first, await copy], ["no answer", "200 accepted"]);
    assert.deepEqual(
      [await one.send("killed"), await count("killed")],
      ["200 duplicate", isExact ? 1 : 2],
    );
  });

  await t.test("a handler that hangs gives way to a retry, and its transaction ends", async () => {
    const stuck = await launch({ limit: 0.5 });
    const [first] = await stuck.hang("hung");
    assert.deepEqual(
      [await delivered(other, "hung"), await first],
      ["200 accepted", "503 unavailable"],
    );
    stuck.child.stdin.write("wake");
    await stuck.printed(isExact ? /woke too late/ : /woke and wrote/);
    assert.deepEqual(
      [await stuck.send("hung"), await count("hung")],
      ["200 duplicate", isExact ? 1 : 3],
    );
  });
  return { launch, one, count };
}

test("Postgres", async (t) => {
  const database = await postgres(t, schemas[0]);
  const { launch, one, count } = await recipeHolds(t, "postgres", database, { isExact: true });

  await t.test("a transaction that a caught error has spoilt is not acknowledged", async () => {
    assert.deepEqual(
      [await one.send("spoilt", "/swallow"), await one.send("spoilt")],
      ["503 unavailable", "200 accepted"],
    );
  });

  await t.test("a frozen process gives way, and does not write when it thaws", async () => {
    const frozen = await launch({ seconds: 1 });
    const [first] = await frozen.hang("frozen");
    frozen.child.kill("SIGSTOP");
    const answer = await one.send("frozen");
    frozen.child.kill("SIGCONT");
    frozen.child.stdin.write("wake");
    assert.deepEqual(
      [answer, await first, await count("frozen")],
      ["200 accepted", "503 unavailable", 1],
    );
  });
});

test("SQLite", (t) => recipeHolds(t, "sqlite", sqlite(t, schemas[1]), { isExact: true }));

test("Redis, where an effect may repeat", async (t) =>
  recipeHolds(t, "redis", await redis(t), { isExact: false, seconds: 1 }));
