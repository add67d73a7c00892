export const encoder = new TextEncoder();

/** Without any byte-order mark. */
export const textOf = (body: string | Uint8Array): string =>
  new TextDecoder().decode(typeof body === "string" ? encoder.encode(body) : body);
