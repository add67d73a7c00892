import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { until } from "./until.js";

/** One that `npm test` installed, or else the one on the path. */
export function program(name) {
  const installed = resolve(".tools/programs/bin", name);
  return existsSync(installed) ? installed : name;
}

/** Runs a program until the test ends. `printed(pattern)` waits for it to print a match. */
export function start(t, command, args, options) {
  const child = spawn(command, args, options);
  const ended = once(child, "exit");
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  t.after(() => (child.kill("SIGINT"), ended));
  const printed = (pattern) =>
    until(() => pattern.exec(output) || child.exitCode !== null, 120_000).then((match) => {
      if (match === true) throw new Error(`${command} ended, having printed: ${output}`);
      return match;
    });
  return { child, printed };
}
