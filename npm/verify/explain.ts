import { type Delivery, timeOf } from "./delivery.js";
import { type ErrorCode, VerificationError, type VerifierOptions } from "./index.js";
import { fromBase64 } from "./text.js";
import { caseOf } from "./wasm/case.js";
import { tools } from "./wasm/tools.js";

export type CauseCode =
  | "body_reserialized"
  | "body_escapes_changed"
  | "body_line_endings"
  | "body_trailing_newline"
  | "body_bom"
  | "body_charset"
  | "body_base64"
  | "body_gzip"
  | "body_buffer_json"
  | "form_reencoded"
  | "form_unwrapped"
  | "secret_whitespace"
  | "secret_quoted"
  | "secret_used_raw"
  | "secret_used_decoded"
  | "secret_wrong_kind"
  | "signature_encoding"
  | "wrong_algorithm"
  | "wrong_sender"
  | "url_changed"
  | "timestamp_milliseconds"
  | "timestamp_stale"
  | "unexplained";

export interface Cause {
  code: CauseCode;
  /** True if undoing this accident, with the other proven ones, makes the signature match. */
  proven: boolean;
  message: string;
  fix: string;
}

export interface Explanation {
  /** What `verify` says. A repaired request is never valid. */
  valid: boolean;
  code?: ErrorCode;
  message?: string;
  /** The sender's name, as given or as detected from the headers; `"custom"` for a description. */
  sender?: string;
  /** Other senders that fit the request just as well, where the sender was detected. */
  alike?: string[];
  /** Where it was detected: true if the request may as well be from one that is not built in. */
  guessed?: boolean;
  /** The simplest first. */
  causes: Cause[];
  /** Whether the signature matches the request as it is, whatever the time. */
  authentic: boolean;
  /** The time that the request claims. A negative age is in the future. */
  time?: { timestamp: Date; ageSeconds: number; tolerance?: number; fresh: boolean };
  /** What an authentic request says of its event. */
  event?: {
    id?: string;
    type?: string;
    secretIndex: number;
    idSigned: boolean;
    bodySigned: boolean;
  };
  /** How the check went, in words. `content` is the first 64 KiB of the `contentBytes` signed. */
  steps?: { key: string; content: Uint8Array; contentBytes: number; comparison: string };
  /** What was signed, where a proven cause shows that it is not what was given. */
  signed?: { body?: Uint8Array; url?: string };
}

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
