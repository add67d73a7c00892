import { testEnvelope } from "hooksill/consumer";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SECRET, standard } from "../support/deliveries.js";
import { startDevServer } from "../support/dev-server.js";
import { scratch } from "../support/scratch.js";
import { until } from "../support/until.js";
import { compatibilityDate } from "../support/workerd.js";

test("npm start shows three senders' deliveries, and the consumer gets each event", async (t) => {
  const untracked = () => execFileSync("git", ["status", "--porcelain"], { encoding: "utf8" });
  const output = startDevServer(t, "npm", "start", "--");
  await until(
    () => /Serving/.test(output()) && output().match(/"consumed"/g)?.length === 3,
    90_000,
  );
  const shown = output();
  assert.match(shown, /^\[hooksill\] \{"source":"sursa"/m);
  assert.doesNotMatch(shown + untracked(), /undefined|\.wrangler\/$/m);
  for (const source of ["sursa", "feeder", "usher"]) {
    for (const row of [
      "signed +200 accepted",
      "duplicate +200 duplicate",
      "forgery +401 signature_mismatch",
    ]) {
      assert.match(shown, new RegExp(`${source} +${row}`));
    }
  }
});

/** Runs on workerd what a deploy would upload. */
function dryRun(t, config, options) {
  const folder = scratch();
  const args = ["deploy", "--dry-run", "--config", config, "--outdir", folder];
  const shown = execFileSync("node_modules/.bin/wrangler", args, { encoding: "utf8" });
  const wasm = readdirSync(folder).filter((file) => file.endsWith(".wasm"));
  const modules = [
    { type: "ESModule", path: join(folder, "index.js") },
    ...wasm.map((file) => ({ type: "CompiledWasm", path: join(folder, file) })),
  ];
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      compatibilityDate,
      modulesRoot: folder,
      modules,
      ...options,
    }),
  );
  t.after(() => miniflare.dispose());
  return { shown, miniflare };
}

test("what wrangler.toml would deploy has its bindings, and dedupes through KV", async (t) => {
  const { shown, miniflare } = dryRun(t, "wrangler.toml", {
    bindings: { SOURCES: { usher: { sender: "usher" } }, USHER_WEBHOOK_SECRET: SECRET },
    kvNamespaces: ["SEEN"],
    queueProducers: ["EVENTS"],
    durableObjects: { LEDGER: { className: "Ledger", useSQLite: true } },
    handleStructuredLogs() {},
  });
  for (const row of [
    /env.SEEN +KV/,
    /env.EVENTS \(hooksill-events\) +Queue/,
    /env.LEDGER \(Ledger\) +Durable/,
  ])
    assert.match(shown, row);
  const { headers, body } = standard({});
  const send = async () => {
    const response = await miniflare.dispatchFetch("http://a/hooks/usher", {
      method: "POST",
      headers,
      body,
    });
    return response.headers.get("hooksill-result");
  };
  assert.deepEqual([await send(), await send()], ["accepted", "duplicate"]);
  const marks = await miniflare.getKVNamespace("SEEN");
  await until(async () => (await marks.list()).keys.length === 1);
});

test("what the example consumer would deploy handles an event", async (t) => {
  const lines = [];
  const { shown, miniflare } = dryRun(t, "examples/consumer/wrangler.toml", {
    queueProducers: { EVENTS: "events" },
    queueConsumers: { events: { maxBatchTimeout: 0 } },
    handleStructuredLogs: ({ message }) => lines.push(message),
  });
  assert.match(shown, /env.HOOKSILL \(hooksill\) +Worker/);
  await (await miniflare.getQueueProducer("EVENTS")).send(testEnvelope({ id: "e1", body: "abc" }));
  const logged = await until(() => lines.find((line) => line.includes("consumed")));
  assert.deepEqual(JSON.parse(logged), { consumed: "test", id: "e1", type: null, bytes: 3 });
});
