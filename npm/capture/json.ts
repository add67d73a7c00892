// JSON documents in which some object has headers, and perhaps a body.

import { findNodeAtLocation, type JSONPath, type Node, parseTree } from "jsonc-parser";
import { byteStringFromBase64 } from "./bytes.js";
import { type Capture, CaptureError, type Header, headerOf } from "./capture.js";
import { assemble, type Fields, Parsed } from "./fields.js";
import { readHttp } from "./http.js";
import { endOf, parsedJson } from "./literal.js";
import { fieldName, FIELDS, headerName, isField, looksLikeHeader } from "./names.js";
import { isSignature } from "./signed.js";

type Table = Record<string, unknown>;

/** A value, and where it is. */
interface Place {
  value: unknown;
  key?: string | number;
  parent?: Place;
  /** Its children that are a request's fields, once those have been looked for. */
  fields?: [string, Place][];
}

export interface Document {
  value: unknown;
  text: string;
  /** What is before it on its line, as far back as the last document. */
  lead: string;
}

const MAX_DEPTH = 32;
/** Beside a body that Postman, Insomnia or Lambda@Edge has wrapped. */
const WRAPPER_KEYS = ["mode", "mimeType", "inputTruncated"];
const RESPONSE = /^(?:res|resp|responses?)$/;

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;

