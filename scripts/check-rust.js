// The Rust's format, lints and tests, and the crate as it would be published.

import { output, run } from "./shell.js";

if (!output("cargo", ["clippy", "--version"]) || !output("cargo", ["fmt", "--version"])) {
  run("rustup", ["component", "add", "clippy", "rustfmt"]);
}

const EVERYTHING = ["--locked", "--workspace", "--features=hooksill-wasm/tools"];
const [WASM, STRICT] = ["--target=wasm32-unknown-unknown", ["--", "--deny=warnings"]];

run("cargo", ["fmt", "--all", "--check"]);
run("node", ["scripts/layout.js"]);
run("cargo", ["clippy", ...EVERYTHING, "--all-targets", ...STRICT]);
run("cargo", ["clippy", ...EVERYTHING, "--exclude=hooksill-fuzz", WASM, ...STRICT]);
// The core with none of its features.
run("cargo", ["clippy", "--locked", "--package=hooksill-wasm", WASM, ...STRICT]);
run("cargo", ["test", ...EVERYTHING, "--exclude=hooksill-fuzz"]);
// The packed crate has none of our profiles. With this it reuses what the tests compiled.
const REUSE = "--config=profile.dev.debug=false";
run("cargo", ["package", "--locked", "--allow-dirty", "--package=hooksill-core", REUSE]);
