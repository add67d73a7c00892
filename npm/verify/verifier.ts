import type { Delivery } from "./delivery.js";
import { VerificationError } from "./error.js";
import { type VerifiedEvent, verifiedEvent } from "./event.js";
import { withKey } from "./fetch-key.js";
import { refuseUnknown } from "./known-options.js";
import { Prepared } from "./wasm/prepared.js";
import { settingsJson, VERIFIER_OPTIONS, type VerifierOptions } from "./settings.js";

export type { VerifiedEvent, VerifierOptions };

export interface Verifier {
  /** Throws a `VerificationError` unless the delivery is authentic and fresh. */
  verify(delivery: Delivery): VerifiedEvent;
  /** The same, and fetches the sender's key where it is not among `secrets`. */
  verifyAsync(delivery: Delivery): Promise<VerifiedEvent>;
}

/** Checks the sender and the secrets at once, and throws a `VerificationError` for a mistake. */
export function createVerifier(options: VerifierOptions): Verifier {
  refuseUnknown(options, VERIFIER_OPTIONS);
  const prepared = preparedFor(options);
  const { fetch } = options;
  return {
    verify: (delivery) => prepared.verify(delivery, verifiedEvent),
    verifyAsync: (delivery) =>
      withKey(prepared, delivery, fetch, (one) => one.verify(delivery, verifiedEvent)),
  };
}

/** A build runs the top of a module too, and seldom has secrets. */
export function preparedFor(options: VerifierOptions, more?: object): Prepared {
  const settings = settingsJson(options, more);
  try {
    return new Prepared(settings);
  } catch (error) {
    const isUnset = error instanceof VerificationError && error.code === "invalid_secret";
    if (!isUnset || [options.secrets].flat().some(Boolean)) throw error;
    throw new VerificationError(
      error.code,
      `${error.message}. If it is unset only in a build, such as \`next build\`, give ` +
        "`createReceiver` a function, `secrets: () => [process.env.SECRET]`, or call " +
        "`createVerifier` in your handler",
    );
  }
}
