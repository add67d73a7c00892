import { buildSync } from "esbuild";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { scratch } from "./scratch.js";

/** Imports, as one, TypeScript modules that are not among the package's entry points. */
export function importSource(...paths) {
  const outfile = join(scratch(), "module.mjs");
  const contents = paths.map((path) => `export * from ${JSON.stringify(resolve(path))};`).join("");
  buildSync({ stdin: { contents, resolveDir: "." }, bundle: true, format: "esm", outfile });
  return import(pathToFileURL(outfile));
}
