import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { MiB } from '../../support/bytes.ts';
import { BIG, inSequence, SMALL, serving, sourceCases } from '../../support/site-cases.ts';

const ARCHIVE = gzipSync(SMALL);
const encoded = (body, coding, rest = {}) => ({ site: serving(body, { 'content-encoding': coding }), ...rest });

/** A Zstandard frame of one stored block, with a window of 2^`windowLog` bytes. */
function zstdFrame(bytes, windowLog) {
  const blockHeader = Buffer.alloc(3);
  blockHeader.writeUIntLE((bytes.length << 3) | 1, 0, 3);
  return Buffer.concat([Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, (windowLog - 10) << 3]), blockHeader, bytes]);
}

sourceCases({
  'requests the identity encoding': {
    check: ({ visits }) => expect(visits[0].headers['accept-encoding']).toBe('identity'),
  },
  gzip: { endToEnd: true, ...encoded(gzipSync(BIG), 'GZip', { saves: BIG }) },
  deflate: encoded(deflateSync(SMALL), 'deflate'),
  'decodes raw deflate': encoded(deflateRawSync(SMALL), 'deflate'),
  brotli: encoded(brotliCompressSync(SMALL), 'br'),
  zstd: encoded(zstdFrame(SMALL, 17), 'zstd'),
  'decodes two layers of encoding': encoded(brotliCompressSync(ARCHIVE), 'gzip, br'),
  'ignores a Content-Encoding that is not an encoding': encoded(SMALL, 'UTF-8'),
  'saves a body unchanged if it is wrongly labelled gzip': encoded(SMALL, 'gzip'),
  'saves an empty body that is labelled gzip': encoded(Buffer.alloc(0), 'gzip', { saves: Buffer.alloc(0) }),
  'an archive labelled with its own compression stays compressed': encoded(ARCHIVE, 'x-gzip', {
    path: '/a.tgz',
    as: 'a.tgz',
    saves: ARCHIVE,
  }),
  'an archive that was compressed twice is decompressed once': encoded(gzipSync(ARCHIVE), 'gzip', {
    path: '/a.tar.gz',
    as: 'a.tar.gz',
    saves: ARCHIVE,
  }),

  'an interrupted download restarts if its body was being decoded': {
    endToEnd: true,
    site: inSequence(
      (visit) => visit.file(ARCHIVE, { headers: { 'content-encoding': 'gzip' }, fault: { at: 20_000, kind: 'cut' } }),
      serving(ARCHIVE, { 'content-encoding': 'gzip' }),
    ),
    check: ({ visits }) => expect(visits.map((visit) => visit.headers.range)).toEqual([undefined, undefined]),
  },
  'an archive that stays compressed is resumed': {
    endToEnd: true,
    path: '/a.gz',
    site: (visit) =>
      visit.file(ARCHIVE, {
        headers: { 'content-encoding': 'gzip' },
        fault: visit.number === 1 && { at: 20_000, kind: 'cut' },
      }),
    as: 'a.gz',
    saves: ARCHIVE,
    check: ({ visits }) => expect(visits[1].from).toBeGreaterThan(10_000),
  },
  'fails on truncated gzip even if Content-Length matches': {
    endToEnd: true,
    ...encoded(ARCHIVE.subarray(0, 9000), 'gzip', {
      fails: 'connection_lost',
    }),
  },
  'fails on corrupt gzip': {
    endToEnd: true,
    ...encoded(Buffer.concat([ARCHIVE.subarray(0, -8), Buffer.alloc(8)]), 'gzip', { fails: 'bad_response' }),
  },
  'fails on zstd with a window larger than browsers accept': encoded(zstdFrame(SMALL, 28), 'zstd', {
    fails: 'bad_response',
  }),
  'stops a decompression bomb': encoded(Buffer.concat(Array(300).fill(gzipSync(Buffer.alloc(8 * MiB)))), 'gzip', {
    fails: 'decoding_limit',
    says: /200 times/,
  }),
  'fails on too many layers of encoding': encoded(SMALL, 'gzip, gzip, gzip, gzip', { fails: 'decoding_limit' }),
});
