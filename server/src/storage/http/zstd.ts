import { setImmediate } from 'node:timers/promises';
import { Decompress } from 'fzstd';
import { type ChunkStream, MiB } from '../../lib/bytes.ts';

/** The limit that browsers use, from RFC 9659. The decoder itself would allocate whatever window a frame requests. */
const MAX_WINDOW_BYTES = 8 * MiB;
const SLICE_BYTES = 256;
const FRAME_MAGIC = 0xfd2fb528;
const RLE_BLOCK = 1;

/** A parser that yields how many bytes to read or to skip next. */
type FrameParser = Generator<{ read: number } | { skip: number }, void, Buffer>;

/** Steps from one frame header to the next (RFC 8878, section 3.1), and throws if a window is too large. */
function* checkWindows(): FrameParser {
  while (true) {
    if ((yield { read: 4 }).readUInt32LE() !== FRAME_MAGIC) {
      // A skippable frame, or corrupt data that the decoder will report.
      yield { skip: (yield { read: 4 }).readUInt32LE() };
      continue;
    }
    const flags = (yield { read: 1 }).readUInt8();
    const isSingleSegment = (flags & 0x20) !== 0;
    const descriptor = isSingleSegment ? 0 : (yield { read: 1 }).readUInt8();
    yield { skip: (1 << (flags & 3)) >> 1 };
    const sizeField = yield { read: flags >> 6 ? 1 << (flags >> 6) : Number(isSingleSegment) };
    const contentSize = sizeField.reduceRight((sum, byte) => sum * 256 + byte, 0);
    const window = isSingleSegment ? contentSize : 2 ** (10 + (descriptor >> 3)) * (1 + (descriptor & 7) / 8);
    if (window > MAX_WINDOW_BYTES) throw new Error('window too large');
    for (let header = 0; (header & 1) === 0; ) {
      header = (yield { read: 3 }).readUIntLE(0, 3);
      yield { skip: ((header >> 1) & 3) === RLE_BLOCK ? 1 : header >> 3 };
    }
    yield { skip: flags & 4 };
  }
}

/** Returns a function that passes the next input bytes to the parser. */
function createParserInput(parser: FrameParser): (bytes: Buffer) => void {
  let wanted = parser.next().value;
  let rest: Buffer = Buffer.alloc(0);
  return (bytes) => {
    rest = rest.length > 0 ? Buffer.concat([rest, bytes]) : bytes;
    while (wanted) {
      const length = 'read' in wanted ? wanted.read : wanted.skip;
      if (length > rest.length) {
        if ('skip' in wanted) [wanted, rest] = [{ skip: length - rest.length }, Buffer.alloc(0)];
        return;
      }
      [wanted, rest] = [parser.next(rest.subarray(0, length)).value, rest.subarray(length)];
    }
  };
}

/** Node 20 has no zstd. This decoder is synchronous, so it receives its input in small slices. */
export async function* decodeZstd(encoded: ChunkStream): ChunkStream {
  let decoded: Buffer[] = [];
  const decoder = new Decompress((block) => decoded.push(Buffer.from(block.buffer, block.byteOffset, block.length)));
  const check = createParserInput(checkWindows());
  for await (const chunks of encoded) {
    const bytes = Buffer.concat(chunks);
    check(bytes);
    for (let offset = 0; offset < bytes.length; offset += SLICE_BYTES) {
      decoder.push(bytes.subarray(offset, offset + SLICE_BYTES));
      if (decoded.length === 0) continue;
      yield decoded;
      decoded = [];
      await setImmediate();
    }
  }
  decoder.push(new Uint8Array(), true);
  yield decoded;
}
