// The JavaScript's format, lints and types.

import { run } from "./shell.js";

run("prettier", ["--check", "."]);
run("oxlint", ["--deny-warnings"]);
for (const project of [".", "npm", "npm/cli", "www", "examples", "src/cloudflare/shell"]) {
  run("tsc", ["--project", project, "--noEmit"]);
}
