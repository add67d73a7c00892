// A request in the forms that JavaScript has it.

import { typeOf, VerificationError } from "./error.js";
import { encoder } from "./text.js";

/** The body exactly as it arrived. Prefer bytes: decoding them as text can change them. */
export type Body = string | Uint8Array | ArrayBuffer;

type HeaderValue = string | number | readonly string[] | null | undefined;

/** `Headers`, a `Map`, a list of pairs or a plain object. Names match in any case. */
export type HeadersLike =
  Iterable<readonly [string, HeaderValue]> | Readonly<Record<string, HeaderValue>>;

export interface Delivery {
  body: Body;
  headers: HeadersLike;
  /** The public URL, for senders that sign it. */
  url?: string | URL;
  /** The default is `"POST"`. */
  method?: string;
  /** The time to judge the timestamp by. The default is the clock's. */
  now?: Date;
}

/** Wasm memory never shrinks, so one huge body would be paid for until the process ends. */
export const MAX_BODY_BYTES = 100 * 1024 * 1024;

export function rawBody(body: unknown): string | Uint8Array {
  const raw = typeof body === "string" ? body : asBytes(body);
  if (raw.length > MAX_BODY_BYTES) {
    throw new VerificationError("body_too_large", `the body is over ${MAX_BODY_BYTES} bytes`);
  }
  return raw;
}

export function bodyBytes(body: unknown): Uint8Array {
  const raw = rawBody(body);
  return typeof raw === "string" ? encoder.encode(raw) : raw;
}

// No `instanceof` here: test runners and sandboxes have their own `Uint8Array`.
function asBytes(body: unknown): Uint8Array {
  if (ArrayBuffer.isView(body)) {
    const isBytes = (body as Uint8Array).BYTES_PER_ELEMENT === 1;
    return isBytes
      ? (body as Uint8Array)
      : new Uint8Array(body.buffer, body.byteOffset, body.byteLength);
  }
  if (Object.prototype.toString.call(body) === "[object ArrayBuffer]") {
    return new Uint8Array(body as ArrayBuffer);
  }
  throw new VerificationError(
    "body_not_raw",
    `the body must be the raw string or bytes, but its type is ${typeOf(body)}. Read it before any ` +
      'JSON parser does: `await request.arrayBuffer()`, or in Express `express.raw({ type: "*/*" })`',
  );
}

export function forEachHeader(
  headers: HeadersLike,
  visit: (name: string, value: HeaderValue) => void,
): void {
  if (typeof headers !== "object" || headers === null) {
    throw new VerificationError(
      "missing_header",
      `the headers must be an object, but their type is ${typeOf(headers)}`,
    );
  }
  if (Symbol.iterator in headers) for (const [name, value] of headers) visit(String(name), value);
  else for (const name of Object.keys(headers)) visit(name, headers[name]);
}

/** Unix milliseconds. A number is refused, since it could as well be seconds. */
export function timeOf(date: Date | undefined, option: string): number {
  const time = date === undefined ? Date.now() : date?.getTime?.();
  if (!Number.isFinite(time)) throw new TypeError(`\`${option}\` must be a valid Date`);
  return time;
}
