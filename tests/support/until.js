import { setTimeout } from "node:timers/promises";

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(probe, patience = 30_000) {
  const started = Date.now();
  for (let waited = 0; waited < patience; waited = Date.now() - started) {
    const found = await probe();
    if (found) return found;
    // A probe is often a request, and a long wait should not be a load.
    await setTimeout(Math.min(10 + waited / 10, 250));
  }
  throw new Error(`still false after ${patience} ms: ${probe}`);
}
