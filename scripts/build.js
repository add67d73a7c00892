// Builds the Worker into build/ and the npm package into dist/, skipping what has not changed.
// The Rust tools that it needs are installed into .tools/.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { resolve } from "node:path";
import { fail, output, run, sources, together, unlessDone } from "./shell.js";
import { TARGET } from "./targets.js";

const WORKER_BUILD = "0.8.7";
const WASM_BINDGEN = /^wasm-bindgen = "=(.+)"/m.exec(readFileSync("Cargo.toml", "utf8"))?.[1];

function installRustTools() {
  const targets = output("rustup", ["target", "list", "--installed"]);
  if (targets === undefined) fail("Building needs Rust. Install it from https://rustup.rs");
  if (!targets.includes(TARGET)) run("rustup", ["target", "add", TARGET]);

  // Debug builds of the tools take a third of the time, and run fast enough.
  const env = { CARGO_TARGET_DIR: resolve(".tools/target"), CARGO_PROFILE_DEV_DEBUG: "0" };
  for (const [crate, version, bin] of [
    ["worker-build", WORKER_BUILD, "worker-build"],
    ["wasm-bindgen-cli", WASM_BINDGEN ?? "", "wasm-bindgen"],
  ]) {
    if (output(`.tools/bin/${bin}`, ["--version"])?.includes(version)) continue;
    const options = ["--locked", "--debug", "--root", ".tools", "--bin", bin];
    run("cargo", ["install", `${crate}@${version}`, ...options], env);
  }
  rmSync(env.CARGO_TARGET_DIR, { recursive: true, force: true });
}

if (!existsSync("node_modules/binaryen")) run("npm", ["ci", "--ignore-scripts"]);

installRustTools();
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
