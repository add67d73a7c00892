// A search can take a second, so it runs in a worker. That is made from a blob, which takes the
// page's policy and needs no request.

import compile from "#tools-wasm";
import type { Failed, Job, Outcome } from "./job.js";

/** The bundle of `worker.ts`. */
declare const WORKER_SCRIPT: string;
declare const trustedTypes: undefined | { createPolicy<T>(name: string, rules: T): T };

export type Answer = Outcome | Failed;

/** Only the newest job waits, and only the newest answer is given. */
export class Background {
  readonly #answer: (answer: Answer) => void;
  #worker: Worker | undefined;
  #waiting: Job | undefined;
  #isBusy = false;

  constructor(answer: (answer: Answer) => void) {
    this.#answer = answer;
  }

  run(job: Job): void {
    this.#waiting = this.#isBusy ? job : undefined;
    if (!this.#isBusy) (this.#worker ??= this.#start()).postMessage(job, []);
    this.#isBusy = true;
  }

  #start(): Worker {
    const url = URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: "text/javascript" }));
    const rules = { createScriptURL: String };
    const policy =
      typeof trustedTypes === "object" ? trustedTypes.createPolicy("job", rules) : rules;
    const worker = new Worker(policy.createScriptURL(url));
    worker.postMessage(compile(), []);
    worker.addEventListener("message", ({ data }) => this.#ended(data));
    worker.addEventListener("error", () => {
      const message = "the page's worker stopped; its host's policy must allow `worker-src blob:`";
      [this.#worker, this.#waiting] = [undefined, undefined];
      this.#ended({ error: { message } });
    });
    return worker;
  }

  #ended(answer: Answer): void {
    this.#isBusy = false;
    if (this.#waiting) this.run(this.#waiting);
    else this.#answer(answer);
  }
}
