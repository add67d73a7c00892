// Builds the Worker into build/ and the npm package into dist/, skipping what has not changed.
// wasm-bindgen is installed into .tools/.

import { existsSync, readFileSync } from "node:fs";
import { installTarget } from "./rustup.js";
import { output, run, sources, together, unlessDone } from "./shell.js";

const WASM_BINDGEN = /^wasm-bindgen = "=(.+)"/m.exec(readFileSync("Cargo.toml", "utf8"))?.[1] ?? "";

function installBindgen() {
  if (output(".tools/bin/wasm-bindgen", ["--version"])?.includes(WASM_BINDGEN)) return;
  // A debug build takes a third of the time, and runs fast enough.
  const options = ["--locked", "--debug", "--root", ".tools", "--bin", "wasm-bindgen"];
  run("cargo", ["install", `wasm-bindgen-cli@${WASM_BINDGEN}`, ...options], {
    CARGO_PROFILE_DEV_DEBUG: "0",
  });
}

if (!existsSync("node_modules/binaryen")) run("npm", ["ci", "--ignore-scripts"]);

installTarget();
installBindgen();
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
