// What a sender is like, and made-up secrets and bodies for trying a receiver out.

import type { Sender } from "./sender.js";
import type { Summary } from "./wasm/from-rust.js";
import { tools } from "./wasm/tools.js";

/** A new secret in the sender's format. `signingSecret` differs only for a key pair. */
export function generateSecret(sender: Sender): { secret: string; signingSecret: string } {
  const [secret, signingSecret] = tools((core) => core.generateSecret(JSON.stringify({ sender })));
  return { secret, signingSecret };
}

/** `sampleBody` is a small event of the shape that this sender sends, with that id and time. */
export function summarize(
  sender: Sender,
  id = "evt_1",
  time = new Date(),
): Summary & { sampleBody: string } {
  const settings = JSON.stringify({ sender });
  return tools((core) => ({
    ...JSON.parse(core.summarize(settings)),
    sampleBody: core.sampleBody(settings, id, time.getTime()),
  }));
}

/** The id that a body gives its event, if this sender has a place for one there. */
export function idInBody(sender: Sender, body: string): string | undefined {
  return tools((core) => core.idInBody(JSON.stringify({ sender }), body));
}
