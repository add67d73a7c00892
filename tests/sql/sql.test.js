// The suite of the `Sql` trait, on a Durable Object's storage.

import { buildSync } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import assert from "node:assert/strict";
import { test } from "node:test";
import { compatibilityDate } from "../support/workerd.js";

const BUILT = "target/sql-suite";
const ENTRY = `import { DurableObject } from "cloudflare:workers";
import { caseNames, runCase } from "./index.js";
export class Database extends DurableObject {
  run(index) { runCase(index, this.ctx); }
}
export default {
  async fetch(request, env) {
    const results = {};
    for (const [index, name] of caseNames().entries())
      results[name] = await env.DATABASE.getByName(name).run(index).then(() => "passed", String);
    return Response.json(results);
  },
};`;

test("the Sql suite on workerd", async (t) => {
  const { outputFiles } = buildSync({
    stdin: { contents: ENTRY, resolveDir: BUILT },
    bundle: true,
    format: "esm",
    external: ["cloudflare:*", "*.wasm"],
    write: false,
    logLevel: "error",
  });
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      cf: false,
      compatibilityDate,
      modules: [
        { type: "ESModule", path: `${BUILT}/entry.js`, contents: outputFiles[0].text },
        { type: "CompiledWasm", path: `${BUILT}/index_bg.wasm` },
      ],
      durableObjects: { DATABASE: { className: "Database", useSQLite: true } },
    }),
  );
  t.after(() => miniflare.dispose());
  const results = Object.entries(await (await miniflare.dispatchFetch("http://suite/")).json());
  assert.ok(results.length > 0);
  for (const [name, result] of results) await t.test(name, () => assert.equal(result, "passed"));
});
