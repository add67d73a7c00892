// Keeps one request's fault from failing the others that share its wasm.
//
// A panic, an exception, or the platform ending a request can stop the wasm halfway, and leave its
// memory corrupt. So all of its code runs inside `enter`, which sees when the last entry never
// returned, and then makes a new instance. A job of the old one starts again there, in its own
// request, as soon as what it waited for has ended. Only the job that was at fault fails.

interface Wasm {
  reset(): void;
  prepare(): void;
}

interface Job {
  start(): void;
  fail(error: unknown): void;
  /** The instance that the job was last started in. */
  instance?: number;
  isOver?: boolean;
}

type Callback = (...args: unknown[]) => unknown;
type Guarded = Callback & { unguarded: Callback };

let wasm: Wasm;
let instance = 0;
/** The job that is inside the wasm, or that was when the wasm stopped halfway. */
let inside: Job | undefined;
let executorTurns: Callback[] = [];
// The `worker` crate raises this, which would slow every error of an embedding application.
const errors = Error as { stackTraceLimit?: number };
const { stackTraceLimit } = errors;

export const instanceNumber = (): number => instance;

/** The wasm's own module imports this file, so it is given here and not imported. */
export function useWasm(given: Wasm): void {
  wasm = given;
  prepare();
}

function prepare(): void {
  wasm.prepare();
  errors.stackTraceLimit = stackTraceLimit;
}

/** Runs a job that calls Rust. `start` is called again for each new instance. */
export async function run<T>(start: () => Promise<T>): Promise<T> {
  // The caller may be a user's function that Rust itself has called, so the stack must empty first.
  await Promise.resolve();
  return runNow(start);
}

/** Like `run`, for a caller that is never inside the wasm. */
export function runNow<T>(start: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const ending =
      <Value>(settle: (value: Value) => void) =>
      (value: Value) => {
        job.isOver = true;
        settle(value);
      };
    const job: Job = {
      start: () => void start().then(ending(resolve), job.fail),
      fail: ending(reject),
    };
    enter(job);
  });
}

/** The build wraps each closure that Rust gives to JavaScript in this. */
export function guard(callback: Callback): Guarded {
  const job = inside!;
  const madeIn = instance;
  const guarded = (...args: unknown[]) =>
    enter(job, () => madeIn === instance && callback(...args));
  return Object.assign(guarded, callback, { unguarded: callback });
}

/**
 * The build gives the executor this in place of the global one. Its turn then runs within the entry
 * that woke it, and cannot be lost with the microtasks of a request that is ended.
 */
export function queueMicrotask(turn: Guarded): void {
  executorTurns.push(turn.unguarded);
}

function enter(job: Job, resume?: () => unknown): void {
  try {
    if (inside) replaceInstance();
    inside = job;
    if (job.instance === instance) {
      resume?.();
    } else if (!job.isOver) {
      job.instance = instance;
      job.start();
    }
    while (executorTurns.length > 0) executorTurns.shift()!();
    // This is no `finally`: `inside` has to stay set after anything but a plain return.
    inside = undefined;
  } catch (error) {
    job.fail(error);
    console.error(error);
  }
}

function replaceInstance(): void {
  instance++;
  executorTurns = [];
  wasm.reset();
  prepare();
}
