// Writes a request straight into the core's memory, as records of a slot, a length and bytes.

import { type Delivery, forEachHeader } from "../delivery.js";
import { SLOTS } from "./from-rust.js";
import { byteLength, bytes, measurable, textAt, useMemory, writeAt } from "./memory.js";

const { METHOD, URL, BODY, OTHER_HEADER, FIRST_HEADER } = SLOTS;
/** In a `for…in` this costs nothing, unlike `Object.hasOwn`. */
const { hasOwnProperty } = Object.prototype;
const RECORD_HEAD = 8;
/** Up to this length, text is not measured: it gets three bytes for each unit, which always do. */
const SHORT_TEXT = 16 * 1024;
/** With room after the headers, for what is being hashed. */
const LEAST_BYTES = 256 * 1024;

export interface Target {
  glue: { reserve(bytes: number): number };
  memory: WebAssembly.Memory;
}

/** A part of a request. `address` is where it was last written, if it is ASCII. */
export interface Field {
  slot: number;
  text: string;
  address: number;
}

/** Gives a function that takes from a request all that a sender needs but the body. */
export function fieldReader(names: string[], readsAnyHeader: boolean): (from: Delivery) => Field[] {
  const slots = new Map(names.map((name, place) => [name, FIRST_HEADER + place]));
  const other = readsAnyHeader ? OTHER_HEADER : undefined;
  // A bit for each length of name, modulo 32, spares most headers the look-up.
  const lengths = readsAnyHeader ? -1 : names.reduce((bits, name) => bits | (1 << name.length), 0);
  function add(name: string, value: unknown, fields: Field[]): void {
    if (value === undefined || value === null) return;
    const slot = slots.get(name) ?? slots.get(name.toLowerCase()) ?? other;
    if (slot === undefined) return;
    const text = typeof value === "string" ? value : [value].flat().join(", ");
    fields.push(field(slot, slot === OTHER_HEADER ? `${name}:${text}` : text));
  }
  return ({ headers, url, method }) => {
    const fields: Field[] = [];
    // The usual kind has a loop of its own, which is a twentieth of a small check's time.
    if (typeof headers === "object" && headers !== null && !(Symbol.iterator in headers)) {
      for (const name in headers)
        if (lengths & (1 << name.length) && hasOwnProperty.call(headers, name))
          add(name, headers[name], fields);
    } else forEachHeader(headers, (name, value) => add(name, value, fields));
    if (method !== undefined) fields.push(field(METHOD, String(method)));
    if (url !== undefined && url !== null) fields.push(field(URL, String(url)));
    return fields;
  };
}

const field = (slot: number, text: string): Field => ({ slot, text, address: 0 });

let target: Target;
let [start, room, length] = [0, 0, 0];

/** Gives the number of bytes written. */
export function writeRequest(core: Target, fields: Field[], body?: string | Uint8Array): number {
  if (core !== target) {
    [target, room] = [core, 0];
    useMemory(core.memory);
  }
  length = 0;
  makeRoom(LEAST_BYTES);
  for (const one of fields) {
    const size = write(one.slot, one.text);
    one.address = size === one.text.length ? start + length - size : 0;
  }
  if (body !== undefined) write(BODY, body);
  return length;
}

/** Text that the core points to. Where it is a whole field, that need not be decoded again. */
export function textIn(fields: Field[], address: number, size: number): string {
  for (const one of fields)
    if (one.address === address && one.text.length === size) return one.text;
  return textAt(address, size);
}

function write(slot: number, given: string | Uint8Array): number {
  const isLong = given.length > SHORT_TEXT;
  const value = isLong ? measurable(given) : given;
  const most = isLong ? byteLength(value) : 3 * value.length;
  makeRoom(length + RECORD_HEAD + most);
  const at = start + length;
  const size = writeAt(at + RECORD_HEAD, value);
  const memory = bytes();
  for (let byte = 0; byte < 4; byte++) {
    memory[at + byte] = slot >>> (8 * byte);
    memory[at + 4 + byte] = size >>> (8 * byte);
  }
  length += RECORD_HEAD + size;
  return size;
}

function makeRoom(needed: number): void {
  if (needed > room) start = target.glue.reserve((room = needed));
}
