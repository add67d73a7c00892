// Builds the Worker into build/ and the npm package into dist/, skipping what has not changed.

import { existsSync } from "node:fs";
import { installTarget } from "./rustup.js";
import { run, sources, together, unlessDone } from "./shell.js";

if (!existsSync("node_modules/binaryen")) run("npm", ["ci", "--ignore-scripts"]);

installTarget();
await together(["scripts/wasm.js", "worker"], ["scripts/wasm.js", "core"]);

// Imported only now: these two need the packages that were installed above.
const { buildPackage } = await import("./package.js");
const built = ["build/.stamp", "npm/generated/.stamp"];
unlessDone("dist/.stamp", [...sources(["npm", "scripts"]), ...built, "package.json"], buildPackage);

const { buildPages } = await import("./pages.js");
unlessDone(
  "dist/.www-stamp",
  [...sources(["www"]), "dist/.stamp", "package-lock.json"],
  buildPages,
);
