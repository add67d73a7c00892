// The Rust's format, lints and tests, and that the crate can be packed.

import { giveWay, run } from "./shell.js";

giveWay();

const EVERYTHING = ["--locked", "--workspace", "--features=hooksill-wasm/tools"];
const [WASM, STRICT] = ["--target=wasm32-unknown-unknown", ["--", "--deny=warnings"]];

run("cargo", ["fmt", "--all", "--check"]);
run("node", ["scripts/layout.js"]);
run("cargo", ["clippy", ...EVERYTHING, "--all-targets", ...STRICT]);
run("cargo", ["clippy", ...EVERYTHING, "--exclude=hooksill-fuzz", WASM, ...STRICT]);
// The core with none of its features.
run("cargo", ["clippy", "--locked", "--package=hooksill-wasm", WASM, ...STRICT]);
run("cargo", ["test", ...EVERYTHING, "--exclude=hooksill-fuzz"]);
run("cargo", ["package", "--locked", "--allow-dirty", "--package=hooksill-core", "--no-verify"]);
