// A verifier inside the core. The core keeps a fixed number; one that was pushed out is made again
// at its next use. So memory is bounded, and nothing has to be freed.

import { type EitherCore, inEitherCore } from "./core.js";
import { type Delivery, rawBody, timeOf } from "../delivery.js";
import { call } from "../error.js";
import type { Reply, SenderInfo } from "./from-rust.js";
import type { LabelReader, Verdict } from "./host.js";
import { type Field, fieldReader, writeRequest } from "./input.js";
import { checkPlain } from "./plain.js";

const SLOTS = 256;

interface Slot {
  index: number;
  taken: boolean;
  core: EitherCore;
  sender: SenderInfo;
  /** Whether the core has a short way to check this sender's deliveries. */
  isPlain: boolean;
  fieldsOf(delivery: Delivery): Field[];
}

/** By their settings, oldest first. */
const slots = new Map<string, Slot>();

function slotFor(settings: string): Slot {
  const known = slots.get(settings);
  if (known) return known;
  const [oldest] = slots.size < SLOTS ? [] : slots;
  const index = oldest?.[1].index ?? slots.size;
  const [core, info] = inEitherCore((one) => [one, one.glue.prepare(index, settings)] as const);
  const [sender, isPlain]: [SenderInfo, boolean] = JSON.parse(info);
  if (oldest) {
    oldest[1].taken = true;
    slots.delete(oldest[0]);
  }
  const fieldsOf = fieldReader(sender.headers, sender.readsAnyHeader);
  const slot = { index, taken: false, core, sender, isPlain, fieldsOf };
  slots.set(settings, slot);
  return slot;
}

/** For settings whose secrets are yet to come. */
export function describeSender(settings: string): SenderInfo {
  return JSON.parse(inEitherCore(({ glue }) => glue.describe(settings)));
}

export interface Handshake {
  reply: Reply;
  /** A URL to GET first. */
  visit: string | null;
}

export class Prepared {
  readonly #settings: string;
  #slot: Slot;

  constructor(settings: string) {
    this.#settings = settings;
    this.#slot = slotFor(settings);
  }

  get sender(): SenderInfo {
    return this.#slot.sender;
  }

  get index(): number {
    if (this.#slot.taken) this.#slot = slotFor(this.#settings);
    return this.#slot.index;
  }

  /** The same, with a key that was fetched as its one secret. */
  withKey(key: string): Prepared {
    return new Prepared(JSON.stringify({ ...JSON.parse(this.#settings), secrets: [key] }));
  }

  /** Throws unless the delivery passes, and then gives what `make` does. */
  verify<T>(
    delivery: Delivery,
    make: (verdict: Verdict, body: string | Uint8Array, read: LabelReader) => T,
  ): T {
    const now = timeOf(delivery.now, "now");
    const body = rawBody(delivery.body);
    const { core, isPlain, fieldsOf } = this.#slot;
    const fields = fieldsOf(delivery);
    const verdict: Verdict =
      (isPlain && checkPlain(core, this.index, fields, body, now)) ||
      this.#call(fields, body, (index, length) => core.glue.verify(index, length, now));
    return make(verdict, body, (label) =>
      this.#call(fields, body, (index, length) =>
        core.glue.label(index, length, verdict.scheme, label === "id"),
      ),
    );
  }

  /** An event's verdict, a handshake, or `null` for a method that the sender does not use. */
  receive(delivery: Delivery, source: string): Verdict | Handshake | { offered: string } | null {
    const outcome = this.run(delivery, (index, length, now) =>
      this.#slot.core.glue.receive(index, length, now, source),
    );
    return typeof outcome === "string" ? JSON.parse(outcome) : outcome;
  }

  /** Checks all that does not depend on the secret. */
  checkHeaders(delivery: Delivery): void {
    this.run(delivery, this.#slot.core.glue.checkHeaders);
  }

  run<T>(delivery: Delivery, intoCore: (index: number, length: number, now: number) => T): T {
    const [now, body] = [timeOf(delivery.now, "now"), rawBody(delivery.body)];
    const fields = this.#slot.fieldsOf(delivery);
    return this.#call(fields, body, (index, length) => intoCore(index, length, now));
  }

  #call<T>(
    fields: Field[],
    body: string | Uint8Array,
    intoCore: (index: number, length: number) => T,
  ): T {
    return call(() => intoCore(this.index, writeRequest(this.#slot.core, fields, body)));
  }
}
