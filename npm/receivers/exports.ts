// What every receiver's entry point has beside its `createReceiver`.

export type { ReceiverOptions } from "./options.js";
export type { ReceivedEvent } from "./receiver.js";
export { reply, RetryLater } from "./reply.js";
export type { DedupeStore, OnceStore } from "./stores.js";
