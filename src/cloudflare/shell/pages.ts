// Holds a body outside the wasm, whose memory never shrinks, until all of it has come.

const [FIRST_PAGE_BYTES, LARGEST_PAGE_BYTES] = [32 * 1024, 256 * 1024];

/** It reads into pages of its own: the stream's would be 4 KiB each, even for one byte. */
export class Pages {
  readonly #reader: ReadableStreamBYOBReader | undefined;
  readonly #full: Uint8Array[] = [];
  #page = new Uint8Array(FIRST_PAGE_BYTES);
  #filled = 0;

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
    if (this.#filled === this.#page.length) {
      this.#full.push(this.#page);
      this.#page = new Uint8Array(Math.min(2 * this.#filled, LARGEST_PAGE_BYTES));
      this.#filled = 0;
    }
    // A read takes the page's buffer, and gives another with the same memory.
    const { done = true, value } =
      (await this.#reader?.read(this.#page.subarray(this.#filled))) ?? {};
    if (value) this.#page = new Uint8Array(value.buffer);
    this.#filled += value?.length ?? 0;
    return done ? undefined : value?.length;
  }

  copyTo(bytes: Uint8Array): void {
    let at = 0;
    for (const page of [...this.#full, this.#page.subarray(0, this.#filled)]) {
      bytes.set(page, at);
      at += page.length;
    }
  }
}
