import { fail, output, run } from "./shell.js";
import { TARGET } from "./targets.js";

export function installTarget() {
  const targets = output("rustup", ["target", "list", "--installed"]);
  if (targets === undefined) fail("Building needs Rust. Install it from https://rustup.rs");
  if (!targets.includes(TARGET)) run("rustup", ["target", "add", TARGET]);
}

export function installLinters() {
  if (output("cargo", ["clippy", "--version"]) && output("cargo", ["fmt", "--version"])) return;
  run("rustup", ["component", "add", "clippy", "rustfmt"]);
}
