// Every check and suite.

import { installLinters, installTarget } from "./rustup.js";
import { together } from "./shell.js";

installTarget();
installLinters();
await together(["scripts/check-rust.js"], ["scripts/check-js.js"]);
