// Serves the Worker and the example consumer locally, and shows a few deliveries going through.

import { execFile, spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { promisify, stripVTControlCharacters } from "node:util";
import { parse } from "smol-toml";
import { fail, run } from "./shell.js";

const CLI = "dist/cli.js";
const { name, vars } = /** @type {{ name: string, vars: { SOURCES: {} } }} */ (
  parse(readFileSync("wrangler.toml", "utf8"))
);

/** @param {string} origin */
async function demonstrate(origin) {
  const rows = [];
  for (const source of Object.keys(vars.SOURCES)) {
    for (const option of ["--duplicate", "--tampered"]) {
      const args = [CLI, "send", source, option, "--json", `--url=${origin}`];
      const { stdout } = await promisify(execFile)("node", args);
      for (const { kind, status, result } of JSON.parse(stdout).answers) {
        const label = kind === "tampered" ? "forgery" : kind;
        rows.push(`  ${source.padEnd(7)} ${label.padEnd(11)}${status} ${result}`);
      }
    }
  }
  console.log(`
${rows.join("\n")}

Checker: ${origin}/
Console: ${origin}/console, with the ADMIN_TOKEN in .dev.vars
Serving ${origin}/hooks/<source> with the secrets in .dev.vars. Ctrl-C stops it.`);
}

run("node", ["scripts/build.js"]);
run("node", [CLI, "secrets"]);
const configs = ["wrangler.toml", "examples/consumer/wrangler.toml"].flatMap((file) => [
  "-c",
  file,
]);
const wrangler = spawn("wrangler", ["dev", ...configs, ...process.argv.slice(2)], {
  stdio: ["ignore", "pipe", "inherit"],
});
wrangler.on("exit", (code) => process.exit(code ?? 0));

let demonstration;
for await (const line of createInterface({ input: wrangler.stdout })) {
  // wrangler loses the name of a Worker that has a build command.
  console.log(line.replace("[undefined]", `[${name}]`));
  const origin = /Ready on (http\S+)/.exec(stripVTControlCharacters(line))?.[1];
  if (origin)
    demonstration ??= demonstrate(origin).catch((error) => {
      wrangler.kill();
      fail(`The demonstration failed: ${error}`);
    });
}
