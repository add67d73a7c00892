// Starts Rust's tasks, and goes on with one when what it waits for has ended.

import { Timers } from "./timers.js";

interface Rust {
  settle(task: number, wait: number, isOk: boolean, value: unknown): void;
  reset(): void;
}

interface Task {
  id: number;
  instance: number;
  answer(value: unknown): void;
  fail(error: unknown): void;
  finish?(last: unknown): void;
  timers?: Timers;
  /** Work that it does not wait for. */
  others?: Promise<unknown>;
}

/** Counts the wasm's instances. Whatever throws inside one leaves it unfit, and so makes another. */
export let instance = 0;
let rust: Rust;
let lastId = 0;
/** The one whose Rust is running. */
let current: Task;

/** The wasm imports this file, so it is given here and not imported. */
export function connect(exports: Rust): void {
  rust = exports;
}

/**
 * Gives the task's answer. A request's `context` keeps it alive to its end, which may come later;
 * and so it frees its memory even if the sender hangs up. A Durable Object needs none for that.
 */
export function start<T>(begin: (id: number) => void, context?: ExecutionContext): Promise<T> {
  return new Promise((resolve, reject) => {
    const task: Task = {
      id: (lastId = (lastId + 1) >>> 0),
      instance,
      answer: resolve,
      fail: reject,
    };
    context?.waitUntil(new Promise((end) => (task.finish = end)));
    enter(task, begin);
  });
}

function enter(task: Task, step: (id: number) => void): void {
  const outer = current;
  current = task;
  try {
    if (task.instance !== instance) throw new Error("the wasm was reset after another's fault");
    step(task.id);
  } catch (error) {
    console.error(error);
    if (task.instance === instance) {
      instance++;
      rust.reset();
    }
    task.fail(error);
    finish();
  }
  current = outer;
}

export function watch(wait: number, promise: unknown): void {
  const task = current;
  Promise.resolve(promise).then(
    (value) => enter(task, (id) => rust.settle(id, wait, true, value)),
    (error) => enter(task, (id) => rust.settle(id, wait, false, error)),
  );
}

export function startTimer(wait: number, ms: number): void {
  const task = current;
  task.timers ??= new Timers((rung) => enter(task, (id) => rust.settle(id, rung, true, undefined)));
  task.timers.start(wait, ms);
}

export function cancelTimer(wait: number): void {
  current.timers?.cancel(wait);
}

export function answer(value?: unknown): void {
  current.answer(value);
}

export function fail(message: string): void {
  current.fail(new Error(message));
}

/** Keeps the request alive until `work` ends, however it does. */
export function outlast(work: Promise<unknown>): void {
  const { others } = current;
  current.others = work.then(
    () => others,
    () => others,
  );
}

export function finish(): void {
  current.timers?.stop();
  current.finish?.(current.others);
}
