// Runs another script on a Node that wrangler accepts, with the packages installed.

import { existsSync } from "node:fs";
import { addToPath, fail, output, run, unlessDone } from "./shell.js";

process.env.HOOKSILL_FIRST_NODE ??= process.execPath;
const [major, minor] = process.versions.node.split(".").map(Number);
if (major < 22 || (major === 22 && minor < 19)) {
  if (!existsSync(".tools/node/bin/node")) {
    if (!output("micromamba", ["--version"])) {
      fail(
        `wrangler needs Node 22.19 or later, and this is ${process.version}. Install a newer one from https://nodejs.org`,
      );
    }
    run("micromamba", ["create", "-y", "-p", "./.tools/node", "-c", "conda-forge", "nodejs=24"]);
  }
  addToPath(".tools/node/bin");
}

unlessDone("node_modules/.stamp", ["package-lock.json"], () =>
  run("npm", ["ci", "--ignore-scripts"]),
);

const [script, ...args] = process.argv.slice(2);
run("node", [`scripts/${script}.js`, ...args]);
