import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const folders = [];
process.on("exit", () =>
  folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })),
);

/** An empty folder, by default outside the checkout. It is removed when the tests end. */
export function scratch(prefix = join(tmpdir(), "hooksill-")) {
  folders.push(resolve(mkdtempSync(prefix)));
  return folders.at(-1);
}
