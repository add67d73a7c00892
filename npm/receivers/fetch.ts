import { alreadyRead, type Handler, receiver, type ReceiverOptions } from "./receiver.js";

export type { DedupeStore, ReceivedEvent, ReceiverOptions } from "./receiver.js";

/** A function from `Request` to `Response`, for Hono, Next.js, Bun, Deno and Workers. */
export function createReceiver(
  options: ReceiverOptions,
  handler: Handler<Request>,
): (request: Request) => Promise<Response> {
  const receive = receiver(options, handler);
  return async (request) => {
    const { method, url, headers } = request;
    const reply = await receive({ request, method, url, headers, chunks: () => chunks(request) });
    return new Response(reply.body || null, { status: reply.status, headers: reply.headers });
  };
}

function chunks(request: Request): Iterable<Uint8Array> | AsyncIterable<Uint8Array> {
  if (request.bodyUsed)
    throw alreadyRead(
      "pass the request on before calling `json()` or `text()`, or pass `request.clone()`",
    );
  return request.body?.values({ preventCancel: true }) ?? [];
}
