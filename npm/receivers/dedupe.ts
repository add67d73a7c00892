// Runs a handler once for each key, for the receivers and the consumer alike.

import { randomKey } from "../verify/random.js";
import { type Gate, isOnceStore, onceGates, setGate, type Store } from "./stores.js";

/** It gets the transaction of a store that has one. */
export type Handle<Tx> = (...tx: [Tx] | []) => unknown;

interface Keys {
  key: string | undefined;
  /** An event whose nonce was seen is dropped too. */
  nonce?: string;
}

/** Gives whether the handler ran. One that takes over `limitSeconds` holds back no copy. */
export function deduper<Tx>(
  store: Store<Tx> | undefined,
  onError: (error: unknown) => void,
  limitSeconds?: number,
): (keys: Keys, handle: Handle<Tx>) => Promise<boolean> {
  if (!store) return async (_, handle) => (await handle(), true);
  const inTurn = turns(onError, limitSeconds);
  const { marks, transactions } = isOnceStore(store)
    ? onceGates(store, onError)
    : { marks: setGate(store, onError), transactions: undefined };

  async function event(key: string | undefined, handle: Handle<Tx>): Promise<boolean> {
    if (!transactions) return key ? inTurn(key, () => marks(key, handle)) : (await handle(), true);
    const run = (own: string) => transactions(own, (tx) => within(limitSeconds, handle(tx)));
    // An event with no key needs its transaction all the same.
    return key ? inTurn(key, () => run(key)) : run(randomKey());
  }

  return async ({ key, nonce }, handle) => {
    if (!nonce) return event(key, handle);
    let ran = false;
    await inTurn(nonce, () => marks(nonce, async () => (ran = await event(key, handle))));
    return ran;
  };
}

/** A copy waits for the first, and may be acknowledged only if that one succeeds. */
function turns(onError: (error: unknown) => void, limitSeconds?: number) {
  const running = new Map<string, { done: Promise<unknown>; since: number }>();
  return async (key: string, run: () => ReturnType<Gate>): Promise<boolean> => {
    for (let first; (first = running.get(key));) {
      const secondsLeft = limitSeconds && limitSeconds - (Date.now() - first.since) / 1000;
      try {
        await within(secondsLeft, first.done);
        return false;
      } catch (error) {
        if (!(error instanceof TooSlow)) throw error;
        if (running.get(key) === first && running.delete(key)) onError(error);
      }
    }
    const own = { done: run(), since: Date.now() };
    running.set(key, own);
    return own.done.finally(() => running.get(key) === own && running.delete(key));
  };
}

class TooSlow extends Error {
  constructor() {
    super("a handler has run for over `maxHandlerSeconds`, so a retry may take its place");
  }
}

async function within(seconds: number | undefined, work: unknown): Promise<unknown> {
  if (seconds === undefined) return work;
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new TooSlow()), Math.max(0, seconds * 1000));
  });
  return Promise.race([work, late]).finally(() => clearTimeout(timer));
}
