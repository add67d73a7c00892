import type { IncomingMessage, ServerResponse } from "node:http";
import { incoming } from "./node-request.js";
import { type Handler, receiver, type ReceiverOptions } from "./receiver.js";

export type { DedupeStore, ReceivedEvent, ReceiverOptions } from "./receiver.js";

/** A listener for `http.createServer`, or an Express route. Put it before any body parser. */
export function createReceiver<Request extends IncomingMessage = IncomingMessage>(
  options: ReceiverOptions,
  handler: Handler<Request>,
): (request: Request, response: ServerResponse) => Promise<void> {
  const receive = receiver(options, handler);
  return async (request, response) => {
    const { status, headers, body } = await receive(incoming(request, request));
    response.writeHead(status, headers).end(body);
  };
}
