import type { FastifyPluginAsync, FastifyRequest } from "fastify";
import { incoming } from "./node-request.js";
import { type Handler, receiver, type ReceiverOptions } from "./receiver.js";

export type { DedupeStore, ReceivedEvent, ReceiverOptions } from "./receiver.js";

/** A plugin: `app.register(createReceiver(…), { prefix: "/hooks/sursa" })`. */
export function createReceiver(
  options: ReceiverOptions,
  handler: Handler<FastifyRequest>,
): FastifyPluginAsync {
  const receive = receiver(options, handler);
  return async (app) => {
    // This holds within the plugin only; the application's other routes still parse JSON.
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", (_request, _body, done) => done(null));
    app.all("/", async (request, reply) => {
      const { status, headers, body } = await receive(incoming(request.raw, request));
      return reply
        .code(status)
        .headers(headers)
        .send(body || undefined);
    });
  };
}
