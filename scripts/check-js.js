// The JavaScript's format, lints and types.

import { run } from "./shell.js";

// `tsc` reads what this generates.
run("node", ["scripts/build.js"]);
run("prettier", ["--check", "."]);
run("oxlint", ["--deny-warnings"]);
for (const project of [".", "npm", "npm/cli", "www", "examples", "src/cloudflare/shell"]) {
  run("tsc", ["--project", project, "--noEmit"]);
}
