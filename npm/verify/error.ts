import { type ErrorCode, SETUP_CODES } from "./wasm/from-rust.js";

export type { ErrorCode };

/** Its message never holds a secret or a computed signature. */
export class VerificationError extends Error {
  override name = "VerificationError";
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** Whether the receiver's own settings are at fault, and not the delivery. */
export function isInSetup(code: ErrorCode | undefined): boolean {
  return code === "wasm_unavailable" || SETUP_CODES.includes(code ?? "");
}

/** Calls into the core, which throws `[code, message]`. */
export function call<T>(intoCore: () => T): T {
  try {
    return intoCore();
  } catch (thrown) {
    throw Array.isArray(thrown) ? new VerificationError(thrown[0], thrown[1]) : thrown;
  }
}

/** Names a value's type for a message, never the value. */
export function typeOf(value: unknown): string {
  return value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
}
