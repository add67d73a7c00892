// What the readers of each format share. They work on byte strings, with one character for each
// byte, so that a body that is not UTF-8 survives.

export interface SavedRequest {
  format: "http" | "curl" | "headers" | "json";
  /** In their order, with repeats. Names are in lower case. */
  headers: [name: string, value: string][];
  /** Absent if the input has only headers. */
  body?: Uint8Array;
  method?: string;
  url?: string;
  /** Signs that the body is not what was sent. Worth showing if the signature does not match. */
  notes: string[];
}

/** Its message says where the input is wrong, and quotes none of it: it may hold a secret. */
export class SavedRequestError extends Error {
  override name = "SavedRequestError";
}

export const encoder = new TextEncoder();

export function byteString(bytes: Uint8Array): string {
  let text = "";
  for (let at = 0; at < bytes.length; at += 8192) {
    // Spreading a typed array is many times slower.
    text += Reflect.apply(String.fromCharCode, null, bytes.subarray(at, at + 8192));
  }
  return text;
}

export function bytesOf(text: string): Uint8Array {
  return new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
}

export function utf8(text: string): string {
  return /[\x80-\xff]/.test(text) ? new TextDecoder().decode(bytesOf(text)) : text;
}

/** Reads `name: value`, where the name may be an HTTP/2 pseudo-header. */
export function headerOf(line: string): [string, string] | undefined {
  const found = /^(:?[\w!#$%&'*+.^`|~-]+)[ \t]*:/.exec(line);
  return found ? [found[1].toLowerCase(), line.slice(found[0].length).trim()] : undefined;
}
