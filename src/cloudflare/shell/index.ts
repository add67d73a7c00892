// The classes that Cloudflare calls. The shell carries values to Rust and back, and holds no rule.

import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
import {
  __wbg_reset_state as reset,
  fetch as startFetch,
  Ledger as RustLedger,
  scheduled as startCron,
  settle,
} from "../../../build/bindgen/index.js";
import { connect, instance, start } from "./tasks.js";

connect({ settle, reset });

export default class extends WorkerEntrypoint {
  fetch(request: Request): Promise<Response> {
    const { ctx, env } = this;
    let head = `${(ctx as { base?: string }).base ?? ""}\n${request.method}\n${request.url}`;
    for (const [name, value] of request.headers) head += `\n${name}\n${value}`;
    return start((task) => startFetch(task, head, request, env, ctx), ctx);
  }

  scheduled(): Promise<void> {
    return start((task) => startCron(task, this.env));
  }
}

export class Ledger extends DurableObject {
  #made: { ledger: RustLedger; instance: number } | undefined;
  #turn: Promise<void> | undefined;

  get #ledger(): RustLedger {
    if (this.#made?.instance !== instance) {
      const { id, storage } = this.ctx;
      this.#made = { ledger: new RustLedger(String(id), storage, this.env), instance };
    }
    return this.#made.ledger;
  }

  async call(call: Uint8Array): Promise<string | Response> {
    // Calls that run in one turn share a commit.
    await (this.#turn ??= scheduler.wait(0).then(() => (this.#turn = undefined)));
    return start((task) => this.#ledger.call(task, call));
  }

  async fetch(request: Request): Promise<Response> {
    const reply = await this.call(await request.bytes());
    return typeof reply === "string" ? new Response(reply) : reply;
  }

  alarm(): Promise<void> {
    return start((task) => this.#ledger.alarm(task));
  }
}
