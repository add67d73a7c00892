// Puts a request together from its headers and the named values that were beside them.

import { bytesOf, encoder, byteStringFromBase64 } from "./bytes.js";
import { type Capture, type Header, headerValue } from "./capture.js";
import { FIELDS } from "./names.js";

/** JSON, or another language's literal, that stands for a body. */
export class Parsed {
  constructor(readonly spelling: () => string) {}
}

export type Field = string | Uint8Array | Parsed;
/** By `fieldName`. */
export type Fields = Map<string, Field>;

export function assemble(format: Capture["format"], headers: Header[], fields: Fields): Capture {
  const text = (names: string[]) =>
    names
      .map((name) => fields.get(name))
      .find((value): value is string => typeof value === "string" && value !== "");
  const isBase64 = FIELDS.base64.some((name) => /^(?:true|base64)$/i.test(text([name]) ?? ""));

  const target = text(FIELDS.url);
  const query = target?.includes("?") ? undefined : text(FIELDS.query)?.replace(/^\?/, "");
  const host = headerValue(headers, "host") ?? text(FIELDS.host);
  const scheme =
    text(FIELDS.scheme) ?? headerValue(headers, "x-forwarded-proto")?.split(",")[0] ?? "https";
  const origin = host && target?.startsWith("/") ? `${scheme}://${host}` : "";
  const url = target && `${origin}${target}${query ? `?${query}` : ""}`;
  const method = text(FIELDS.method)?.toUpperCase();
  return { format, headers, method, url, ...bodyIn(fields, isBase64) };
}

function bodyIn(fields: Fields, isBase64: boolean): Pick<Capture, "body" | "isParsed"> {
  const names = [...FIELDS.body, ...FIELDS.vagueBody].filter((name) => fields.has(name));
  const isExact = (name: string) => !(fields.get(name) instanceof Parsed) && !!fields.get(name);
  const name = names.find(isExact) ?? names.find((name) => fields.get(name)) ?? names[0];
  const value = fields.get(name);
  if (value instanceof Parsed) return { body: encoder.encode(value.spelling()), isParsed: true };
  if (typeof value !== "string") return { body: value };
  const isEncoded = isBase64 || /b(?:ase)?64/.test(name);
  return { body: isEncoded ? bytesOf(byteStringFromBase64(value)) : encoder.encode(value) };
}
