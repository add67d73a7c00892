// The Rust's format, lints and tests, and that the crate can be packed.

import { getPriority, setPriority } from "node:os";
import { run } from "./shell.js";

// Nothing waits for these, so they take the time that the build and the suites leave idle.
setPriority(Math.max(getPriority(), 10));

const EVERYTHING = ["--locked", "--workspace", "--features=hooksill-wasm/tools"];
const BUILT_FOR_WASM = [...EVERYTHING, "--exclude=hooksill-fuzz", "--exclude=hooksill-bindgen"];
const [WASM, STRICT] = ["--target=wasm32-unknown-unknown", ["--", "--deny=warnings"]];

run("cargo", ["fmt", "--all", "--check"]);
run("node", ["scripts/layout.js"]);
run("cargo", ["clippy", ...EVERYTHING, "--all-targets", ...STRICT]);
run("cargo", ["clippy", ...BUILT_FOR_WASM, WASM, ...STRICT]);
// The core with none of its features.
run("cargo", ["clippy", "--locked", "--package=hooksill-wasm", WASM, ...STRICT]);
run("cargo", ["test", ...EVERYTHING]);
run("cargo", ["package", "--locked", "--allow-dirty", "--package=hooksill-core", "--no-verify"]);
