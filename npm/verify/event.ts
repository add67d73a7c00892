// The event that a check gives. A field that is deep in the body is read when first asked for, and the
// event still prints, spreads and compares as a plain object does.

import { parseForm, parseJson } from "./parse.js";
import { textOf } from "./text.js";
import { type LabelReader, UNREAD, type Verdict } from "./wasm/host.js";

export interface VerifiedEvent {
  /** The same on every retry of the event; `undefined` if the sender gives none. */
  id: string | undefined;
  type: string | undefined;
  /** The time that was signed, if any. */
  timestamp: Date | undefined;
  /** The place in `secrets` of the first one that matched. */
  secretIndex: number;
  /** If false, whoever captured a request could resend it with another id. */
  idSigned: boolean;
  /** If false, the signature covers only some fields, or none. */
  bodySigned: boolean;
  /** Parses the body, or a form that has only `payload`, and throws if it is not JSON. */
  json<T = unknown>(): T;
  /** Parses a URL-encoded body. */
  form(): URLSearchParams;
}

/** `read` is needed if the verdict has left a label unread. */
export function verifiedEvent(
  verdict: Verdict,
  body: string | Uint8Array,
  read?: LabelReader,
): VerifiedEvent {
  const { id, type, time, secretIndex, bodySigned } = verdict;
  const timestamp = time === undefined ? undefined : new Date(time);
  const idSigned = verdict.idSigned && id !== undefined;
  const json = () => parseJson(textOf(body));
  const form = () => parseForm(textOf(body));
  const fields = { id, type, timestamp, secretIndex, idSigned, bodySigned, json, form };
  const event = id === UNREAD || type === UNREAD ? withGetters(fields, read!) : fields;
  return event as VerifiedEvent;
}

type Fields = Omit<VerifiedEvent, "id" | "type" | "json"> &
  Pick<Verdict, "id" | "type"> & { json: unknown };

/** Without this, Node, Bun and Deno would print `[Getter]`. */
const PRINT = Symbol.for("nodejs.util.inspect.custom");

/** Defining a property is slow, so the one for printing also holds what the getters need. */
type Lazy = { [PRINT]: { label: LabelReader } };

// In order and one by one: turning a field into a getter later would take several times as long.
function withGetters(fields: Fields, read: LabelReader): object {
  const event: Partial<Fields> = {};
  if (fields.id === UNREAD) Object.defineProperty(event, "id", ID);
  else event.id = fields.id;
  if (fields.type === UNREAD) Object.defineProperty(event, "type", TYPE);
  else event.type = fields.type;
  event.timestamp = fields.timestamp;
  event.secretIndex = fields.secretIndex;
  if (fields.id === UNREAD && fields.idSigned) Object.defineProperty(event, "idSigned", ID_SIGNED);
  else event.idSigned = fields.idSigned;
  event.bodySigned = fields.bodySigned;
  event.json = fields.json;
  event.form = fields.form;
  const print = () => ({ ...event });
  const known: Partial<Record<"id" | "type", string>> = {};
  print.label = (name: "id" | "type") => (name in known ? known[name] : (known[name] = read(name)));
  return Object.defineProperty(event, PRINT, { value: print });
}

const ID = lazy("id", (read) => read("id"));
const TYPE = lazy("type", (read) => read("type"));
const ID_SIGNED = lazy("idSigned", (read) => read("id") !== undefined);

/** All events share these, which keeps them of one shape and so quick to make. */
function lazy(name: string, find: (read: LabelReader) => unknown): PropertyDescriptor {
  return {
    enumerable: true,
    configurable: true,
    get(this: Lazy) {
      return find(this[PRINT].label);
    },
    set(value: unknown) {
      const plain = { value, writable: true, enumerable: true, configurable: true };
      Object.defineProperty(this, name, plain);
    },
  };
}
