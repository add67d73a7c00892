import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "../support/scratch.js";
import { installTarball } from "../support/tarball.js";

/** It has the packed tarball, and from where it is, it finds the frameworks too. */
export const { project } = installTarball(scratch("tests/frameworks/.app-"));

export const installed = (path) => join(import.meta.dirname, "node_modules", path);

/** Writes a folder of files into the project, and gives its path. */
export function app(name, files) {
  for (const [file, text] of Object.entries({ "package.json": '{"type":"module"}', ...files })) {
    mkdirSync(dirname(join(project, name, file)), { recursive: true });
    writeFileSync(join(project, name, file), text);
  }
  return join(project, name);
}
