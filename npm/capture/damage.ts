// What has lost too much for any verdict to be about the delivery.

import { byteString } from "./bytes.js";
import { type Capture, CaptureError, CUT_OFF, declaredLength } from "./capture.js";
import { isOpenJson } from "./framing.js";

const TRACED = /^0000: (?:[A-Z]+ \/|50 4f )| HTTP\/1\.[01](?:\.\r?$|\[\\r\])/m;
const REDACTED = /^\W*(?:redacted|filtered|hidden|masked)\W*$|\*{3}/i;

export function refuseIfIllSaved(text: string): void {
  const start = text.slice(0, 8192);
  // A body may quote a trace, so the marks of one count only above it.
  const header = Math.max(start.search(/^(?:host|content-)|sig|hmac/im), 0);
  const head = start.slice(0, header) + start.slice(header).split(/\n\r?\n/, 1)[0];
  if (/^(?:\xff\xfe|\xfe\xff)/.test(head)) {
    throw new CaptureError("the request is saved as UTF-16. Save it as UTF-8");
  }
  if (/^[^\n]*\r[\w-]+: [^\n]*$/.test(start)) {
    throw new CaptureError("the request's lines end in CR alone. Save it with LF or CRLF");
  }
  // `tcpdump -A` keeps ASCII as it is, and shows other bytes as dots.
  const hasLostBytes = head.includes("Flags [P.]") && /\n\{.*\.\./.test(start);
  if (TRACED.test(head) || hasLostBytes) {
    throw new CaptureError(
      "this is a trace of the connection, which changes bytes to show them. Save the request itself",
    );
  }
}

/** `body` is one that was given apart. */
export function lossIn(capture: Capture, body = capture.body): string | undefined {
  const isShort = body && body.length < (declaredLength(capture) ?? 0);
  if (isShort && isOpenJson(byteString(body))) return CUT_OFF;
  const signatures = capture.headers.filter(([name]) =>
    /signature(?:-\d+)?$|hmac-sha256$/.test(name),
  );
  const isBlank = signatures.every(([, value]) => REDACTED.test(value.slice(0, 200)));
  return signatures.length > 0 && isBlank
    ? "the signature was blanked out when this was saved. Save it whole"
    : undefined;
}
