// The JavaScript's format, lints and types; then it installs what the suites need.

import { findChromium } from "./chromium.js";
import { installPrograms } from "./programs.js";
import { run, unlessDone } from "./shell.js";

run("prettier", ["--check", "."]);
run("oxlint", ["--deny-warnings"]);
for (const project of [".", "npm", "npm/cli", "www", "examples"]) {
  run("tsc", ["--project", project, "--noEmit"]);
}

await findChromium();
installPrograms();
for (const folder of ["tests/sdks", "tests/frameworks"]) {
  unlessDone(`${folder}/node_modules/.stamp`, [`${folder}/package-lock.json`], () =>
    run("npm", ["ci", "--ignore-scripts", "--no-audit", "--loglevel=error", `--prefix=${folder}`]),
  );
}
