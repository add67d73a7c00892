import { execFileSync } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./scratch.js";

/** Packs the package, and installs it in a new project, which by default is outside the checkout. */
export function installTarball(project = scratch()) {
  const packed = scratch();
  execFileSync("npm", ["pack", "--silent", "--pack-destination", packed]);
  const tarball = join(packed, readdirSync(packed)[0]);
  writeFileSync(join(project, "package.json"), "{}");
  execFileSync("npm", ["install", "--silent", "--offline", tarball], { cwd: project });
  return { project, tarball };
}
