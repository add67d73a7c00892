// Stands for `#tools-wasm` in the worker's script, so that the page holds the wasm once.

let core: WebAssembly.Module | undefined;

export function useCore(compiled: WebAssembly.Module): void {
  core = compiled;
}

export default (): WebAssembly.Module | undefined => core;
