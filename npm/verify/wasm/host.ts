// What the core calls when it has the whole request.

import { copyDigest, nodeCryptoFor } from "./node-crypto.js";

/** Writes into `digest`, or gives false if the runtime has no fast hash. */
export function sha256(
  head: Uint8Array,
  middle: Uint8Array,
  tail: Uint8Array,
  digest: Uint8Array,
): boolean {
  const hash = nodeCryptoFor(head.length + middle.length + tail.length)?.createHash("sha256");
  return copyDigest(hash?.update(head).update(middle).update(tail).digest("binary"), digest, 0);
}

/** In place of an id or a type that has not been looked for yet. */
export const UNREAD = null;

export type LabelReader = (label: "id" | "type") => string | undefined;

/** What the core found in an authentic delivery. `idSigned` holds only if there is an id. */
export type Verdict = ReturnType<typeof verdict>;

export function verdict(
  id: string | undefined,
  isIdRead: boolean,
  type: string | undefined,
  isTypeRead: boolean,
  time: number | undefined,
  secretIndex: number,
  idSigned: boolean,
  bodySigned: boolean,
  scheme: number,
  key: string | undefined,
  nonce: string | undefined,
) {
  return {
    id: isIdRead ? id : UNREAD,
    type: isTypeRead ? type : UNREAD,
    time,
    secretIndex,
    idSigned,
    bodySigned,
    scheme,
    key,
    nonce,
  };
}
