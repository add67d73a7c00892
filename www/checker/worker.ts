// Runs jobs, once the page has posted the core that it compiled.

import { type Job, run } from "./job.js";
import { useCore } from "./posted-core.js";

addEventListener("message", ({ data }: MessageEvent<WebAssembly.Module | Job>) => {
  if (data instanceof WebAssembly.Module) useCore(data);
  else postMessage(run(data));
});
