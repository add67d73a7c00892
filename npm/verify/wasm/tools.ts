// The larger build of the core, with what `explain`, the pages and the command line need.

import compile from "#tools-wasm";
import * as glue from "../../generated/tools.js";
import { call } from "../error.js";

let started: unknown;

export function tools<T>(use: (core: typeof glue) => T): T {
  started ??= glue.initSync({ module: compile() });
  return call(() => use(glue));
}
