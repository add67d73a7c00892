// The examples in the README and the docs, run as they are written.

import { createVerifier } from "hooksill";
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { parse } from "smol-toml";
import { feeder, SECRET, standard } from "../support/deliveries.js";
import { examples } from "../support/examples.js";
import { freePort } from "../support/server.js";
import { until } from "../support/until.js";

const PAGES = [
  "README.md",
  "SECURITY.md",
  "CONTRIBUTING.md",
  ...readdirSync("docs", { recursive: true })
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];

test("the README's server receives a delivery", async (t) => {
  const port = await freePort();
  const env = { ...process.env, PORT: port, USHER_WEBHOOK_SECRET: SECRET };
  const server = spawn(
    process.execPath,
    ["--input-type=module", "-e", examples("README.md", "js")[0]],
    { env },
  );
  t.after(() => server.kill());
  const printed = once(server.stdout, "data");
  const post = () =>
    fetch(`http://127.0.0.1:${port}`, { method: "POST", ...standard({ id: "msg_1" }) });
  assert.equal((await until(() => post().catch(() => {}))).status, 200);
  assert.equal(String(await printed), "msg_1 test\n");
});

for (const page of ["docs/npm.md", "docs/troubleshooting.md"]) {
  test(`the example in ${page} prints what it says`, () => {
    const [code] = examples(page, "js");
    const printed = execFileSync(process.execPath, ["--input-type=module", "-e", code], {
      encoding: "utf8",
    });
    assert.equal(printed.trim(), /console\.log.* \/\/ (.+)/.exec(code)[1]);
  });
}

test("the custom senders in the docs work", () => {
  const [news, shop] = examples("docs/custom-senders.md", "toml").map(
    (toml) => Object.values(parse(toml).vars.SOURCES)[0].sender,
  );
  assert.equal(
    createVerifier({ sender: news, secrets: [SECRET] }).verify(feeder('{"message_id":"m"}')).id,
    "m",
  );
  assert.throws(
    () => createVerifier({ sender: shop, secrets: [SECRET] }).verify(feeder("")),
    /shop-signature header is missing/,
  );
});

test("every link leads somewhere", () => {
  const anchorsOf = (page) =>
    readFileSync(page, "utf8")
      .match(/(?<=^#+ ).+/gm)
      .map((title) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
  for (const page of PAGES) {
    for (const [, file, anchor] of readFileSync(page, "utf8").matchAll(
      /\]\((?!https:)([^)#]*)#?([^)]*)\)/g,
    )) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(
        existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)),
        `${page}: ${file}#${anchor}`,
      );
    }
  }
});
