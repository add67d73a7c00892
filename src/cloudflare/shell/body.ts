// Holds a body outside the wasm, whose memory never shrinks and may be replaced.

/** `STEP_BYTES` in Rust. */
const PAGE_BYTES = 64 * 1024;
/** A request this short is read in one call, which costs far less than a stream. */
const FIRST_PAGE_BYTES = 16 * 1024;

export class HeldBody {
  readonly declaredLength: number | undefined;
  size = 0;
  isWhole = false;
  /** Nothing is locked before the first read, so that the host can discard a body that we refuse. */
  #source: Request | ReadableStream | null;
  #reader: ReadableStreamBYOBReader | undefined;
  #reading: Promise<void> | undefined;
  #pages: Uint8Array[] = [];

  private constructor(source: Request | ReadableStream | null, declaredLength?: number) {
    this.#source = source;
    this.declaredLength = declaredLength;
  }

  static ofRequest(request: Request): HeldBody {
    return new HeldBody(request, lengthIn(request.headers.get("content-length")));
  }

  static ofReply(stream: ReadableStream | undefined, contentLength: string | undefined): HeldBody {
    return new HeldBody(stream ?? null, lengthIn(contentLength));
  }

  /** The body takes `bytes` over. */
  static ofBytes(bytes: Uint8Array): HeldBody {
    const body = new HeldBody(null, bytes.length);
    body.#add(bytes);
    body.isWhole = true;
    return body;
  }

  /** A request that is run again joins the read that its first run began. */
  receive(): Promise<void> {
    return (this.#reading ??= this.#read().finally(() => (this.#reading = undefined)));
  }

  async #read(): Promise<void> {
    const source = this.#source;
    const left = (this.declaredLength ?? Infinity) - this.size;
    const isRequest = source !== null && "method" in source;
    if (isRequest && !this.#reader && left <= FIRST_PAGE_BYTES) {
      this.#add(new Uint8Array(await source.arrayBuffer()));
      this.isWhole = true;
      return;
    }
    this.#reader ??= readerOf(isRequest ? source.body : source);
    // One byte past the declared length shows the end. A body that goes on gets whole pages.
    const page = this.size === 0 ? FIRST_PAGE_BYTES + 1 : PAGE_BYTES;
    const length = left < 0 ? page : Math.min(left + 1, page);
    const read = await this.#reader?.readAtLeast(length, new Uint8Array(length));
    if (read?.value) this.#add(read.value);
    // `readAtLeast` gives less only at the end.
    this.isWhole = (read?.value?.length ?? 0) < length;
  }

  #add(page: Uint8Array): void {
    this.#pages.push(page);
    this.size += page.length;
  }

  copyTo(bytes: Uint8Array): void {
    let at = 0;
    for (const page of this.#pages) {
      bytes.set(page, at);
      at += page.length;
    }
  }

  /** `head`, and then the body, in one piece. */
  after(head: Uint8Array): Uint8Array {
    const bytes = new Uint8Array(head.length + this.size);
    bytes.set(head);
    this.copyTo(bytes.subarray(head.length));
    return bytes;
  }

  /** The same as a stream, which makes no copy. `sent` ends when the stream does, however it does. */
  streamAfter(head: Uint8Array): { readable: ReadableStream; sent: Promise<void> } {
    const { readable, writable } = new FixedLengthStream(head.length + this.size);
    const pieces = [head.slice(), ...this.#pages].filter((piece) => piece.length > 0);
    const writer = writable.getWriter();
    const send = async () => {
      for (const piece of pieces) await writer.write(piece);
      await writer.close();
    };
    return {
      readable,
      sent: send()
        .catch((error) => writer.abort(error))
        .catch(() => {}),
    };
  }

  /** Like `streamAfter`, and then frees the body. So no caller holds a stream that is never read. */
  streamLastAfter(head: Uint8Array): { readable: ReadableStream; sent: Promise<void> } {
    const { readable, sent } = this.streamAfter(head);
    return { readable, sent: sent.then(() => this.free()) };
  }

  /** Gives the memory back at once, and not at the next garbage collection. */
  free(): void {
    if (this.size > FIRST_PAGE_BYTES) {
      for (const { buffer } of this.#pages) (buffer as ArrayBuffer).transfer(0);
    }
    this.#pages = [];
  }

  /** Tells the other side that the rest of a reply is not wanted. */
  async cancel(): Promise<void> {
    await (this.#reader ?? (this.#source as ReadableStream | null))?.cancel().catch(() => {});
  }
}

function lengthIn(header: string | null | undefined): number | undefined {
  return header && /^\d+$/.test(header) ? Number(header) : undefined;
}

function readerOf(stream: ReadableStream | null): ReadableStreamBYOBReader | undefined {
  try {
    return stream?.getReader({ mode: "byob" });
  } catch {
    // A stream that an embedding Worker made is no byte stream.
    return stream?.pipeThrough(new IdentityTransformStream()).getReader({ mode: "byob" });
  }
}
