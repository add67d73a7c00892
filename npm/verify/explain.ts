import { type Delivery, timeOf } from "./delivery.js";
import { VerificationError, type VerifierOptions } from "./index.js";
import { fromBase64 } from "./packages.js";
import { caseOf } from "./wasm/case.js";
import type { Cause, CauseCode, Explanation } from "./wasm/from-rust.js";
import { tools } from "./wasm/tools.js";

export type { Cause, CauseCode, Explanation };

export interface ExplainOptions extends Partial<VerifierOptions>, Delivery {}

/** Says why a delivery does not verify. Bad input is reported, never thrown. */
export function explain(options: ExplainOptions): Explanation {
  try {
    const json = tools((core) => core.explain(...caseOf(options), timeOf(options.now, "now")));
    return JSON.parse(json, revive);
  } catch (error) {
    const code = error instanceof VerificationError ? error.code : "invalid_scheme";
    return { valid: false, authentic: false, code, message: (error as Error).message, causes: [] };
  }
}

function revive(key: string, value: unknown): unknown {
  if (value === null) return undefined;
  if (key === "timestamp") return new Date(value as number);
  return key === "content" || key === "body" ? fromBase64(value as string) : value;
}
