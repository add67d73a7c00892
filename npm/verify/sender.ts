import type { SenderName } from "../generated/senders.js";
import type { SenderDescription } from "./wasm/from-rust.js";

export type { SenderDescription };

/** A built-in sender's name, or a description of another. */
export type Sender = SenderName | (string & {}) | SenderDescription;
