// The Rust core, started at its first use. A small build serves most senders, so that few programs
// carry the public-key code of the full one.

import compile, { loadFull } from "#verify-wasm";
import type * as fullGlue from "../../generated/tools.js";
import * as glue from "../../generated/verify.js";
import { call, VerificationError } from "../error.js";
import { FEATURE_OFF } from "./from-rust.js";

export interface Core<Glue = typeof glue> {
  glue: Glue;
  memory: WebAssembly.Memory;
}

export type FullCore = Core<typeof fullGlue>;
type Exports = Omit<typeof glue, "default" | "initSync">;

let small: Core | undefined;
let startFull: (() => FullCore) | undefined;

export function start<Glue extends Pick<typeof glue, "initSync">>(
  glue: Glue,
  compile: () => WebAssembly.Module,
): Core<Glue> {
  try {
    return { glue, memory: glue.initSync({ module: compile() }).memory };
  } catch (error) {
    throw new VerificationError(
      "wasm_unavailable",
      "WebAssembly with SIMD cannot run here; in a page, add 'wasm-unsafe-eval' to the " +
        `\`script-src\` of its Content Security Policy (${error})`,
    );
  }
}

const smallCore = (): Core => (small ??= start(glue, compile));

export const core = (): typeof glue => smallCore().glue;

export function provideFullCore(starter: () => FullCore): void {
  startFull = starter;
}

export function fullCore(): FullCore {
  startFull ??= loadFull() as typeof startFull;
  if (startFull) return startFull();
  throw new VerificationError(
    "invalid_scheme",
    'this sender needs code that bundles leave out; add `import "hooksill/all-senders"` before it',
  );
}

/** Calls the small build, or the full one if the sender turns out to need it. */
export function inEitherCore<T>(use: (core: Core<Exports>) => T): T {
  return call(() => {
    try {
      return use(smallCore());
    } catch (thrown) {
      if (Array.isArray(thrown) && thrown[0] === FEATURE_OFF) return use(fullCore());
      throw thrown;
    }
  });
}

export type EitherCore = Core<Exports>;
