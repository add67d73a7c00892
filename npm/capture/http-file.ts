// The `.http` files of editors' HTTP clients: messages with comments and variables.

import { type Capture, CaptureError, MAX_CAPTURE_BYTES, tooLarge } from "./capture.js";
import { readHttp, REQUEST_LINE } from "./http.js";

const ASIDE = /^[ \t]*(?:#|\/\/|@[\w.-]+[ \t]*=)/;
const VARIABLE = /^@([\w.-]+)[ \t]*=(.*)/gm;

/** Nothing unless `text` has a comment or a separator, and starts as such a file. */
export function readHttpFile(text: string): Capture[] {
  const blocks = text.split(/^###.*\r?\n?/m).map(messageIn);
  const isPlain = blocks.length === 1 && blocks[0] === text;
  const messages = blocks.filter(Boolean);
  if (isPlain || !REQUEST_LINE.test(messages[0]?.split("\n", 1)[0] ?? "")) return [];

  const values = new Map(Array.from(text.matchAll(VARIABLE), ([, name, it]) => [name, it.trim()]));
  let size = text.length;
  const valueOf = (written: string, name: string) => {
    const value = values.get(name) ?? written;
    if ((size += value.length) > MAX_CAPTURE_BYTES) throw tooLarge("the file", MAX_CAPTURE_BYTES);
    return value;
  };
  const filled = messages.map((message) => message.replace(/\{\{ *([\w.-]+) *\}\}/g, valueOf));
  return filled.flatMap((message) => readHttp(message, true)).map(withoutUnknowns);
}

/** Without the comments before and among its headers, and the scripts and files after them. */
function messageIn(block: string): string {
  const lines = block.split("\n");
  const start = lines.findIndex((line) => line.trim() && !ASIDE.test(line));
  if (start < 0) return "";
  const gap = lines.findIndex((line, at) => at > start && !line.trim());
  const head = lines.slice(start, gap < 0 ? undefined : gap).filter((line) => !ASIDE.test(line));
  const body = gap < 0 ? [] : lines.slice(gap);
  const end = body.findIndex((line) => /^(?:> \{%|<>? \S+\s*$)/.test(line));
  return [...head, ...body.slice(0, end < 0 ? undefined : end)].join("\n");
}

function withoutUnknowns(capture: Capture): Capture {
  const unset = capture.headers.find(([name, it]) => /sig|time/.test(name) && it.includes("{{"));
  if (unset) {
    throw new CaptureError(`the ${unset[0]} header is a variable that this file does not set`);
  }
  return { ...capture, url: capture.url?.replace(/^\{\{.*?\}\}/, "") };
}
