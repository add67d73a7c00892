// For the consumer of the Worker's queue. This loads no wasm.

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

/** The hooksill Worker: its URL, or a service binding to it. */
export type Worker = string | URL | { fetch(url: string): Promise<Download> };

interface Download {
  status: number;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** The bytes that the sender sent. `worker` serves those that are too big for a message. */
export async function readBody(envelope: Envelope, worker: Worker): Promise<Uint8Array> {
  const { body, bodyBase64, bodyPath } = envelope;
  if (typeof body === "string") return new TextEncoder().encode(body);
  if (typeof bodyBase64 === "string")
    return Uint8Array.from(atob(bodyBase64), (char) => char.charCodeAt(0));
  if (!bodyPath?.startsWith("/bodies/")) throw new TypeError("this is not a hooksill envelope");
  if (!worker)
    throw new TypeError("this body must be fetched: pass the Worker's URL or a service binding");

  const isBinding = typeof worker === "object" && "fetch" in worker;
  const response = await (isBinding
    ? worker.fetch(`https://hooksill${bodyPath}`)
    : fetch(new URL(bodyPath, worker)));
  if (response.status !== 200)
    throw new Error(`the body of ${envelope.key} could not be fetched: ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
