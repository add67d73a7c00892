// Compiles the Rust to WebAssembly: the `worker` into build/, or the `core` for the npm package.

import { buildSync } from "esbuild";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { output, run, sources, unlessDone } from "./shell.js";
import { BUILDS, GENERATED, TARGET } from "./targets.js";

const [BINDGEN, SHELL] = ["build/bindgen", "src/cloudflare/shell"];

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

function buildWorker() {
  run("cargo", ["build", "--locked", "--release", `--target=${TARGET}`], rustFlags());
  const built = `target/${TARGET}/release/hooksill_worker.wasm`;
  const options = ["--target=module", "--experimental-reset-state-function", "--out-name=index"];
  run("wasm-bindgen", [built, ...options, `--out-dir=${BINDGEN}`]);
  const wasm = "index_bg.wasm";
  run("wasm-opt", [`${BINDGEN}/${wasm}`, "-O2", "--strip-debug", "-o", `build/${wasm}`]);
}

function bundleShell() {
  // In a Worker, a plain import of wasm gives the module.
  const glue = readFileSync(`${BINDGEN}/index.js`, "utf8").replace("import source ", "import ");
  writeFileSync(`${BINDGEN}/index.js`, glue);
  buildSync({
    entryPoints: [`${SHELL}/index.ts`],
    bundle: true,
    format: "esm",
    external: ["cloudflare:workers", "*.wasm"],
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
  const built = `target/${TARGET}/small/hooksill_wasm.wasm`;
  const options = ["--target=web", "--omit-default-module-path", "--remove-producers-section"];
  run("wasm-bindgen", [built, ...options, `--out-dir=${GENERATED}`, `--out-name=${name}`]);
  const glue = `${GENERATED}/${name}.js`;
  // We always pass a module, and this check fails on one from outside a sandbox, as in Next.js.
  const text = readFileSync(glue, "utf8").replace(
    "!(module instanceof WebAssembly.Module)",
    "false",
  );
  writeFileSync(glue, `import { TextDecoder, TextEncoder } from "../verify/text.js";\n${text}`);
  const wasm = `${GENERATED}/${name}_bg.wasm`;
  const more = name === "tools" ? [] : SHRINKING;
  const strip = ["--strip-debug", "--strip-target-features"];
  run("wasm-opt", [wasm, "-Oz", ...more, ...strip, "-o", wasm]);
}

/** @param {string[]} folders */
const inputs = (folders) => [...sources(folders), "Cargo.toml", "Cargo.lock", "scripts/wasm.js"];

if (process.argv[2] === "worker") {
  const all = inputs(["src", "crates/core", "crates/config"]);
  const rust = all.filter((file) => !file.startsWith(`${SHELL}/`));
  unlessDone(`${BINDGEN}/.stamp`, rust, buildWorker);
  unlessDone("build/.stamp", all, bundleShell);
} else {
  unlessDone(`${GENERATED}/.stamp`, inputs(["crates"]), () => BUILDS.forEach(buildCore));
}
