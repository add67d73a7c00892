// Every check and suite.

import { addLinters, addWasmTarget } from "./rustup.js";
import { run, together } from "./shell.js";

addWasmTarget();
addLinters();
await together(["scripts/build.js"], ["scripts/check-rust.js"], ["scripts/install-for-tests.js"]);
run("node", ["scripts/check-js.js"]);
run("node", ["--test", "--test-concurrency=3", "--test-timeout=300000", "tests/**/*.test.js"]);
