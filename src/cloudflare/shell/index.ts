// The classes that Cloudflare calls. The shell carries values to Rust and back, and holds no rule.

import { DurableObject, WorkerEntrypoint } from "cloudflare:workers";
import * as rust from "../../../build/bindgen/index.js";
import { instance, start } from "./tasks.js";

export default class extends WorkerEntrypoint {
  fetch(request: Request): Promise<Response> {
    const { ctx, env } = this;
    let head = `${(ctx as { base?: string }).base ?? ""}\n${request.method}\n${request.url}`;
    for (const [name, value] of request.headers) head += `\n${name}\n${value}`;
    return start((task) => rust.fetch(task, head, request, env, ctx), ctx);
  }

  scheduled(): Promise<void> {
    return start((task) => rust.scheduled(task, this.env));
  }
}

export class Ledger extends DurableObject {
  #made: { ledger: rust.Ledger; instance: number } | undefined;
  #turn: Promise<void> | undefined;

  get #ledger(): rust.Ledger {
    if (this.#made?.instance !== instance) {
      this.#made = { ledger: new rust.Ledger(this.ctx.storage, this.env), instance };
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
