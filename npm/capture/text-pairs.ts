// Finds each name that a request could have, and the value that follows it.

import { cutOff } from "./capture.js";
import { type Field, Parsed } from "./fields.js";
import { BODY_DOCUMENT, endOf, matchAt, parsedJson, stringAt } from "./literal.js";
import { FIELDS, fieldName, isBodyField, isField, looksLikeHeader } from "./names.js";
import { isSignature } from "./signed.js";

export type Pair = [name: string, value: Field];
type Found = { value: Field; end: number } | undefined;

/** The name of a body that has no label. */
export const UNLABELLED = "json";

const REQUEST = /\b(POST|PUT|PATCH|GET|DELETE) {1,9}"?((?:\/|https?:\/\/)[^\s"',]*)/;
const LONE_FORM = /(?<=\n\r?\n)((?!HTTP_)[\w%.[\]-]{1,200}=\S*)(?=\s*$)/;
/** A structured log's record, or a function's answer. */
const NO_EVENT = /^\{\s*"(?:level|severity|statusCode)"/;
const NAME = /(?<![\w-])((?:(?:[Rr]equest|[Rr]aw) (?=[BCMPUbcmpu]))?[A-Za-z][\w-]*)/;
const START = [REQUEST, BODY_DOCUMENT, LONE_FORM, NAME].map((it) => it.source).join("|");

/** A closing quote or bracket and then an arrow, or the comma between two strings. */
const ARROW = /(?:\\{0,3}["'`*]{0,2}\]?[ \t]*(?:=>|->|[:=]\*{0,2})|["'],(?=\s*\S?["'v]))\s*/y;
/** Between the columns of a table, or a name and its value on two lines. */
const SPACE = /[`*]{0,2}(?:[ \t]*[|\t][ \t]*|[ \t]*\r?\n\s*| {2,}| (?=\S+\s*$))/my;
const LINE_START = /(?<=^[ \t|*>`"'[:-]{0,80})/my;
/** What languages print before a string, or before the first of a list. */
const OPENING =
  /(?:array(?:\(\d+\))?\s*[({]\s*\[?0\]?\s*=>\s*|string\(\d+\) |\[\]string\{|\[\s*(?=\\*b?["'])|["']?value["']?: ?){0,4}/iy;

const TO_LINE_END = /.*?(?=[,;|] [a-z]+-[\w-]{1,100}: |(?: \|)?[ \t]?$)/imy;
const TO_NEXT_NAME = /.*?(?=[,;]? ["']?[a-z][\w.-]{2,100}["']?[=:]|[}\]]{0,9},?$)/imy;
const ENCLOSED = /\\{1,3}"(.*?)\\{1,3}(?:"|$)|\[([^\]\n]*)\]?/my;

/** What a value must be like, so that a word of prose is not taken for a field. */
const SHAPES: [names: string[], shape: RegExp][] = [
  [FIELDS.method, /^(?:POST|PUT|PATCH|GET|DELETE)$/i],
  [FIELDS.url, /^(?:\/|https?:\/\/)\S*$/],
  [FIELDS.query, /^\S+=\S*$/],
  [FIELDS.host, /^[\w.:-]+$/],
  [FIELDS.scheme, /^https?$/],
  [FIELDS.base64, /^(?:true|base64)$/i],
];

export function* pairsIn(text: string): Generator<Pair> {
  const start = new RegExp(START, "gm");
  // Each of these saves reading one long stretch again from every name in it.
  let [searchedTo, misfitTo] = [0, 0];
  for (let found; (found = start.exec(text));) {
    const [, method, url, bracket, form, name] = found;
    if (method) {
      yield ["method", method];
      yield ["url", url];
    } else if (form) yield [UNLABELLED, form];
    else if (name) {
      const isAbout = isField(name) && !isBodyField(name);
      const after =
        isAbout && found.index < misfitTo ? undefined : valueAfter(name, text, found.index);
      if (!after) continue;
      if (!isAbout || fits(name, String(after.value))) {
        yield [name, after.value];
        start.lastIndex = after.end;
      } else if (after.end - found.index > 256) misfitTo = after.end;
    } else if (bracket && found.index >= searchedTo) {
      searchedTo = endOf(text, found.index) ?? text.length;
      const json = text.slice(found.index, searchedTo);
      if (!parsedJson(json) || holdsSignature(json) || NO_EVENT.test(json.slice(0, 200))) continue;
      yield [UNLABELLED, json];
      start.lastIndex = searchedTo;
    }
  }
}

function holdsSignature(json: string): boolean {
  const pairs = json.matchAll(/"([a-z]+[-_][\w-]{1,100})"\s*[:,][\s[]*(?:"value":\s*)?"([^"]*)/gi);
  for (const [, name, value] of pairs) {
    if (looksLikeHeader(name) && isSignature([name.toLowerCase(), value])) return true;
  }
  return false;
}

function valueAfter(name: string, text: string, at: number): Found {
  if (!isField(name) && !looksLikeHeader(name)) return undefined;
  const startsLine = !!matchAt(LINE_START, text, at);
  const nameEnd = at + name.length;
  const [between] =
    matchAt(ARROW, text, nameEnd) ?? (startsLine ? matchAt(SPACE, text, nameEnd) : null) ?? [];
  if (between === undefined) return undefined;
  const valueAt = nameEnd + between.length;
  if (isBodyField(name)) return bodyAt(text, valueAt);

  const isNextName =
    between.includes("\n") && matchAt(/:?(?!value:)[a-z][\w-]*:\s/iy, text, valueAt);
  const hasOwnLine = startsLine && !between.endsWith("=");
  return isNextName ? undefined : plainAt(text, valueAt, hasOwnLine);
}

const fits = (field: string, value: string) =>
  SHAPES.some(([names, shape]) => names.includes(fieldName(field)) && shape.test(value));

function plainAt(text: string, from: number, hasOwnLine: boolean) {
  const at = from + (matchAt(OPENING, text, from)?.[0].length ?? 0);
  if (/["'`]/.test(text[at] ?? "") || /^b["']/.test(text.slice(at, at + 2))) {
    const quoted = stringAt(text, text[at] === "b" ? at + 1 : at);
    return quoted && { value: String(quoted.value), end: quoted.end };
  }
  if (text[at] === "{") return undefined;
  const found =
    matchAt(ENCLOSED, text, at) ?? matchAt(hasOwnLine ? TO_LINE_END : TO_NEXT_NAME, text, at);
  const value = (found?.[1] ?? found?.[2] ?? found?.[0])?.trim();
  return found && value ? { value, end: at + found[0].length } : undefined;
}

/** Only where its end is certain. */
function bodyAt(text: string, at: number): Found {
  const [numbers] = matchAt(/\[\d+ [\d ]+\]/y, text, at) ?? [];
  if (numbers) {
    return {
      value: Uint8Array.from(numbers.slice(1, -1).split(" "), Number),
      end: at + numbers.length,
    };
  }
  if (matchAt(/\[object |\[(?:redacted|filtered)\]/iy, text, at)) return undefined;
  if (/[{[]/.test(text[at] ?? "")) {
    const end = endOf(text, at);
    if (end === undefined) throw cutOff();
    const literal = text.slice(at, end);
    return { value: parsedJson(literal) ? literal : new Parsed(() => literal), end };
  }
  const quoted = stringAt(text, at);
  if (quoted && matchAt(/\.\.\. \d+ more/y, text, quoted.end)) throw cutOff();
  if (quoted) return matchAt(/[\s,;})\]]|$/y, text, quoted.end) ? quoted : undefined;
  const [form] = matchAt(/[\w%.[\]-]{1,200}=\S*/y, text, at) ?? [];
  // A form may end a list, and seldom ends in a bracket of its own.
  return form ? { value: form.replace(/[\]}]$/, ""), end: at + form.length } : undefined;
}
