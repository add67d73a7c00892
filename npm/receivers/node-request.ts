// Node's request, which most frameworks have underneath.

import type { IncomingMessage } from "node:http";
import { encoder } from "../verify/text.js";
import { alreadyRead, type Incoming, type Source } from "./incoming.js";

/** Where parsers keep what they read. */
export interface Parsed {
  body?: unknown;
  rawBody?: unknown;
}

type Message = IncomingMessage & Parsed & { originalUrl?: string };

/** `kept` is the framework's own request, and `fix` its way to leave the body unread. */
export function incoming<Request>(
  request: Request,
  message: Message,
  kept: Parsed,
  fix: string,
): Incoming<Request> {
  // An earlier `data` listener would let the body flow past before it is asked for.
  if (message.readableFlowing) message.pause();
  const scheme = "encrypted" in message.socket ? "https" : "http";
  return {
    request,
    method: message.method ?? "",
    url: `${scheme}://${message.headers.host}${message.originalUrl ?? message.url}`,
    headers: message.headers,
    body: () => (message.readableDidRead ? keptBody(message, kept, fix) : unreadBody(message)),
  };
}

function unreadBody(message: Message): Source {
  const encoding = message.readableEncoding;
  async function* chunks() {
    try {
      for await (const chunk of message.iterator({ destroyOnReturn: false }))
        yield encoding ? Buffer.from(chunk, encoding) : chunk;
    } finally {
      // The rest of a body that is too large is discarded, so that the sender sees the answer.
      message.resume();
    }
  }
  const textFix = encoding ? "do not call `setEncoding` on this route's requests" : undefined;
  return { chunks: chunks(), textFix, isLossy: encoding === "ascii" };
}

function keptBody(message: Message, kept: Parsed, fix: string): Source {
  // Vercel's helpers give the bytes again through `read`, and their `body` is a getter that can throw.
  const again: unknown = message.readableEnded && message.read();
  const copies = again ? [again] : [kept.rawBody, message.rawBody, kept.body];
  const bytes = copies.find((copy) => ArrayBuffer.isView(copy));
  if (bytes) return { chunks: [bytes as Uint8Array] };
  const text = copies.find((copy) => typeof copy === "string");
  if (text === undefined) throw alreadyRead(fix);
  return { chunks: [encoder.encode(text)], textFix: fix };
}