/** Each one in `text`, whatever is between them. */
export function* documentsIn(text: string): Generator<Document> {
  const opening = /\{\s*"|\[\s*["{[]/g;
  for (let found, last = 0; (found = opening.exec(text));) {
    const end = endOf(text, found.index);
    if (end === undefined) return;
    const [json, before] = [text.slice(found.index, end), text.slice(last, found.index)];
    const value = parsedJson(json);
    if (value) yield { value, text: json, lead: before.slice(before.lastIndexOf("\n") + 1) };
    opening.lastIndex = last = end;
  }
}

export function readJson({ value, text, lead }: Document): Capture[] {
  let tree: Node | undefined;
  // Parsing and printing would round long numbers.
  const spelling = (place: Place) => {
    const node = findNodeAtLocation((tree ??= treeOf(text)), pathTo(place));
    return node ? text.slice(node.offset, node.offset + node.length) : "";
  };
  const url = /https?:\/\/[^\s"'`]+/.exec(lead)?.[0];
  return [...requestsIn({ value }, spelling, 0)].map((it) => ({ ...it, url: it.url ?? url }));
}

/** The whole document, as a table or a list of headers of any name. */
export function readJsonHeaders({ value }: Document): Capture[] {
  const isFlat =
    Array.isArray(value) ||
    !Object.values(value as Table)
      .flat()
      .some(isTable);
  const headers = isFlat ? headersOf(value) : [];
  return headers.length > 0 ? [{ format: "json", headers }] : [];
}

function treeOf(text: string): Node {
  try {
    return parseTree(text) as Node;
  } catch {
    throw new CaptureError("this JSON is nested too deeply");
  }
}

const pathTo = ({ parent, key }: Place): JSONPath => (parent ? [...pathTo(parent), key ?? 0] : []);

function childrenOf(parent: Place): Place[] {
  const { value } = parent;
  if (Array.isArray(value)) return value.map((value, key) => ({ value, key, parent }));
  return Object.entries(isTable(value) ? value : {}).map(([key, value]) => ({
    value,
    key,
    parent,
  }));
}

function namedIn(place: Place | undefined): Map<string, Place> {
  const children = place && !Array.isArray(place.value) ? childrenOf(place) : [];
  const present = children.filter(({ value }) => value !== null);
  return new Map(present.map((child) => [fieldName(String(child.key)), child]));
}

type Spelling = (place: Place) => string;

function* requestsIn(place: Place, spelling: Spelling, depth: number): Generator<Capture> {
  if (!isTable(place.value) || depth > MAX_DEPTH) return;
  const named = namedIn(place);
  const lists = FIELDS.headers.map((name) => headersOf(named.get(name)?.value));
  const headers = lists.find((list) => list.length > 0) ?? looseHeaders(place.value);
  if (headers) return yield requestAt(place, headers, spelling);
  for (const child of childrenOf(place)) {
    if (!RESPONSE.test(fieldName(String(child.key)))) yield* requestsIn(child, spelling, depth + 1);
  }
}

/** Headers that stand among the request's other fields, as in CGI's variables. */
function looseHeaders(table: Table): Header[] | undefined {
  if (Array.isArray(table)) return undefined;
  const headers = headersOf(table).filter(([name]) => looksLikeHeader(name));
  return headers.some((header) => header[0].includes("-") && isSignature(header))
    ? headers
    : undefined;
}

function requestAt(place: Place, headers: Header[], spelling: Spelling): Capture {
  const own = namedIn(place);
  const raw = own.get("raw")?.value;
  const [message] = typeof raw === "string" ? readHttp(wholeMessage(raw), false) : [];
  if (message?.format === "http") return { ...message, format: "json" };

  const context = namedIn(own.get("requestcontext"));
  // Only on API Gateway's own hosts does `path` lack the stage.
  const isStaged = String(context.get("domainname")?.value).includes(".execute-api.");
  const parent = place.parent ?? { value: undefined };
  parent.fields ??= [...namedIn(parent)].filter(([name]) => isField(name));
  const around = parent.fields.filter(
    ([name, it]) => it.value !== place.value && !FIELDS.vagueBody.includes(name),
  );
  const fields: Fields = new Map();
  for (const [name, child] of [...around, ...context, ...namedIn(context.get("http")), ...own]) {
    const value = isField(name) && fieldValue(name, child, fields, spelling);
    if (value !== false) fields.set(name, value);
  }
  if (isStaged && context.has("path")) fields.set("path", String(context.get("path")?.value));
  return assemble("json", headers, fields);
}

const wholeMessage = (raw: string) => (/^[\w+/]+=*$/.test(raw) ? byteStringFromBase64(raw) : "");

function fieldValue(name: string, place: Place, fields: Fields, spelling: Spelling) {
  const { value } = place;
  if (!isTable(value)) return String(value);
  if (FIELDS.query.includes(name)) return new URLSearchParams(pairsOf(value)).toString();
  if (value.type === "Buffer" && Array.isArray(value.data)) return Uint8Array.from(value.data);
  const isWrapper =
    name === "postdata" || FIELDS.url.includes(name) || WRAPPER_KEYS.some((key) => key in value);
  const inner = isWrapper && (value.text ?? value.raw ?? value.data);
  if (typeof inner === "string") {
    if (value.encoding === "base64") fields.set("encoding", "base64");
    return inner;
  }
  if (name !== "postdata") return new Parsed(() => spelling(place));
  const form = new URLSearchParams(pairsOf(value.params)).toString();
  return form !== "" && new Parsed(() => form);
}

function headersOf(value: unknown): Header[] {
  const table = typeof value === "string" ? (parsedJson(value) ?? value.split("\n")) : value;
  const pairs = pairsOf(table).filter(([name]) => !name.startsWith(":"));
  return pairs.map(([name, value]) => [headerName(name), value]);
}

/** From a table, or a list of pairs, of `{ name, value }`, of lines, or of names and values. */
function pairsOf(value: unknown): Header[] {
  if (!isTable(value)) return [];
  const pairs = Array.isArray(value) ? listedPairs(value) : Object.entries(value);
  return pairs.flatMap(([name, values]) =>
    [values]
      .flat()
      .map((one) => (Array.isArray(values) && isTable(one) ? one.value : one))
      .filter((one) => typeof name === "string" && one != null && !isTable(one))
      .map((one): Header => [String(name), String(one)]),
  );
}

function listedPairs(list: unknown[]): unknown[][] {
  if (typeof list[0] === "string" && !headerOf(list[0])) {
    return list.flatMap((name, at) => (at % 2 ? [] : [[name, list[at + 1]]]));
  }
  return list.map((entry) => {
    if (Array.isArray(entry)) return entry;
    if (!isTable(entry)) return headerOf(String(entry).trim()) ?? [];
    const named = namedIn({ value: entry });
    const first = (...names: string[]) => names.map((it) => named.get(it)).find(Boolean)?.value;
    return [first("name", "key"), first("value", "values")];
  });
}
