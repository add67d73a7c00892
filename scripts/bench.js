// Runs the named benchmarks in benches/, or those of the npm package.

import { cpus } from "node:os";
import { run } from "./shell.js";

run("node", ["scripts/build.js"]);
console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0].model}`);
const names =
  process.argv.length > 2
    ? process.argv.slice(2)
    : ["verify", "overhead", "keys", "footprint", "explain"];
for (const name of names) run("node", ["--expose-gc", `benches/${name}.js`]);
