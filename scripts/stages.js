// Runs commands side by side, each as soon as what it needs exists, and says how long each took.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { getPriority, setPriority } from "node:os";
import { text } from "node:stream/consumers";

/**
 * @typedef {object} Stage
 * @property {string[]} command
 * @property {Promise<boolean>[]} [needs] The stages that must pass first.
 * @property {Pool} [pool] Limits how many of its kind run at once.
 * @property {boolean} [isIdle] Nothing waits for it, so it takes the time that others leave.
 */

/** @typedef {<T>(work: () => Promise<T>) => Promise<T>} Pool */

const IDLE_PRIORITY = 10;
const started = Date.now();
/** @type {{ name: string, seconds: number, result: string }[]} */
const results = [];
/** @type {Promise<boolean>[]} */
const all = [];

/**
 * Runs `size` jobs at once, in the order of asking.
 * @param {number} size
 * @returns {Pool}
 */
export function pool(size) {
  let free = size;
  /** @type {((value?: unknown) => void)[]} */
  const waiting = [];
  return async (work) => {
    if (free > 0) free--;
    else await new Promise((resolve) => waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = waiting.shift();
      if (next) next();
      else free++;
    }
  };
}

/**
 * Says whether the stage passed. Its output is printed in one piece when it ends.
 * @param {string} name
 * @param {Stage} stage
 */
export function stage(name, { command, needs = [], pool: inTurn = (work) => work(), isIdle }) {
  const passed = Promise.all(needs).then((met) => {
    if (met.every(Boolean)) return inTurn(() => runTimed(name, command, isIdle));
    results.push({ name, seconds: 0, result: "not run" });
    return false;
  });
  all.push(passed);
  return passed;
}

/**
 * @param {string} name
 * @param {string[]} command
 * @param {boolean | undefined} isIdle
 */
async function runTimed(name, [program, ...args], isIdle) {
  const from = Date.now();
  const child = spawn(program, args, { stdio: ["ignore", "pipe", "pipe"] });
  if (isIdle && child.pid) setPriority(child.pid, Math.max(getPriority(), IDLE_PRIORITY));
  const ended = once(child, "exit").then(
    ([status]) => status,
    (error) => console.error(`${program} could not be run: ${error.message}`),
  );
  const [status, ...printed] = await Promise.all([ended, text(child.stderr), text(child.stdout)]);
  const seconds = secondsSince(from);
  const result = status === 0 ? "passed" : "FAILED";
  console.log(`\n> ${name}: ${result} in ${seconds} s\n${printed.join("").trimEnd()}`);
  results.push({ name, seconds, result });
  return status === 0;
}

/** Waits for every stage, lists them with the slowest first, and sets the exit code. */
export async function finish() {
  const hasPassed = (await Promise.all(all)).every(Boolean);
  const isBad = (/** @type {{ result: string }} */ { result }) => Number(result !== "passed");
  console.log();
  for (const one of results.toSorted((a, b) => isBad(a) - isBad(b) || b.seconds - a.seconds)) {
    console.log(`${String(one.seconds).padStart(5)} s  ${one.result.padEnd(7)}  ${one.name}`);
  }
  console.log(`\n${hasPassed ? "All passed" : "Failed"} in ${secondsSince(started)} s.`);
  process.exitCode = hasPassed ? 0 : 1;
}

/** @param {number} time */
function secondsSince(time) {
  return Math.round((Date.now() - time) / 1000);
}
