// The JavaScript's format, lints, types and suites.

import { resolve } from "node:path";
import { run, together } from "./shell.js";

// Every suite loads the same large packages.
process.env.NODE_COMPILE_CACHE ??= resolve("node_modules/.cache/compiled");

await together(["scripts/build.js"], ["scripts/install-for-tests.js"]);
run("node", ["scripts/wasm.js", "sql-suite"]);
run("prettier", ["--check", "."]);
run("oxlint", ["--deny-warnings"]);
for (const project of [".", "npm", "npm/cli", "www", "examples", "src/cloudflare/shell"]) {
  run("tsc", ["--project", project, "--noEmit"]);
}
run("node", ["--test", "--test-concurrency=3", "--test-timeout=300000", "tests/**/*.test.js"]);
