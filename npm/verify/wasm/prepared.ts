// A verifier inside the core. The core keeps a fixed number; one that was pushed out is made again
// at its next use. So memory is bounded, and nothing has to be freed.

import { core } from "./core.js";
import { type Delivery, timeOf } from "../delivery.js";
import { call } from "../error.js";
import type { Reply, SenderInfo } from "./from-rust.js";
import type { Verdict } from "./host.js";
import { FIRST_HEADER, writeDelivery } from "./input.js";

const SLOTS = 256;

interface Slot {
  index: number;
  taken: boolean;
  sender: SenderInfo;
  headers: Map<string, number>;
}

/** By their settings, oldest first. */
const slots = new Map<string, Slot>();

function slotFor(settings: string): Slot {
  const known = slots.get(settings);
  if (known) return known;
  const [oldest] = slots.size < SLOTS ? [] : slots;
  const index = oldest?.[1].index ?? slots.size;
  const sender: SenderInfo = JSON.parse(call(() => core().prepare(index, settings)));
  if (oldest) {
    oldest[1].taken = true;
    slots.delete(oldest[0]);
  }
  const headers = new Map(sender.headers.map((name, place) => [name, FIRST_HEADER + place]));
  const slot = { index, taken: false, sender, headers };
  slots.set(settings, slot);
  return slot;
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

  verify(delivery: Delivery): Verdict {
    return this.#run(delivery, (index, length, now) => core().verify(index, length, now));
  }

  /** An event's verdict, a handshake's reply, or `null` for a method that the sender does not use. */
  receive(delivery: Delivery, source: string): Verdict | Reply | { offered: string } | null {
    const outcome = this.#run(delivery, (index, length, now) =>
      core().receive(index, length, now, source),
    );
    return typeof outcome === "string" ? JSON.parse(outcome) : outcome;
  }

  /** Checks all that does not depend on the secret. */
  checkHeaders(delivery: Delivery): void {
    this.#run(delivery, core().checkHeaders);
  }

  #run<T>(delivery: Delivery, intoCore: (index: number, length: number, now: number) => T): T {
    const now = timeOf(delivery.now, "now");
    const length = writeDelivery(delivery, this.#slot.headers);
    return call(() => intoCore(this.index, length, now));
  }
}
