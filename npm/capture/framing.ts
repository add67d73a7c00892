// Where a message's body ends.

import { CaptureError, declaredLength, type Header, headerValue } from "./capture.js";
import { endOf, matchAt } from "./literal.js";

const REQUEST = /(?:^|(?<=\n))[A-Z]+ (?:\/|https?:\/\/)\S* HTTP\/[\d.]+\r?\n/;
const RESPONSE = /(?:^|(?<=\n))HTTP\/[\d.]+ \d{3}\b/;
const MESSAGE = new RegExp(`${REQUEST.source}|${RESPONSE.source}`);
const JSON_START = /^[{[]\s*["{[]/;
const LABEL = /^\s*(?:(?:request|raw)[ _]?)?(?:body|payload):[ \t]*(?:\r?\n)?/i;
const LOG_LINE = /\r?\n\[?(?:\d{4}[-/]\d\d[-/]\d\d|\d\d:\d\d:\d\d)/y;

interface Framed {
  body: string;
  /** Where the next request starts. */
  next: number;
}

/** `rest` is all that follows the headers. */
export function framedBody(rest: string, headers: Header[], endsLoosely: boolean): Framed {
  const upTo = (end: number, body = rest.slice(0, end)): Framed => {
    const next = rest.slice(end).search(REQUEST);
    return { body, next: next < 0 ? rest.length : end + next };
  };
  const isChunked = /chunked/i.test(headerValue(headers, "transfer-encoding") ?? "");
  // Many tools keep the header, and show the chunks joined.
  if (isChunked && /^[\da-f]+(?:;.*)?\r?\n/i.test(rest)) return upTo(...joinedChunks(rest));

  const length = declaredLength({ headers });
  const label = length !== rest.length && LABEL.exec(rest.slice(0, 100))?.[0].length;
  if (label && !LABEL.test(rest.slice(label, label + 100))) {
    const { body, next } = framedBody(rest.slice(label), headers, true);
    return { body, next: label + next };
  }
  if (length !== undefined && endsAt(rest, length)) return upTo(length);

  const another = rest.search(MESSAGE);
  const end = another < 0 ? rest.length : another;
  const whole = rest.slice(0, end);
  const closed = length === undefined && JSON_START.test(whole) && endOf(whole, 0);
  if (closed && matchAt(LOG_LINE, whole, closed)) return upTo(closed);
  return upTo(end, endsLoosely || another >= 0 ? withoutLastBreaks(whole) : whole);
}

/** A body that was changed has another length, and cutting it there would hide the change. */
function endsAt(rest: string, length: number): boolean {
  const [body, after] = [rest.slice(0, length), rest.slice(length)];
  if (rest.length <= length) return rest.length === length;
  const splitsBreak = body.endsWith("\r") && after.startsWith("\n");
  const isAtBreak = length === 0 || body.endsWith("\n") || /^[ \t]*(?:\r?\n|$)/.test(after);
  const startsMessage = () => after.slice(0, 8192).search(MESSAGE) === 0;
  return !splitsBreak && (isAtBreak || startsMessage()) && !(isOpenJson(body) && /\S/.test(after));
}

export const isOpenJson = (body: string): boolean =>
  JSON_START.test(body) && endOf(body, 0) === undefined;

function withoutLastBreaks(text: string): string {
  let end = text.length;
  while (text[end - 1] === "\n" || text[end - 1] === "\r") end--;
  return text.slice(0, end);
}

function joinedChunks(rest: string): [end: number, body: string] {
  let [body, at] = ["", 0];
  for (let line; (line = matchAt(/([\da-f]+)(?:;.*)?(?:\r?\n|$)/iy, rest, at));) {
    const [start, size] = [at + line[0].length, parseInt(line[1], 16)];
    if (size === 0) return [start, body];
    const end = start + size <= rest.length && matchAt(/\r?\n/y, rest, start + size);
    if (!end) break;
    body += rest.slice(start, start + size);
    at = start + size + end[0].length;
  }
  throw new CaptureError(
    "the body's chunks do not have the sizes that they state. Save the request again as a file, " +
      "without passing it through an editor",
  );
}
