import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ReplyNormalizer } from './reply-normalizer.ts';

/** Returns what the parser receives for a reply that arrives in packets of these sizes, or the error code. */
function normalize(reply, sizes) {
  const socket = new Readable({ read() {} }).on('error', () => {});
  new ReplyNormalizer(socket, 'site').expectReply();
  const bytes = Buffer.from(reply, 'latin1');
  for (let [at, turn] = [0, 0]; at < bytes.length; turn += 1) {
    const end = at + sizes[turn % sizes.length];
    socket.push(bytes.subarray(at, end));
    at = end;
  }
  return socket.errored?.code ?? socket.read()?.toString('latin1');
}

const bytes = fc
  .uint8Array({ minLength: 1, maxLength: 3000, size: 'max' })
  .map((array) => Buffer.from(array).toString('latin1'));
const lineEnd = fc.constantFrom('\n', '\r\n');
const packetSizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 4 }), fc.integer({ min: 1, max: 5000 })), {
  minLength: 1,
});
const preamble = fc.constantFrom('', '\r\n', '\xef\xbb\xbf', 'HTTP/1.1 100 Continue\n\n');

test('a body arrives intact however the reply is split into packets', () => {
  const property = fc.property(
    fc.array(bytes, { maxLength: 4 }),
    preamble,
    lineEnd,
    packetSizes,
    (chunks, first, end, sizes) => {
      const head = (header) => `${first}HTTP/1.1 200 OK${end}${header}${end}${end}`;
      const framed = (line) =>
        `${chunks.map((chunk) => `${chunk.length.toString(16)}${line}${chunk}${line}`).join('')}0${line}${line}`;
      const body = chunks.join('');
      // A head that is strict already passes unchanged.
      const strictStart = end === '\r\n' ? 'HTTP/1.1 200 OK\r\nContent-Length' : 'HTTP/1.1 200 \r\ncontent-length';
      expect(normalize(head(`Content-Length: ${body.length}`) + body, sizes)).toBe(
        `${strictStart}: ${body.length}\r\n\r\n${body}`,
      );
      expect(normalize(head('Transfer-Encoding: chunked') + framed(end), sizes)).toBe(
        `HTTP/1.1 200 \r\ntransfer-encoding: chunked\r\n\r\n${framed('\r\n')}`,
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
