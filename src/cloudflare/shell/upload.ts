// A request's body that shows how much of it has been sent.

const STEP_BYTES = 64 * 1024;

export class Upload {
  readonly readable: ReadableStream;
  unsent: number;

  /** The upload takes `bytes` over. */
  constructor(bytes: Uint8Array) {
    this.unsent = bytes.length;
    let given = 0;
    // The host asks for more only when it has sent all that it was given.
    const pull = (stream: ReadableStreamDefaultController) => {
      this.unsent = bytes.length - given;
      if (this.unsent > 0) {
        const step = bytes.subarray(given, given + STEP_BYTES);
        given += step.length;
        stream.enqueue(step);
      } else {
        stream.close();
        (bytes.buffer as ArrayBuffer).transfer(0);
      }
    };
    this.readable = new ReadableStream(
      { expectedLength: bytes.length, pull },
      { highWaterMark: 0 },
    );
  }
}
