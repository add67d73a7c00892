// Every check and suite.

import { installLinters, installTarget } from "./rustup.js";
import { run, together } from "./shell.js";

installTarget();
installLinters();
await together(
  ["scripts/check-rust.js"],
  ["scripts/check-js.js"],
  ["scripts/install-for-tests.js"],
);
run("node", ["--test", "--test-concurrency=3", "--test-timeout=300000", "tests/**/*.test.js"]);
