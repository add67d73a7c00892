// Packs the package as `npm publish` would, to the path in HOOKSILL_TARBALL.

import { execFileSync } from "node:child_process";
import { mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";

const tarball = String(process.env.HOOKSILL_TARBALL);
const folder = dirname(tarball);
mkdirSync(folder, { recursive: true });
const printed = execFileSync("npm", ["pack", "--silent", "--pack-destination", folder]);
renameSync(join(folder, String(printed).trim()), tarball);
