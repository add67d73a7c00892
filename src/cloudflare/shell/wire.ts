// Answers to senders, and calls between the edge and a ledger. Bytes that Rust passes are a view of
// its memory, and last only for the call.

import { answer } from "./tasks.js";

export interface LedgerStub extends Pick<Fetcher, "fetch"> {
  /** Missing on a compatibility date before 2024-04-03. */
  call?(call: Uint8Array): Promise<string | Response>;
}

/** RPC is quicker than `fetch`, but holds more copies of a call, and takes 32 MiB at most. */
const RPC_BYTES = 8 * 1024 * 1024;

/** Most answers have the headers of the one before, and a `Response` copies them quickest from these. */
let last = { lines: "", headers: new Headers() };

export function respond(status: number, lines: string, body?: string | Uint8Array): void {
  if (lines !== last.lines) {
    const [parts, headers] = [lines.split("\n"), new Headers()];
    for (let at = 1; at < parts.length; at += 2) headers.append(parts[at - 1], parts[at]);
    last = { lines, headers };
  }
  answer(new Response(body, { status, headers: last.headers }));
}

export function joined(line: Uint8Array, body: Uint8Array): Uint8Array {
  const whole = new Uint8Array(line.length + body.length);
  whole.set(line);
  whole.set(body, line.length);
  return whole;
}

export async function callLedger(ledger: LedgerStub, call: Uint8Array): Promise<string | Response> {
  if (ledger.call && call.length <= RPC_BYTES) return ledger.call(call);
  return ledger.fetch("https://ledger/", { method: "POST", body: call });
}

/** A `Response` streams, so RPC's limit on a message's size does not hold for it. */
export function replyToEdge(line: string, body: Uint8Array): void {
  const isShort = body.length === 0 && line.length <= RPC_BYTES;
  answer(isShort ? line : new Response(joined(new TextEncoder().encode(line), body)));
}
