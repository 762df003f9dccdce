import { Readable, type Transform } from 'node:stream';
import {
  constants,
  createBrotliDecompress,
  createGunzip,
  createInflate,
  createInflateRaw,
  gunzipSync,
} from 'node:zlib';
import { type ChunkStream, KiB, lengthOf, MiB, peek } from '../../lib/bytes.ts';
import { systemCode, TransferError } from '../../model/transfer-error.ts';
import { decodeZstd } from './zstd.ts';

/** Beyond this size, the decoded size may be at most `MAX_EXPANSION` times the received size. */
const ALWAYS_DECODED_BYTES = 256 * MiB;
const MAX_EXPANSION = 200;
const MAX_LAYERS = 3;
const HEAD_BYTES = KiB;
const ZLIB_OPTIONS = { chunkSize: 256 * KiB };

export interface EncodedFile {
  name: string;
  type: string;
}

type Decoder = (encoded: ChunkStream) => ChunkStream;

function zlibDecoder(transform: Transform): Decoder {
  return async function* (encoded: ChunkStream): ChunkStream {
    const input = Readable.from(encoded, { highWaterMark: 1 }).map((chunks) => Buffer.concat(chunks));
    try {
      for await (const chunk of input.on('error', (error) => transform.destroy(error)).pipe(transform)) yield [chunk];
    } finally {
      input.destroy();
    }
  };
}

const isGzip = (bytes: Buffer): boolean => bytes[0] === 0x1f && bytes[1] === 0x8b;

/**
 * A server may describe a .tar.gz as a tar file with gzip encoding. The user wants the archive as it is, unless it was
 * compressed twice.
 */
function isTheArchiveItself(head: Buffer, { name, type }: EncodedFile): boolean {
  const isArchive = /\.(t?gz|svgz)$/i.test(name) || /^application\/(x-)?g(un)?zip$/.test(type);
  return isArchive && !isGzip(gunzipSync(head, { finishFlush: constants.Z_SYNC_FLUSH }));
}

/**
 * Returns null if the bytes should be saved unchanged. As in browsers, labels such as "UTF-8" and "binary" are ignored.
 */
function decoderFor(coding: string, head: Buffer, file: EncodedFile): Decoder | null {
  if (head.length === 0) return null;
  switch (coding) {
    case 'gzip':
    case 'x-gzip':
      return isGzip(head) && !isTheArchiveItself(head, file) ? zlibDecoder(createGunzip(ZLIB_OPTIONS)) : null;
    case 'deflate': {
      const hasZlibHeader = head.length > 1 && (head.readUInt8(0) & 0x0f) === 8 && head.readUInt16BE(0) % 31 === 0;
      return zlibDecoder(hasZlibHeader ? createInflate(ZLIB_OPTIONS) : createInflateRaw(ZLIB_OPTIONS));
    }
    case 'br':
      return /\.br$/i.test(file.name) ? null : zlibDecoder(createBrotliDecompress(ZLIB_OPTIONS));
    case 'zstd':
      return /\.t?zst$/i.test(file.name) ? null : decodeZstd;
    default:
      return null;
  }
}

function decodingError(cause: unknown): unknown {
  if (cause instanceof TransferError) return cause;
  return systemCode(cause) === 'Z_BUF_ERROR'
    ? new TransferError('transient', 'connection_lost', 'The compressed data from the site is incomplete.')
    : new TransferError(
        'permanent',
        'bad_response',
        'The compressed data from the site is corrupt, or is not in the declared format.',
      );
}

/** Decodes Content-Encoding as a browser does. `decoded` is false if the body is still the bytes that the site sent. */
export async function decodeBody(
  body: ChunkStream,
  contentEncoding: string,
  file: EncodedFile,
): Promise<{ body: ChunkStream; decoded: boolean }> {
  const codings =
    contentEncoding
      .toLowerCase()
      .match(/[\w-]+/g)
      ?.reverse() ?? [];
  if (codings.length === 0) return { body, decoded: false };
  if (codings.length > MAX_LAYERS)
    throw new TransferError(
      'permanent',
      'decoding_limit',
      `The site applied more than ${MAX_LAYERS} layers of encoding to the file.`,
    );

  let received = 0;
  async function* countReceived(): ChunkStream {
    for await (const chunks of body) {
      received += lengthOf(chunks);
      yield chunks;
    }
  }

  async function* limitExpansion(layer: ChunkStream): ChunkStream {
    let produced = 0;
    try {
      for await (const chunks of layer) {
        produced += lengthOf(chunks);
        if (produced > Math.max(ALWAYS_DECODED_BYTES, received * MAX_EXPANSION)) {
          const message = `The download was stopped, because the site's compressed data expanded to more than ${MAX_EXPANSION} times its size, which is Towline's limit.`;
          throw new TransferError('permanent', 'decoding_limit', message);
        }
        yield chunks;
      }
    } catch (error) {
      throw decodingError(error);
    }
  }

  let result = { body: countReceived(), decoded: false };
  try {
    for (const coding of codings) {
      const { head, stream } = await peek(result.body, HEAD_BYTES);
      const decoder = decoderFor(coding, head, file);
      result = decoder ? { body: limitExpansion(decoder(stream)), decoded: true } : { ...result, body: stream };
    }
  } catch (error) {
    throw decodingError(error);
  }
  return result;
}
