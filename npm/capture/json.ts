// A JSON object of headers, or one with `headers` and `body`, as logs and gateways write it.

import { encoder, type SavedRequest, SavedRequestError } from "./request.js";

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;
const textOf = (value: unknown) => (typeof value === "string" ? value : undefined);

export function readJson(text: string): SavedRequest {
  const parsed = parse(text);
  const field = (name: string) =>
    Object.entries(parsed).find(([key]) => key.toLowerCase() === name)?.[1];
  const headers = field("headers");
  if (!isObject(headers)) return { format: "json", headers: headersOf(parsed), notes: [] };

  const body = field("body") ?? undefined;
  if (body !== undefined && typeof body !== "string") {
    throw new SavedRequestError(
      '"body" is parsed JSON, so the bytes that were signed are lost. Give the raw body as a string',
    );
  }
  return {
    format: "json",
    headers: headersOf(headers),
    body: body === undefined ? undefined : encoder.encode(body),
    method: textOf(field("method") ?? field("httpmethod"))?.toUpperCase(),
    url: textOf(field("url")),
    notes: [],
  };
}

function parse(text: string): Fields {
  try {
    return JSON.parse(text);
  } catch {
    throw new SavedRequestError("this starts like JSON, but is not valid JSON");
  }
}

function headersOf(headers: Fields): SavedRequest["headers"] {
  const pairs = Array.isArray(headers) ? headers.map(pairOf) : Object.entries(headers);
  return pairs.flatMap(([name, values]) =>
    [values ?? []].flat().map((value): [string, string] => {
      if (typeof name === "string" && !isObject(value)) return [name.toLowerCase(), String(value)];
      throw new SavedRequestError("this JSON is not a set of headers. Is it the body?");
    }),
  );
}

/** `[name, value]`, or `{ name, value }` as in a HAR file. */
function pairOf(entry: unknown): unknown[] {
  if (Array.isArray(entry)) return entry;
  return isObject(entry) ? [entry.name, entry.value ?? ""] : [undefined, entry];
}
