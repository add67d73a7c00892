// Jest's jsdom hides these two from the global scope.

export const { TextDecoder, TextEncoder } = (
  "TextEncoder" in (globalThis as object)
    ? globalThis
    : globalThis.process.getBuiltinModule("node:util")
) as typeof globalThis;

export const encoder = new TextEncoder();

/** Without any byte-order mark. */
export const textOf = (body: string | Uint8Array): string =>
  new TextDecoder().decode(typeof body === "string" ? encoder.encode(body) : body);

export const fromBase64 = (text: string): Uint8Array<ArrayBuffer> =>
  Uint8Array.from(atob(text), (char) => char.charCodeAt(0));

/** A raw key may come as an `Int8Array`. */
export const toBase64 = (bytes: Uint8Array): string =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte & 0xff)).join(""));
