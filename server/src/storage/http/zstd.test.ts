import { expect, test } from 'vitest';
import { collect } from '../../lib/bytes.ts';
import { decodeZstd } from './zstd.ts';

const MAGIC = '28b52ffd';
/** `ab` as a raw block, then `ccc` as a repeated byte. */
const BLOCKS = '1000006162 1b000063';
const SMALL = `${MAGIC} 00 00 ${BLOCKS}`;
const SKIPPABLE = `502a4d18 04000000 ${MAGIC}`;

function decode(hex, step) {
  const bytes = Buffer.from(hex.replaceAll(' ', ''), 'hex');
  async function* pieces() {
    for (let at = 0; at < bytes.length; at += step) yield [bytes.subarray(at, at + step)];
  }
  return collect(decodeZstd(pieces()), 100).then(String, ({ message }) => message);
}

test.for([
  ['accepts a window of 8 MiB', `${MAGIC} 00 68 ${BLOCKS}`, 'abccc'],
  ['refuses a window of 9 MiB', `${MAGIC} 00 69 ${BLOCKS}`, 'window too large'],
  ['accepts a single segment', `${MAGIC} 20 05 ${BLOCKS}`, 'abccc'],
  ['refuses a single segment of 1 GiB', `${MAGIC} a0 00000040 ${BLOCKS}`, 'window too large'],
  ['refuses a large window in a later frame', `${SMALL} ${SKIPPABLE} ${MAGIC} 00 a0 ${BLOCKS}`, 'window too large'],
  [
    'refuses a large window in a frame that follows a checksum',
    `${MAGIC} 04 00 ${BLOCKS} 00000000 ${MAGIC} 00 a0 ${BLOCKS}`,
    'window too large',
  ],
])('the window size limit is checked for %s', async ([, hex, expected]) => {
  expect([await decode(hex, 1), await decode(hex, 1000)]).toEqual([expected, expected]);
});
