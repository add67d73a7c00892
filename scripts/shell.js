// What the scripts share. It must run on Node 20 with nothing installed.

import { spawn, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
process.env.WRANGLER_SEND_METRICS ??= "false";
process.env.CLOUDFLARE_CF_FETCH_ENABLED ??= "false";
addToPath("node_modules/.bin");

/** @param {string} folder */
export function addToPath(folder) {
  process.env.PATH = resolve(folder) + delimiter + process.env.PATH;
}

/**
 * Runs a command in view, and ends this script if it fails.
 * @param {string} command
 * @param {string[]} args
 * @param {Record<string, string>} [env]
 */
export function run(command, args, env = {}) {
  console.error(`\n> ${command} ${args.join(" ")}`);
  const result = spawnSync(command, args, { stdio: "inherit", env: { ...process.env, ...env } });
  if (result.error) fail(`${command} could not be run: ${result.error.message}`);
  if (result.status !== 0) process.exit(result.status ?? 1);
}

/**
 * Runs scripts side by side, since linking and installing each use only one core.
 * @param {string[][]} scripts Each is a file and its arguments.
 */
export async function together(...scripts) {
  const ends = scripts.map((args) => once(spawn("node", args, { stdio: "inherit" }), "exit"));
  const failed = (await Promise.all(ends)).findIndex(([status]) => status !== 0);
  if (failed >= 0) fail(`\n${scripts[failed].join(" ")} failed; its error is above.`);
}

/**
 * What a command prints, or `undefined` if it is missing or fails.
 * @param {string} command
 * @param {string[]} args
 */
export function output(command, args) {
  const result = spawnSync(command, args, { encoding: "utf8" });
  return result.status === 0 ? result.stdout : undefined;
}

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  console.error(message);
  process.exit(1);
}

/**
 * Does `work` unless the file `stamp` shows that it was done for these very `inputs`.
 * @param {string} stamp
 * @param {string[]} inputs
 * @param {() => void} work
 */
export function unlessDone(stamp, inputs, work) {
  const hash = createHash("sha256");
  for (const file of inputs) hash.update(file).update(readFileSync(file));
  const digest = hash.digest("hex");
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === digest) return;
  work();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, digest);
}

/**
 * The source files in these folders.
 * @param {string[]} folders
 */
export function sources(folders) {
  const files = folders.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: "utf8" }).map((file) => join(folder, file)),
  );
  return files
    .filter((file) => /\.\w+$/.test(file) && !/\/(tests|generated)\//.test(file))
    .toSorted();
}
