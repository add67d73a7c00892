// Holds a body outside the wasm, whose memory never shrinks, until all of it has come.

const PAGE_BYTES = 64 * 1024;

/** It copies into pages of its own: the stream's would be 4 KiB each, even for one byte. */
export class Pages {
  readonly #reader: ReadableStreamBYOBReader | undefined;
  readonly #pages: Uint8Array[] = [];
  #size = 0;
  /** A read takes this away, and on an early compatibility date the last does not give it back. */
  #scratch = new ArrayBuffer(PAGE_BYTES);

  constructor({ body }: Body) {
    try {
      this.#reader = body?.getReader({ mode: "byob" });
    } catch {
      // A stream that an embedding Worker made.
      this.#reader = body?.pipeThrough(new IdentityTransformStream()).getReader({ mode: "byob" });
    }
  }

  /** The size of what came next, or nothing at the end. */
  async receive(): Promise<number | undefined> {
    const filled = this.#size % PAGE_BYTES;
    const room = new Uint8Array(this.#scratch, 0, PAGE_BYTES - filled);
    const { done = true, value } = (await this.#reader?.read(room)) ?? {};
    if (done || !value) return undefined;
    this.#scratch = value.buffer;
    (this.#pages[Math.floor(this.#size / PAGE_BYTES)] ??= new Uint8Array(PAGE_BYTES)).set(
      value,
      filled,
    );
    this.#size += value.length;
    return value.length;
  }

  copyTo(bytes: Uint8Array): void {
    for (const [number, page] of this.#pages.entries()) {
      const at = number * PAGE_BYTES;
      bytes.set(page.subarray(0, this.#size - at), at);
    }
  }
}
