import { typeOf, VerificationError } from "./error.js";
import type { Sender } from "./sender.js";

export interface VerifierOptions {
  sender: Sender;
  /** Tried in order. An `undefined` or `null` is skipped, so an unset "previous" needs no check. */
  secrets: readonly (string | undefined | null)[];
  /** Seconds that a signed time may be off, either way. The default is the sender's. */
  tolerance?: number;
  /** The endpoint id that came with a `whpk_` key, for `v2a` signatures. */
  endpointId?: string;
}

/** The options as the core reads them. A skipped secret stays as `null`, to keep the numbering. */
export function settingsJson(options: Partial<VerifierOptions>, more?: object): string {
  const { sender, tolerance, endpointId } = options;
  const secrets = Array.isArray(options.secrets) ? options.secrets : [options.secrets];
  for (const [index, secret] of secrets.entries()) {
    if (typeof secret === "string" || secret === undefined || secret === null) continue;
    throw new VerificationError(
      "invalid_secret",
      `secret ${index + 1} must be a string, but its type is ${typeOf(secret)}`,
    );
  }
  // JSON has neither Infinity nor NaN, and would turn both into "not set".
  const seconds =
    tolerance === Infinity ? Number.MAX_SAFE_INTEGER : Number.isNaN(tolerance) ? -1 : tolerance;
  return JSON.stringify({ sender, secrets, tolerance: seconds, endpointId, ...more });
}
