/**
 * Joins a stream's chunks, or gives `undefined` once they pass `limit` bytes. Each is copied at
 * once, since a chunk of one byte can hold on to a buffer of many kilobytes.
 */
export async function readAll(
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  limit: number,
): Promise<Uint8Array<ArrayBuffer> | undefined> {
  let [bytes, length] = [new Uint8Array(), 0];
  for await (const chunk of chunks) {
    const end = length + chunk.length;
    if (end > limit) return undefined;
    if (end > bytes.length) {
      const larger = new Uint8Array(Math.min(limit, Math.max(end, 2 * bytes.length)));
      larger.set(bytes.subarray(0, length));
      bytes = larger;
    }
    bytes.set(chunk, length);
    length = end;
  }
  // A caller may use the whole `buffer`.
  return length === bytes.length ? bytes : bytes.slice(0, length);
}
