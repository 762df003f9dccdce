export const KiB = 1024;
export const MiB = 1024 * KiB;

/** Bytes move as batches of buffers, so that they go from socket to disk without being concatenated. */
export type Chunks = readonly Buffer[];

export function lengthOf(chunks: Chunks): number {
  return chunks.reduce((sum, chunk) => sum + chunk.length, 0);
}

export function sliceChunks(chunks: Chunks, start: number, end: number = Number.POSITIVE_INFINITY): Chunks {
  const slices: Buffer[] = [];
  let offset = 0;
  for (const chunk of chunks) {
    const [from, to] = [Math.max(start - offset, 0), Math.min(end - offset, chunk.length)];
    if (from < to) slices.push(to - from === chunk.length ? chunk : chunk.subarray(from, to));
    offset += chunk.length;
  }
  return slices;
}

/** A yielded batch belongs to the consumer, which may empty it. */
export type ChunkStream = AsyncIterableIterator<Chunks>;

/** Reads the first `length` bytes, or all bytes if there are fewer. The returned `stream` still yields everything. */
export async function peek(source: ChunkStream, length: number): Promise<{ head: Buffer; stream: ChunkStream }> {
  let seen: Chunks = [];
  while (lengthOf(seen) < length) {
    const next = await source.next();
    if (next.done) break;
    seen = seen.concat(next.value);
  }
  async function* replay(): ChunkStream {
    if (seen.length > 0) yield seen;
    seen = [];
    yield* source;
  }
  return { head: Buffer.concat(sliceChunks(seen, 0, length)), stream: replay() };
}

/** Reads the whole stream into a buffer. Resolves to null as soon as the stream exceeds `maxBytes`. */
export async function collect(stream: AsyncIterable<Chunks | Buffer>, maxBytes: number): Promise<Buffer | null> {
  const parts: Buffer[] = [];
  let length = 0;
  for await (const batch of stream) {
    const chunks = [batch].flat();
    length += lengthOf(chunks);
    if (length > maxBytes) return null;
    parts.push(...chunks);
  }
  return Buffer.concat(parts);
}
