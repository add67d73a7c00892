// What a handler may return or throw to choose the answer. Each is known by a shared symbol, since a
// program can hold both the CommonJS and the ES build.

const [REPLY, RETRY_LATER] = [Symbol.for("hooksill.reply"), Symbol.for("hooksill.retryLater")];

/** A response, as an adapter sends it. */
export interface Answer {
  status: number;
  headers: Record<string, string>;
  body: string;
}

/**
 * Return it from a handler, for a sender that reads the answer. Text that starts with `<` is sent as
 * XML, other text as it is, and anything else as JSON. Only a 2xx marks the event as handled.
 */
export function reply(status: number, body?: unknown, headers?: Record<string, string>): Answer {
  if (!(Number.isInteger(status) && status >= 200 && status <= 599))
    throw new RangeError("a reply's status must be a whole number from 200 to 599");
  const isEmpty = body === undefined || body === null || [204, 205, 304].includes(status);
  const text = isEmpty ? "" : typeof body === "string" ? body : JSON.stringify(body);
  const kind = text !== body ? "application/json" : /^\s*</.test(text) ? "text/xml" : "text/plain";
  const all: Answer["headers"] = text ? { "content-type": `${kind}; charset=utf-8` } : {};
  for (const [name, value] of Object.entries(headers ?? {})) {
    // Now, while the event can still fail.
    if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t -~\x80-\xff]/.test(value))
      throw new TypeError("a reply's header has a character that HTTP does not allow");
    all[name.toLowerCase()] = String(value);
  }
  return Object.defineProperty({ status, headers: all, body: text }, REPLY, { value: true });
}

/** Throw it from a handler to have the event sent again later, with no error reported. */
export class RetryLater extends Error {
  override name = "RetryLater";
  readonly seconds: number;

  constructor(seconds: number) {
    if (!(seconds >= 0 && seconds <= Number.MAX_SAFE_INTEGER))
      throw new RangeError("`RetryLater` takes a number of seconds");
    super(`try again in ${seconds} s`);
    this.seconds = Math.ceil(seconds);
    Object.defineProperty(this, RETRY_LATER, { value: true });
  }
}

export const isReply = (value: unknown): value is Answer => REPLY in Object(value);

export const isRetryLater = (value: unknown): value is RetryLater => RETRY_LATER in Object(value);
