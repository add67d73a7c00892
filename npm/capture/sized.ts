// `Content-Length` says whether what was read is the body, and which other part of a log is.

import { bytesOf, byteString, utf8 } from "./bytes.js";
import { type Capture, declaredLength, headerValue } from "./capture.js";
import { BODY_DOCUMENT, endOf, stringAt } from "./literal.js";
import { hasBody } from "./signed.js";

const BASE64 = /^[a-z\d+/]+={0,2}$/i;
const BODY_START = /^\s*(?:\{|\[\s*[\]"'{[\d]|<|[\w%.[\]-]+=)/;
const STRING = /b?["'`](?=[{[<]|[\w%.[\]-]{1,200}=)/g;
const FORM = /(?<![\w%.[\]-])[\w%.[\]-]{1,200}=[^\s"']*/g;

/** `texts` are byte strings, from which the captures were read. */
export function withSizedBodies(captures: Capture[], texts: Set<string>): Capture[] {
  let found: Map<number, Set<string>> | undefined;
  const claims = new Map<number | undefined, number>();
  for (const length of captures.map(declaredLength))
    claims.set(length, (claims.get(length) ?? 0) + 1);

  return captures.map((capture) => {
    const { format, headers } = capture;
    const length = declaredLength(capture);
    if (!length || length === capture.body?.length) return capture;
    // A message is exact, so there another size shows a change to the body.
    if (/^(?:http|curl)$/.test(format) && hasBody(capture)) return capture;

    const read = byteString(capture.body ?? new Uint8Array());
    if (BASE64.test(read) && read.length === Math.ceil(length / 3) * 4) {
      return withBody(capture, atob(read));
    }
    const sized = claims.get(length) === 1 && (found ??= bodiesBySize(texts)).get(length);
    const fitting = [...(sized || [])].filter((it) => headers.every(([, value]) => value !== it));
    if (fitting.length === 1) return withBody(capture, fitting[0]);
    const isTyped = /json|urlencoded|xml/.test(headerValue(headers, "content-type") ?? "");
    // Such as `[Redacted]`, or the question that someone pasted it with.
    const isStandIn = isTyped && read.length < length && !BODY_START.test(read.slice(0, 8192));
    return isStandIn ? { ...capture, body: undefined } : capture;
  });
}

const withBody = (capture: Capture, body: string): Capture => ({
  ...capture,
  body: bytesOf(body),
  isParsed: undefined,
});

function bodiesBySize(texts: Set<string>): Map<number, Set<string>> {
  const all = new Map<number, Set<string>>();
  for (const text of texts) {
    for (const body of bodiesIn(text)) {
      all.set(body.length, (all.get(body.length) ?? new Set<string>()).add(body));
    }
  }
  return all;
}

/** Each string, JSON document and form that could be a body. */
function* bodiesIn(text: string): Generator<string> {
  const unicode = utf8(text);
  for (let start = new RegExp(STRING), found; (found = start.exec(unicode));) {
    const string = stringAt(unicode, found.index);
    if (!string) break;
    yield byteString(string.value);
    start.lastIndex = string.end;
  }
  for (let start = new RegExp(BODY_DOCUMENT, "g"), found; (found = start.exec(text));) {
    const end = endOf(text, found.index);
    if (end === undefined) break;
    const json = text.slice(found.index, end);
    if (!/content.length/i.test(json))
      yield* [json, json + (/^\r?\n/.exec(text.slice(end, end + 2)) ?? "")];
    start.lastIndex = end;
  }
  for (const [form] of text.matchAll(FORM)) if (form.includes("&")) yield form;
}
