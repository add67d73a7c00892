// Compiles the Rust to WebAssembly: the `worker` into build/, the `core` for the npm package, or
// the `sql-suite` for its test.

import { buildSync } from "esbuild";
import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fail, output, run, sources, unlessDone } from "./shell.js";
import { BUILDS, GENERATED, TARGET } from "./targets.js";

const BINDGEN = "build/bindgen";
const SHELL = "src/cloudflare/shell";
const SQL_SUITE = "target/sql-suite";
/** A Worker has no such import. There, a plain import of wasm gives the module. */
const SOURCE_IMPORT = "import source ";

/** Slow passes, for the build that goes into every bundle. Low memory is the far end of the stack. */
const SHRINKING = [
  "--one-caller-inline-max-function-size=200",
  "--low-memory-unused",
  "--flatten",
  "--rereloop",
  "-Oz",
  "-Oz",
  // Alike functions side by side gzip better.
  "--reorder-functions-by-name",
];

/** Panic locations would otherwise name this machine's folders in every package. */
function rustFlags() {
  run("cargo", ["fetch", "--locked", `--target=${TARGET}`]);
  const registries = join(process.env.CARGO_HOME ?? join(homedir(), ".cargo"), "registry/src");
  const folders = [
    resolve("."),
    output("rustc", ["--print=sysroot"])?.trim(),
    ...readdirSync(registries).map((registry) => join(registries, registry)),
  ];
  const remaps = folders.map((folder) => `--remap-path-prefix=${folder}=`);
  return { CARGO_ENCODED_RUSTFLAGS: ["-Ctarget-feature=+simd128", ...remaps].join("\x1f") };
}

/** @param {string[]} args */
function bindgen(...args) {
  // A folder of its own, or it would wait for any other debug build.
  const options = ["--locked", "--package=hooksill-bindgen", "--target-dir=target/bindgen"];
  run("cargo", ["run", ...options, "--", ...args]);
}

function buildWorker() {
  // Cargo skips link-time optimization for a crate that is an rlib too, as the tests need it to be.
  const options = ["--locked", "--release", `--target=${TARGET}`, "--crate-type=cdylib"];
  run("cargo", ["rustc", ...options], rustFlags());
  bindgen("worker", `target/${TARGET}/release/hooksill_worker.wasm`, BINDGEN, "index");
  copyFileSync(`${BINDGEN}/index_bg.wasm`, "build/index_bg.wasm");
  const hooks = `import { guard, queueMicrotask } from "../../${SHELL}/instance.js";`;
  patch(`${BINDGEN}/index.js`, [
    [SOURCE_IMPORT, `${hooks}\nimport `],
    ["return real;", "return guard(real);"],
  ]);
}

function buildSqlSuite() {
  // With the Worker's own profile and flags, the libraries are built already.
  const options = ["--locked", "--release", `--target=${TARGET}`, "--package=hooksill-sql-suite"];
  run("cargo", ["build", ...options], rustFlags());
  bindgen("worker", `target/${TARGET}/release/hooksill_sql_suite.wasm`, SQL_SUITE, "index");
  patch(`${SQL_SUITE}/index.js`, [[SOURCE_IMPORT, "import "]]);
}

/**
 * Makes changes to wasm-bindgen's JavaScript, and fails if one no longer fits.
 * @param {string} file
 * @param {[string, string][]} changes
 */
function patch(file, changes) {
  let text = readFileSync(file, "utf8");
  for (const [before, after] of changes) {
    if (!text.includes(before)) fail(`${file} no longer has ${JSON.stringify(before)}`);
    text = text.replaceAll(before, after);
  }
  writeFileSync(file, text);
}

function bundleShell() {
  buildSync({
    entryPoints: [`${SHELL}/index.ts`],
    bundle: true,
    format: "esm",
    external: ["cloudflare:*", "*.wasm"],
    outfile: "build/index.js",
    // wasm-bindgen lists a module once for each function that it imports without a wrapper.
    logOverride: { "duplicate-object-key": "silent" },
    logLevel: "warning",
  });
}

/** @param {string} name */
function buildCore(name) {
  run(
    "cargo",
    [
      "build",
      "--locked",
      "--profile=small",
      `--target=${TARGET}`,
      "--package=hooksill-wasm",
      ...(name === "tools" ? ["--features=tools"] : []),
    ],
    rustFlags(),
  );
  bindgen("web", `target/${TARGET}/small/hooksill_wasm.wasm`, GENERATED, name);
  const glue = `${GENERATED}/${name}.js`;
  // We always pass a module, and this check fails on one from outside a sandbox, as in Next.js.
  patch(glue, [["!(module instanceof WebAssembly.Module)", "false"]]);
  const wasm = `${GENERATED}/${name}_bg.wasm`;
  const more = name === "tools" ? [] : SHRINKING;
  const strip = ["--strip-debug", "--strip-target-features"];
  run("wasm-opt", [wasm, "-Oz", ...more, ...strip, "-o", wasm]);
}

/** @param {string[]} folders */
const inputs = (folders) => [...sources(folders), "Cargo.toml", "Cargo.lock", "scripts/wasm.js"];

if (process.argv[2] === "worker") {
  const all = inputs(["src", "crates/core", "crates/config", "crates/bindgen"]);
  const rust = all.filter((file) => !file.startsWith(`${SHELL}/`));
  unlessDone(`${BINDGEN}/.stamp`, rust, buildWorker);
  unlessDone("build/.stamp", all, bundleShell);
} else if (process.argv[2] === "sql-suite") {
  const own = ["tests/sql/suite.rs", "tests/sql/workerd.rs", "src/cloudflare/sql.rs"];
  unlessDone(`${SQL_SUITE}/.stamp`, [...own, ...inputs(["src/host"])], buildSqlSuite);
} else {
  unlessDone(`${GENERATED}/.stamp`, inputs(["crates"]), () => BUILDS.forEach(buildCore));
}
