// What programs written for release 1 import, from the packed tarball.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, symlinkSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { installTarball } from "../support/tarball.js";
import released from "./1/exports.json" with { type: "json" };

const { project } = installTarball();
const require = createRequire(join(project, "main.js"));
const missing = (wanted, found) => wanted.filter((name) => !found.includes(name));

// The packaging tests show that `import` gives the same names.
test("every export and every sender is still there", () => {
  for (const [entry, names] of Object.entries(released.exports)) {
    assert.deepEqual(missing(names, Object.keys(require(entry))), [], entry);
  }
  assert.deepEqual(missing(released.senders, require("hooksill").senders), []);
});

test("a program that uses every type compiles, as a module and as CommonJS", () => {
  for (const peer of ["fastify", "@types"]) {
    symlinkSync(resolve("node_modules", peer), join(project, "node_modules", peer));
  }
  const files = ["program.mts", "program.cts"];
  for (const file of files) cpSync("tests/released/1/program.ts", join(project, file));
  const compilerOptions = { strict: true, noEmit: true, module: "nodenext", types: ["node"] };
  writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files }));
  const { status, stdout } = spawnSync("npx", ["tsc", "--project", project], { encoding: "utf8" });
  assert.deepEqual([stdout, status], ["", 0]);
});

test("a P-256 test key pair that release 1 generated still signs and verifies", () => {
  const { createVerifier, sign } = require("hooksill");
  const secret = "MDECAQEEIBrDiVO4vH/4qlJsut6+uD5uGqdKdOM1z1zd4BCnTSVKoAoGCCqGSM49AwEH";
  const secrets = [
    "MFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAEf+IdcMRTHqALf1NNk4P5XUgw6ERol6AgEsv+LDweY6D55d5HzqkxBJTZC2sQSzGX1Bb4WOpREcBkjs0A/LBFlg==",
  ];
  const delivery = sign({ sender: "sendgrid", secret, body: "[]" });
  assert.equal(createVerifier({ sender: "sendgrid", secrets }).verify(delivery).secretIndex, 0);
});
