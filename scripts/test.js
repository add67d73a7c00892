// Every check and suite.

import { run, together } from "./shell.js";

await together(
  ["scripts/check-rust.js"],
  ["scripts/check-js.js"],
  ["scripts/install-for-tests.js"],
);
run("node", ["--test", "--test-concurrency=3", "--test-timeout=300000", "tests/**/*.test.js"]);
