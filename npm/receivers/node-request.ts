// Node's request, which Express and Fastify also have underneath.

import type { IncomingMessage } from "node:http";
import { alreadyRead, type Incoming } from "./receiver.js";

/** What frameworks add. Nest and Firebase keep the bytes in `rawBody` when they parse. */
type Message = IncomingMessage & { body?: unknown; rawBody?: unknown; originalUrl?: string };

export function incoming<Request>(message: Message, request: Request): Incoming<Request> {
  const scheme = "encrypted" in message.socket ? "https" : "http";
  return {
    request,
    method: message.method ?? "",
    url: `${scheme}://${message.headers.host}${message.originalUrl ?? message.url}`,
    headers: message.headers,
    async *chunks() {
      if (message.readableDidRead) {
        const kept = [message.rawBody, message.body].find((body) => ArrayBuffer.isView(body));
        if (!kept)
          throw alreadyRead(
            'put this route before the body parser, such as `express.json()`, or give it `express.raw({ type: "*/*" })`',
          );
        yield kept as Uint8Array;
        return;
      }
      try {
        yield* message.iterator({ destroyOnReturn: false });
      } finally {
        // The rest of a body that is too large is discarded, so that the sender sees the answer.
        message.resume();
      }
    },
  };
}
