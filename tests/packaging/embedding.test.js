// examples/shop, and other Workers that embed hooksill, from the packed tarball on workerd.

import { readBody } from "hooksill/consumer";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { parseEnv } from "node:util";
import { createTestHarness } from "wrangler";
import { startBackend } from "../support/backend.js";
import { openPage } from "../support/browser.js";
import { enter, shows } from "../support/console.js";
import { OTHER_SECRET, SECRET, standard } from "../support/deliveries.js";
import { installTarball } from "../support/tarball.js";
import { until } from "../support/until.js";

function project() {
  const { project: cwd } = installTarball();
  for (const name of ["hono", "@cloudflare"]) {
    symlinkSync(resolve("node_modules", name), join(cwd, "node_modules", name));
  }
  const run = (program, args, more) =>
    execFileSync(program, args, { cwd, encoding: "utf8", ...more });
  return {
    cwd,
    write: (file, text) => writeFileSync(join(cwd, file), text),
    tool: (name, ...args) => run(resolve("node_modules/.bin", name), args),
    hooksill: (line, more) => run(join(cwd, "node_modules/.bin/hooksill"), line.split(" "), more),
  };
}

async function serve(t, root, worker) {
  const harness = createTestHarness({
    root,
    workers: [{ configPath: "wrangler.toml", ...worker }],
  });
  t.after(() => harness.close());
  return new URL((await harness.listen()).url).origin;
}

test("the example shop", async (t) => {
  const { cwd, tool, hooksill } = project();
  cpSync("examples/shop", cwd, { recursive: true });
  hooksill("secrets --env staging");

  for (const env of ["staging", "production"]) {
    await t.test(`passes check and a dry deploy in ${env}`, () => {
      assert.equal(hooksill(`check --env ${env}`), "orders  ok\n");
      assert.match(
        tool("wrangler", "deploy", "--dry-run", "--env", env),
        new RegExp(`shop-${env}-events`),
      );
    });
  }

  await t.test("wakes its ledgers from the cron", async (t) => {
    const alerts = await startBackend(t);
    const secrets = { ALERT_URL: alerts.url, ADMIN_READ_TOKEN: "too short" };
    const workers = [{ configPath: "wrangler.toml", env: "production", secrets }];
    const harness = createTestHarness({ root: cwd, workers });
    t.after(() => harness.close());
    await harness.listen();
    await harness.getWorker().scheduled({ cron: "*/15 * * * *", scheduledTime: new Date() });
    const { source, code } = JSON.parse((await until(() => alerts.requests[0])).body);
    assert.deepEqual([source, code], ["orders", "not_set_up"]);
  });

  const origin = await serve(t, cwd, { env: "staging" });
  const base = `${origin}/webhooks`;
  const { ADMIN_TOKEN } = parseEnv(readFileSync(join(cwd, ".dev.vars"), "utf8"));
  const admin = (path, init) =>
    fetch(`${base}/admin/sources/orders${path}`, {
      headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
      ...init,
    });

  await t.test("consumes a tenant's orders, small and large", async () => {
    await admin("/tenants/acme", { method: "PUT", body: JSON.stringify({ secrets: [SECRET] }) });
    for (const [id, padding] of Object.entries({ small: 0, large: 2_000_000 })) {
      const body = JSON.stringify({ type: "order.paid", order: { id } }) + " ".repeat(padding);
      const sent = await fetch(`${base}/hooks/orders/acme`, {
        method: "POST",
        ...standard({ id, body }),
      });
      assert.equal(sent.status, 200);
      const order = await until(() =>
        fetch(`${origin}/orders/acme/${id}`).then((got) => got.ok && got),
      );
      assert.deepEqual(await order.json(), { status: "order.paid", bytes: body.length });
    }
    for (const path of ["/hooks/orders/acme", "/webhooks/other/hooks/orders/acme"]) {
      assert.equal((await fetch(origin + path, { method: "POST", ...standard({}) })).status, 404);
    }
  });

  await t.test("has its console under the base", async (t) => {
    const page = await openPage(t);
    const reply = await page.goto(`${base}/console`);
    assert.match(reply.headers()["content-security-policy"], /frame-ancestors 'none'/);
    await enter(page, "#token", ADMIN_TOKEN);
    await enter(page, "#find-id", "large");
    await shows(page, '[data-fact="Tenant"]', "acme");
    await enter(page, "[name=tenant]", "nobody");
    await shows(page, "#events", "No event matches");
  });
});

test("init --existing gives a typed module that works as it says, with tenants of one's own", async (t) => {
  const { cwd, write, tool, hooksill } = project();
  write("wrangler.toml", 'name = "app"\nmain = "index.ts"\ncompatibility_date = "2026-12-01"\n');
  hooksill("init shop=standard --existing --tenants");
  write(
    "index.ts",
    `import Receiver, { type Tenant } from "hooksill/worker";
    import { queue, scheduled, webhooks } from "./hooksill.js";
    export { Ledger } from "./hooksill.js";
    export class Extended extends Receiver<{ NAME: string }> {
      name = (): string => this.env.NAME;
    }
    let last: unknown = {};
    const get = (key: string): Tenant | null => (key === "shop/acme" ? { secrets: ["${SECRET}"] } : null);
    // As after a middleware that counts the bytes.
    const restreamed = (request: Request) =>
      new Request(request, { body: request.body?.pipeThrough(new TransformStream()) });
    export default {
      fetch: (request, env, ctx) =>
        request.url.endsWith("/last")
          ? Response.json(last)
          : webhooks(restreamed(request), { ...env, TENANTS: { get }, client: {} }, ctx),
      scheduled,
      queue: (batch, env, ctx) => ((last = batch.messages.at(-1)?.body), queue(batch, env, ctx)),
    } satisfies ExportedHandler<{}>;`,
  );
  const types = ["@cloudflare/workers-types"];
  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "preserve",
    lib: ["es2023"],
    types,
  };
  write("tsconfig.json", JSON.stringify({ compilerOptions, files: ["index.ts"] }));
  tool("tsc", "--project", ".");

  const base = `${await serve(t, cwd)}/webhooks`;
  const post = async (tenant, secret) =>
    (
      await fetch(`${base}/hooks/shop/${tenant}`, {
        method: "POST",
        ...standard({ secrets: [secret] }),
      })
    ).status;
  assert.deepEqual([await post("acme", SECRET), await post("other", SECRET)], [200, 404]);

  const large = standard({ body: "x".repeat(200_000) });
  await fetch(`${base}/hooks/shop/acme`, { method: "POST", ...large });
  const envelope = await until(async () => {
    const last = await (await fetch(new URL("/last", base))).json();
    return last.bodyPath && last;
  });
  assert.ok(Buffer.from(large.body).equals(await readBody(envelope, base)));

  // Reports gather in the isolate only if a new `env` for each request does not empty it.
  for (let sent = 0; sent < 20; sent++) assert.equal(await post("acme", OTHER_SECRET), 401);
  const { ADMIN_TOKEN } = parseEnv(readFileSync(join(cwd, ".dev.vars"), "utf8"));
  const ask = async (path) =>
    (
      await fetch(`${base}/admin/sources/shop${path}`, {
        headers: { authorization: `Bearer ${ADMIN_TOKEN}` },
      })
    ).json();
  await until(async () => (await ask("")).ledger.refusals.signature_mismatch === 20);
  assert.ok((await ask("/rejections")).rejections.length < 6);
});
