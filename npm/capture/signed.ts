// Which of several requests is the webhook. Only the core judges a signature.

import { byteString } from "./bytes.js";
import type { Capture, Header } from "./capture.js";
import { knownHeaders } from "./names.js";

const SIGNATURE_FIELD = /(?:signature|signed_?payload)\\?["=]/i;

export function isSignature([name, value]: Header): boolean {
  const isNamedSo = /sig|hmac/.test(name) || knownHeaders().signatures.has(name);
  return isNamedSo && name !== "authorization" && /[\w+/-]{16}/.test(value);
}

/** Whether a request has a body of its own, or says that it has none. */
export function hasBody({ body, headers, method = "POST" }: Capture): boolean {
  const isEmptyAsSent =
    /^(?:GET|HEAD|DELETE)$/.test(method) ||
    headers.some(([name, value]) => name === "content-length" && value === "0");
  return isEmptyAsSent || !!body?.some((byte) => byte > 32);
}

/** Higher for a likelier webhook. `wanted` is the signature's header, where the sender is known. */
function likelihood(capture: Capture, wanted?: string): number {
  const { headers, body = new Uint8Array() } = capture;
  const marks = [
    headers.some(([name]) => name === wanted),
    headers.some(isSignature),
    SIGNATURE_FIELD.test(byteString(body.subarray(0, 64 * 1024))),
    body.some((byte) => byte > 32),
    headers.some(([name]) => knownHeaders().signatures.has(name)),
  ];
  return marks.reduce((sum, mark) => sum * 2 + Number(mark), 0);
}

/** The index of the first request that is as likely as any. */
export function likeliest(captures: Capture[], wanted?: string): number {
  const scores = captures.map((capture) => likelihood(capture, wanted));
  return scores.indexOf(Math.max(...scores));
}
