// Strings and containers as JSON, JavaScript, Python and Ruby print them.

import { bytesOf, utf8 } from "./bytes.js";

/** Where JSON that could be a body opens: an object, or a list of them. */
export const BODY_DOCUMENT = /(\{(?=\s*")|\[(?=\s*\{\s*"))/;

/** Just past the string or the brackets that open at `start`, if they close. */
export function endOf(text: string, start: number): number | undefined {
  const marks = /\\[^]|["'`{}[\]]/g;
  let [depth, quote] = [0, ""];
  marks.lastIndex = start;
  for (let found; (found = marks.exec(text));) {
    const [mark] = found;
    if (quote) quote = mark === quote ? "" : quote;
    else if ("{[".includes(mark)) depth++;
    else if ("}]".includes(mark)) depth--;
    else if (mark.length === 1) quote = mark;
    if (depth === 0 && !quote) return marks.lastIndex;
  }
  return undefined;
}

export function parsedJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What `pattern`, which is sticky, matches at a place. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

const ESCAPE = /\\(?:x([\da-f]{2})|u([\da-f]{4})|u\{([\da-f]{1,6})\}|(0)|([^]))/gi;
/** Python's `\U`, or a character's UTF-8 bytes, which only Ruby prints. */
const WIDE_OR_BYTES =
  /\\U([\da-fA-F]{8})|(\\x[C-Fc-f][\da-fA-F](?:\\x[89ABab][\da-fA-F]){1,3})|\\[^]/g;
const SHORT: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

const character = (hex: string) => String.fromCodePoint(Math.min(parseInt(hex, 16), 0x10ffff));

function unescaped(text: string): string {
  return text.replace(ESCAPE, (_, ...[byte, unit, point, zero, other]) =>
    other ? (SHORT[other] ?? other) : character(byte ?? unit ?? point ?? zero),
  );
}

/** The string at `start`. A long one may be printed as several: joined by `+`, or in a column. */
export function stringAt(
  text: string,
  start: number,
): { value: string | Uint8Array; end: number } | undefined {
  const isBytes = text[start] === "b";
  let [inside, at] = ["", start + Number(isBytes)];
  let lineStart: number | undefined;
  for (;;) {
    const end = /["'`]/.test(text[at] ?? "") ? endOf(text, at) : undefined;
    if (end === undefined) return undefined;
    inside += text.slice(at + 1, end - 1);
    const plus = matchAt(/ \+\s+(?=["'`])/y, text, end);
    const below = matchAt(/\r?\n( +)b?(?=["'])/y, text, end);
    const isBelow =
      below && start - below[1].length === (lineStart ??= text.lastIndexOf("\n", start) + 1);
    const joint = plus ?? (isBelow ? below : null);
    if (joint) at = end + joint[0].length;
    else if (isBytes) return bytesAt(unescaped(inside), end);
    else return { value: textOf(inside), end };
  }
}

/** Python never prints a wider character in `b''`. */
const bytesAt = (text: string, end: number) =>
  /[^\0-\xff]/.test(text) ? undefined : { value: bytesOf(text), end };

function textOf(inside: string): string {
  const plain = inside.replace(WIDE_OR_BYTES, (escape, wide, bytes) => {
    if (wide) return `\\u{${wide.slice(2)}}`;
    return bytes ? utf8(unescaped(bytes)) : escape;
  });
  return unescaped(plain);
}
