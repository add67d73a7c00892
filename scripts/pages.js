// Bundles www/ into dist/www, which any static host can serve.

import { buildSync } from "esbuild";
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const OUT = "dist/www";
const [CHECKER, CONSOLE] = ["www/checker/index.html", "www/console/console.html"];
const BUNDLED = ["diff", "shlex", "smol-toml"];

export function buildPages() {
  rmSync(OUT, { recursive: true, force: true });
  // The wasm is inside its script, so the checker needs no permission to fetch anything.
  buildSync({
    entryPoints: ["checker", "console"].flatMap((page) => [
      { in: `www/${page}/main.ts`, out: page },
      { in: `www/${page}/${page}.css`, out: page },
    ]),
    bundle: true,
    minify: true,
    target: "es2022",
    outdir: OUT,
    logLevel: "warning",
  });
  const licenses = BUNDLED.map(
    (name) => `${name}\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`,
  );
  writeFileSync(`${OUT}/licenses.txt`, licenses.join("\n\n"));
  for (const page of [CHECKER, CONSOLE]) cpSync(page, `${OUT}/${basename(page)}`);
  writeFileSync(
    `${OUT}/_headers`,
    `/*
  X-Content-Type-Options: nosniff
  Referrer-Policy: no-referrer
/
  Content-Security-Policy: ${policyOf(CHECKER)}
/console
  Content-Security-Policy: ${policyOf(CONSOLE)}
`,
  );
}

/**
 * The policy in a page's meta tag, and the one rule that only a header can carry.
 * @param {string} page
 */
function policyOf(page) {
  const found = /"Content-Security-Policy"\s+content="([^"]+)"/.exec(readFileSync(page, "utf8"));
  if (!found) throw new Error(`${page} has no Content-Security-Policy`);
  return `${found[1]}; frame-ancestors 'none'`;
}
