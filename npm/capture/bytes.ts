// Byte strings have one character for each byte, so that a body that is not UTF-8 survives.

import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";
import { encoder } from "../verify/text.js";
import { CaptureError } from "./capture.js";

export { encoder };

export const byteString = (given: Uint8Array | string): string =>
  latin1toString(typeof given === "string" ? encoder.encode(given) : given);

export const bytesOf = (text: string): Uint8Array => latin1fromString(text);

export const utf8 = (text: string): string => new TextDecoder().decode(bytesOf(text));

/** For text that holds a body, where a stand-in for a stray byte would pass for a changed body. */
export function strictUtf8(text: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytesOf(text));
  } catch {
    throw new CaptureError("this is neither raw HTTP nor UTF-8 text. Save it as UTF-8");
  }
}

export function byteStringFromBase64(text: string): string {
  try {
    return atob(text);
  } catch {
    throw new CaptureError("the body is marked as base64, and is not. Save the whole of it");
  }
}
