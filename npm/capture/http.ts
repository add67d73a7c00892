// HTTP messages, one after another, or only a list of headers and perhaps a body.

import { bytesOf, utf8 } from "./bytes.js";
import {
  type Capture,
  type Header,
  headerOf,
  MAX_HEAD_BYTES,
  MAX_REQUESTS,
  tooLarge,
  tooMany,
} from "./capture.js";
import { assemble, type Fields } from "./fields.js";
import { framedBody } from "./framing.js";
import { fieldName, headerName, isBodyField, isField } from "./names.js";

export const REQUEST_LINE = /^([a-z]+) +((?:\/|https?:\/\/|\{\{)\S*)(?: +HTTP\/[\d.]+)?\s*$/i;
/** `req.headers` or a dictionary, without its braces. */
const QUOTED = /^(?:[[{]|(["']).*\1$|.*["'],$)/;

/**
 * Nothing unless `text` starts as a message. With `endsLoosely`, the last line break belongs to the
 * log or the file, and not to the body.
 */
export function readHttp(text: string, endsLoosely: boolean): Capture[] {
  const captures: Capture[] = [];
  for (let rest = text; captures.length <= MAX_REQUESTS;) {
    const gap = /\n[ \t]*\r?\n/.exec(rest);
    const head = readHead(rest.slice(0, gap?.index));
    if (!head) return captures;
    const after = gap ? rest.slice(gap.index + gap[0].length) : "";
    const { body, next } = framedBody(after, head.headers, endsLoosely);
    captures.push({ ...head, body: gap ? bytesOf(body) : undefined });
    rest = after.slice(next);
  }
  throw tooMany("requests", MAX_REQUESTS);
}

function readHead(head: string): Capture | undefined {
  const firstLine = head.slice(0, 8192).split("\n", 1)[0].trim();
  const start = REQUEST_LINE.exec(utf8(firstLine));
  // A log's `12:00:01` is no header.
  if (!start && (!headerOf(firstLine) || /^\d/.test(firstLine))) return undefined;
  if (start && head.length > MAX_HEAD_BYTES) throw tooLarge("the list of headers", MAX_HEAD_BYTES);

  const all: Header[] = [];
  for (const line of utf8(head)
    .trimEnd()
    .split("\n")
    .slice(start ? 1 : 0)) {
    const [header, last] = [headerOf(line.trim()), all.at(-1)];
    // Developer tools copy a name and its value as two lines.
    const isValue = last?.[1] === "" && (!header || /^[^\s:]+:[^\s]/.test(line));
    if (last && isValue) last[1] = line.trim();
    else if (header) all.push(header);
    else if (last && /^[ \t]/.test(line)) last[1] += ` ${line.trim()}`;
    else return undefined;
  }
  const isDump = ([name, value]: Header) =>
    isBodyField(name) || (name === "headers" && value !== "") || (!start && QUOTED.test(value));
  if (all.some(isDump)) return undefined;

  const isAbout = ([name]: Header) => name.startsWith(":") || (!start && isField(name));
  const fields: Fields = new Map(all.filter(isAbout).map(([name, it]) => [fieldName(name), it]));
  if (start) fields.set("method", start[1]).set("url", start[2]);
  const headers = all
    .filter((header) => !isAbout(header))
    .map(([name, value]): Header => [start ? name : headerName(name), value]);
  return assemble(fields.has("method") ? "http" : "headers", headers, fields);
}
