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
