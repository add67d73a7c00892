// Calls on Cloudflare's bindings that take several values each.

import { outlast } from "./tasks.js";

interface Hash {
  update(bytes: Uint8Array): Hash;
  digest(): Uint8Array;
}

declare const process: undefined | { getBuiltinModule?(name: string): unknown };
let nodeCrypto: { createHash(name: string): Hash } | undefined;

/** Says whether it could: `node:crypto` needs `nodejs_compat`, or a compatibility date from 2026-08-04. */
export function sha256(
  head: Uint8Array,
  middle: Uint8Array,
  tail: Uint8Array,
  digest: Uint8Array,
): boolean {
  if (typeof process === "undefined") return false;
  nodeCrypto ??= process.getBuiltinModule?.("node:crypto") as typeof nodeCrypto;
  if (!nodeCrypto) return false;
  digest.set(nodeCrypto.createHash("sha256").update(head).update(middle).update(tail).digest());
  return true;
}

export function putMark(
  kv: KVNamespace,
  key: string,
  value: string,
  expirationTtl: number,
): Promise<void> {
  const writing = kv.put(key, value, { expirationTtl });
  outlast(writing);
  return writing;
}

/** As JSON, because pull consumers cannot read the `v8` content type. */
export function enqueue(queue: Queue, messages: string): Promise<unknown> {
  const [bodies, contentType] = [JSON.parse(messages) as unknown[], "json" as const];
  return bodies.length === 1
    ? queue.send(bodies[0], { contentType })
    : queue.sendBatch(bodies.map((body) => ({ body, contentType })));
}

/** The columns' names as lines, and then each cell of each row. Nothing if there is no row. */
export function query(
  storage: DurableObjectStorage,
  statement: string,
  parameters: unknown[],
): unknown[] {
  const cursor = storage.sql.exec(statement, ...parameters);
  const rows = [...cursor.raw()];
  return rows.length === 0 ? rows : [cursor.columnNames.join("\n"), ...rows.flat()];
}
