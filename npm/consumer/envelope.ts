import { randomKey } from "../verify/random.js";
import { toBase64 } from "../verify/text.js";

/** One event, as the Worker puts it on the queue. It has exactly one of the three bodies. */
export interface Envelope {
  version: 1;
  /** The same on every hand-over of this event. */
  key: string;
  /**
   * Dedupe on this. It is `key`, except in a replay as new. This and the next two are absent only
   * from a message that release 1 queued.
   */
  idempotencyKey?: string;
  destination?: string;
  tenant?: string | null;
  source: string;
  id: string | null;
  type: string | null;
  /** RFC 3339. */
  receivedAt: string;
  /** The order of arrival within the source; `null` with `dedupe = "kv"`. */
  sequence: number | null;
  headers: Record<string, string>;
  origin: "delivery" | "feed" | "replay";
  /** Whether a newer event for the same object came first. */
  stale: boolean;
  body?: string;
  bodyBase64?: string;
  bodyPath?: string;
}

/** Any of an envelope's fields. A `body` that is neither text nor bytes becomes JSON. */
export type TestFields = Partial<Omit<Envelope, "body">> & { body?: unknown };

/** An envelope for your tests, with a new key each time. */
export function testEnvelope({ body = {}, ...fields }: TestFields = {}): Envelope {
  const { key = randomKey() } = fields;
  return {
    version: 1,
    key,
    idempotencyKey: key,
    source: "test",
    destination: "default",
    tenant: null,
    id: `test_${key.slice(0, 16)}`,
    type: null,
    receivedAt: new Date().toISOString(),
    sequence: 1,
    headers: {},
    origin: "delivery",
    stale: false,
    ...((fields.bodyBase64 ?? fields.bodyPath) === undefined && spelled(body)),
    ...fields,
  };
}

function spelled(body: unknown): Pick<Envelope, "body" | "bodyBase64"> {
  if (!ArrayBuffer.isView(body))
    return { body: typeof body === "string" ? body : JSON.stringify(body) };
  return { bodyBase64: toBase64(new Uint8Array(body.buffer, body.byteOffset, body.byteLength)) };
}
