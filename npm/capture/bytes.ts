// Byte strings have one character for each byte, so that a body that is not UTF-8 survives.

import { CaptureError } from "./capture.js";

export const encoder = new TextEncoder();

export function byteString(given: Uint8Array | string): string {
  const bytes = typeof given === "string" ? encoder.encode(given) : given;
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) {
    // Spreading a typed array is many times slower.
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192));
  }
  return text;
}

export function bytesOf(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export function utf8(text: string): string {
  return /[\x80-\xff]/.test(text) ? new TextDecoder().decode(bytesOf(text)) : text;
}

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
