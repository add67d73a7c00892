// The full build of the core: every sender, and what `explain`, the pages and the command line need.

import compile from "#tools-wasm";
import * as glue from "../../generated/tools.js";
import { call } from "../error.js";
import { type FullCore, start } from "./core.js";

let started: FullCore | undefined;

export function startFullCore(): FullCore {
  return (started ??= start(glue, compile));
}

export function tools<T>(use: (core: typeof glue) => T): T {
  return call(() => use(startFullCore().glue));
}
