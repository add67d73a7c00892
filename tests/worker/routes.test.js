import assert from "node:assert/strict";
import { test } from "node:test";
import { SECRET, standard } from "../support/deliveries.js";
import { startWorker } from "../support/workerd.js";

test("only a POST to a source can succeed", async (t) => {
  const worker = await startWorker(t, { usher: {} });
  for (const path of ["usher/", "usher?x=1", "usher/?x=/y"]) {
    assert.equal(await worker.send(path, standard({})), "200 accepted");
  }
  for (const path of [
    "/",
    "/usher",
    "/hooks",
    "/hooks/",
    "/hooks/Usher",
    "/hooks/usher/x",
    "/hook/usher",
  ]) {
    assert.equal(
      (await worker.request(path, { method: "POST", ...standard({}) })).status,
      404,
      path,
    );
  }
  for (const method of ["GET", "HEAD", "PUT", "OPTIONS", "PURGE"]) {
    const response = await worker.request("/hooks/usher", { method });
    assert.deepEqual([response.status, response.headers.get("allow")], [405, "POST"], method);
  }
});

test("a mistake names the source, the key and the fix, and spares the others", async (t) => {
  const mistakes = {
    typo: [{ sender: "usher", tolerence: 5 }, /`tolerence` is not a known key; use .*tolerance/],
    quoted: [
      { sender: "usher", budget_ms: "500" },
      /`budget_ms` must be a whole number .* without quotes/,
    ],
    huge: [{ sender: "usher", max_body_bytes: 26_214_401 }, /`max_body_bytes` .* to 26214400/],
    nobody: [{}, /`sender` .* no sender named "nobody"/],
    unbound: [{ sender: "usher", queue: "OTHER" }, /`queue` needs the binding OTHER/],
    "no-secret": [{ sender: "usher" }, /wrangler secret put NO_SECRET_WEBHOOK_SECRET/],
    flat: ["usher", /`SOURCES.flat` must be a table/],
  };
  const sources = Object.fromEntries(
    Object.entries(mistakes).map(([name, [settings]]) => [name, settings]),
  );
  const vars = { NO_SECRET_WEBHOOK_SECRET: "" };
  const worker = await startWorker(t, { ...sources, good: { sender: " Usher " } }, { vars });
  for (const [name, [, message]] of Object.entries(mistakes)) {
    const { answer, headers } = await worker.post(name, standard({}));
    assert.deepEqual([answer, headers.get("retry-after")], ["503 not_set_up", "30"]);
    assert.match((await worker.log(({ source }) => source === name)).detail, message);
  }
  assert.equal(await worker.send("good", standard({})), "200 accepted");
});

test("sources whose names give one secret are both refused", async (t) => {
  const usher = { sender: "usher" };
  const worker = await startWorker(t, { "shop-eu": usher, shop_eu: usher, shop: usher });
  for (const name of ["shop-eu", "shop_eu"]) {
    assert.equal(await worker.send(name, standard({})), "503 not_set_up");
    assert.match((await worker.log(({ source }) => source === name)).detail, /would share SHOP_EU/);
  }
  assert.equal(await worker.send("shop", standard({})), "200 accepted");
});

test("SOURCES may be JSON text, and KV is optional", async (t) => {
  const vars = { SOURCES: '{"usher":{"tolerance":1000}}', USHER_WEBHOOK_SECRET: SECRET };
  const worker = await startWorker(t, {}, { vars, kv: false });
  const delivery = standard({ time: new Date(Date.now() - 900_000) });
  assert.equal(await worker.send("usher", delivery), "200 accepted");
  assert.equal(await worker.send("usher", delivery), "200 duplicate");
});
