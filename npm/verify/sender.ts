import type { SenderName } from "../generated/senders.js";

/** A built-in sender's name, or a description of another. */
export type Sender = SenderName | (string & {}) | SenderDescription;

/** Where a value is. With `prefix`, the header is a list, and the entries that start so count. */
type Place =
  | { header: string | string[]; prefix?: string }
  | { body: string }
  | { query: string }
  | { form: string };

interface Scheme {
  signature?: Place & { separator?: string };
  algorithm?:
    | "hmac-sha256"
    | "hmac-sha1"
    | "hmac-sha512"
    | "ed25519"
    | "ed25519-sha256"
    | "ecdsa-p256"
    | "token";
  encoding?: "hex" | "base64" | "base64url";
  /** How the secret becomes a key. The default is `"text"`. */
  key?: "text" | "html" | "base64" | "hex" | "whsec" | "whpk";
  /** What is signed, such as `"{timestamp}.{body}"`. */
  signed?: string;
  /** Must be `false` if `signed` leaves the body out. */
  body_signed?: boolean;
  each?: string | false;
  timestamp?: (Place & { unit?: "s" | "ms" | "rfc3339" }) | false;
  id?: Place | false;
  type?: Place | Place[] | false;
  type_else?: Place | false;
  dedupe?: "id" | "signed";
}

interface Handshake {
  method?: "GET" | "POST";
  when: Place & { equals?: string };
  unless?: Place;
  signed?: boolean;
  token?: Place;
  echo?: Place;
  status?: number;
  reply?: string;
}

/** The same keys as in `wrangler.toml`. `false` removes a key that `extends` brought. */
export interface SenderDescription extends Scheme {
  extends?: SenderName;
  title?: string;
  tolerance?: number | false;
  deadline_ms?: number;
  variants?: Scheme[] | false;
  success?: { status?: number; body?: string } | false;
  error_bodies?: boolean;
  /** This and the next are used by the Worker alone. */
  feed?: Record<string, unknown> | false;
  versions?: { object: string | string[]; time?: string; sequence?: string } | false;
  offers_secret?: Place | false;
  handshakes?: (Handshake | "webhook-challenge")[] | false;
}
