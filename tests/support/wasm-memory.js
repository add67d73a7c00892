// Imported before the Worker, to see how large its wasm memory grows.

let memory;
export let instances = 0;
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, args) {
    const instance = new Instance(...args);
    ({ memory } = instance.exports);
    instances++;
    return instance;
  },
});

export const wasmBytes = () => memory.buffer.byteLength;
