// What has lost too much for any verdict to be about the delivery.

import { byteString } from "./bytes.js";
import { type Capture, CaptureError, cutOff, declaredLength } from "./capture.js";
import { isOpenJson } from "./framing.js";

const ILL_SAVED: [start: RegExp, message: string][] = [
  [/^(?:\xff\xfe|\xfe\xff)/, "the request is saved as UTF-16. Save it as UTF-8"],
  [/^[^\n]*\r[\w-]+: [^\n]*$/, "the request's lines end in CR alone. Save it with LF or CRLF"],
  [
    /^0000: (?:[A-Z]+ \/|50 4f )| HTTP\/1\.[01](?:\.\r?$|\[\\r\])|Flags \[P\.\][^]*\n\{.*\.\./m,
    "this is a trace of the connection, which changes bytes to show them. Save the request itself",
  ],
];
const REDACTED = /^\W*(?:redacted|filtered|hidden|masked)\W*$|\*{3}/i;

export function refuseIfIllSaved(text: string): void {
  const found = ILL_SAVED.find(([start]) => start.test(text.slice(0, 8192)));
  if (found) throw new CaptureError(found[1]);
}

export function refuseIfDamaged(capture: Capture): void {
  const { body, headers } = capture;
  const isShort = body && body.length < (declaredLength(capture) ?? 0);
  if (isShort && isOpenJson(byteString(body))) throw cutOff();
  const signatures = headers.filter(([name]) => /signature(?:-\d+)?$|hmac-sha256$/.test(name));
  if (
    signatures.length > 0 &&
    signatures.every(([, value]) => REDACTED.test(value.slice(0, 200)))
  ) {
    throw new CaptureError("the signature was blanked out when this was saved. Save it whole");
  }
}
