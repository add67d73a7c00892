import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { startDevServer } from "../support/dev-server.js";
import { until } from "../support/until.js";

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

for (const config of ["wrangler.toml", "examples/consumer/wrangler.toml"]) {
  test(`${config} passes a dry run of wrangler deploy`, () => {
    const shown = execFileSync("npx", ["wrangler", "deploy", "--dry-run", "-c", config], {
      encoding: "utf8",
    });
    assert.match(shown, /Total Upload/);
  });
}
