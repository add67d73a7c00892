// One task's timers, on one of the host's. Those are dear, and a delivery sets several that never ring.

/** The host's rings by then, so that it need not be set again for a shorter wait that follows. */
const FIRST_LOOK_MS = 500;

export class Timers {
  readonly #ring: (wait: number) => void;
  readonly #dueAt = new Map<number, number>();
  #next: { at: number; timer: number } | undefined;

  constructor(ring: (wait: number) => void) {
    this.#ring = ring;
  }

  start(wait: number, ms: number): void {
    const now = performance.now();
    this.#dueAt.set(wait, now + ms);
    this.#lookBy(now + Math.min(ms, FIRST_LOOK_MS), now);
  }

  cancel(wait: number): void {
    this.#dueAt.delete(wait);
  }

  stop(): void {
    if (this.#next) clearTimeout(this.#next.timer);
    this.#next = undefined;
  }

  #lookBy(at: number, now: number): void {
    if (this.#next && this.#next.at <= at) return;
    this.stop();
    this.#next = { at, timer: setTimeout(() => this.#look(at), Math.ceil(at - now)) };
  }

  #look(at: number): void {
    this.#next = undefined;
    const due = [...this.#dueAt].filter(([, time]) => time <= at).toSorted((a, b) => a[1] - b[1]);
    for (const [wait] of due) if (this.#dueAt.delete(wait)) this.#ring(wait);
    if (this.#dueAt.size > 0) this.#lookBy(Math.min(...this.#dueAt.values()), performance.now());
  }
}
