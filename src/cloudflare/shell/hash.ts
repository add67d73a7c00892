// SHA-256 with the processor's instructions, which wasm cannot reach.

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
