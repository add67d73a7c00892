import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./scratch.js";

// `npm test` packs once for all suites. One that is run alone packs for itself.
if (!process.env.HOOKSILL_TARBALL) {
  process.env.HOOKSILL_TARBALL = join(scratch(), "hooksill.tgz");
  execFileSync("node", ["scripts/pack.js"]);
}

/** Installs the packed package in a new project, which by default is outside the checkout. */
export function installTarball(project = scratch()) {
  const tarball = process.env.HOOKSILL_TARBALL;
  writeFileSync(join(project, "package.json"), "{}");
  execFileSync("npm", ["install", "--silent", "--offline", tarball], { cwd: project });
  return { project, tarball };
}
