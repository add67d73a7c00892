// The Rust core, started at its first use.

import compile from "#verify-wasm";
import * as glue from "../../generated/verify.js";

let started: WebAssembly.Memory | undefined;

export function memory(): WebAssembly.Memory {
  return (started ??= glue.initSync({ module: compile() }).memory);
}

export function core(): typeof glue {
  memory();
  return glue;
}
