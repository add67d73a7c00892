// A request, as an adapter hands it over.

import { forEachHeader, type HeadersLike } from "../verify/delivery.js";
import { VerificationError } from "../verify/index.js";
import { textOf } from "../verify/text.js";

export interface Incoming<Request> {
  request: Request;
  method: string;
  url: string;
  headers: HeadersLike;
  /** Throws `body_not_raw` if something else has taken the body. */
  body(): Source;
}

export interface Source {
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>;
  /** Where the bytes were made again from text: what to do if that changed them. */
  textFix?: string;
  /** Whether that text may have lost something and show no sign of it. */
  isLossy?: boolean;
}

export function alreadyRead(fix: string): VerificationError {
  return new VerificationError("body_not_raw", `the body was read before hooksill saw it; ${fix}`);
}

/** The error for a refused body that its trip through text has changed. It may well be authentic. */
export function damageTo(body: Uint8Array, { textFix, isLossy }: Source, headers: HeadersLike) {
  if (!textFix) return undefined;
  let isDamaged = isLossy || textOf(body).includes("\uFFFD");
  forEachHeader(headers, (name, value) => {
    isDamaged ||= name.toLowerCase() === "content-length" && Number(value) !== body.length;
  });
  const message = `the body was turned into text, which changed its bytes; ${textFix}`;
  return isDamaged ? new VerificationError("body_not_raw", message) : undefined;
}
