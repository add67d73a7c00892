import { spawn } from "node:child_process";
import { stripVTControlCharacters } from "node:util";
import { scratch } from "./scratch.js";

/** Runs a command that starts `wrangler dev` until the test ends. Gives its output so far. */
export function startDevServer(t, command, ...args) {
  const options = ["--ip=127.0.0.1", "--port=0", "--inspector-port=0", `--persist-to=${scratch()}`];
  const server = spawn(command, [...args, ...options], {
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  t.after(() => process.kill(-server.pid));
  let shown = "";
  server.stdout.on("data", (chunk) => (shown += chunk));
  return () => stripVTControlCharacters(shown);
}
