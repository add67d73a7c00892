import { core } from "./wasm/core.js";
import { type Body, bodyBytes, timeOf } from "./delivery.js";
import { call } from "./error.js";
import type { Sender } from "./sender.js";
import { settingsJson } from "./settings.js";

export interface SignOptions<B extends Body = Body> {
  sender: Sender;
  /** For a public-key sender, the private key. */
  secret: string;
  body: B;
  /** For senders that put the id in a header. The default is a random one. */
  id?: string;
  /** The default is now. */
  timestamp?: Date;
  /** For senders that sign the URL. */
  url?: string | URL;
  /** With a `whsk_` key, signs `v2a` and not `v1a`. */
  endpointId?: string;
}

export interface SignedDelivery<B extends Body = Body> {
  headers: Record<string, string>;
  /** The body that was given, unless the sender puts the signature inside it. */
  body: B | string;
  /** Present if a `url` was given. Twilio adds a parameter to it. */
  url?: string;
}

/** Signs a delivery as the sender would, to test a receiver. */
export function sign<B extends Body>(options: SignOptions<B>): SignedDelivery<B> {
  const { secret, body, url, id = randomId() } = options;
  const settings = settingsJson({ ...options, secrets: [secret] }, { id, url });
  const signed = JSON.parse(
    call(() => core().sign(settings, bodyBytes(body), timeOf(options.timestamp, "timestamp"))),
  );
  return {
    headers: Object.fromEntries(signed.headers),
    body: signed.body ?? body,
    ...(signed.url && { url: signed.url }),
  };
}

// `randomUUID` is missing from pages that are served over plain HTTP.
function randomId(): string {
  const parts = Array.from(crypto.getRandomValues(new Uint32Array(4)), (part) => part.toString(36));
  return `msg_${parts.join("")}`;
}
