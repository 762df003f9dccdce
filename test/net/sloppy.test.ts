import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { hashOf } from '../support/bytes.ts';
import { inTurn, SMALL, serving, sourceCases, visitedTimes } from '../support/site-cases.ts';

const N = SMALL.length;
const [OK, LENGTH] = ['HTTP/1.1 200 OK', `Content-Length: ${N}`];
const sends = (...parts) => ({ site: (visit) => visit.raw(...parts) });
const withHead = (...lines) => sends(`${lines.join('\r\n')}\r\n\r\n`, SMALL);
const confirmed =
  (expected) =>
  (_site, { lengthConfirmed }) =>
    expect(lengthConfirmed).toBe(expected);
const broken = (given) => ({ ...given, fails: 'bad_response', check: visitedTimes(1) });
const CHUNKED = `${OK}\r\nTransfer-Encoding: chunked\r\n\r\n`;
const [FRONT, BACK] = [SMALL.subarray(0, 0x1000), SMALL.subarray(0x1000)];
const backSize = BACK.length.toString(16);

/** Sends the parts a moment apart, and leaves the connection open. */
const dribbling = (...parts) => ({
  async site({ request }) {
    for (const part of parts)
      await new Promise((sent) => request.socket.write(part, 'latin1', () => setTimeout(sent, 5)));
  },
});

/** The whole file has no length, and may be cut. A range of it is served properly. */
const endingByClose = (bytes, headers = '') =>
  inTurn(
    (visit) => visit.raw(`HTTP/1.0 200 OK\r\n${headers}\r\n`, bytes),
    serving(SMALL, { etag: headers ? '"1"' : null, 'last-modified': null }),
  );

sourceCases({
  'an unasked 100 Continue, twice': withHead('HTTP/1.1 100 Continue', '', 'HTTP/1.1 100 Continue', '', OK, LENGTH),
  'lines that end in LF': sends(`${OK}\n${LENGTH}\n\n`, SMALL),
  'line ends of all kinds': sends(`${OK}\r\r\n${LENGTH}\nServer: cam\r\n\n`, SMALL),
  'a blank line and a byte-order mark first': withHead(`\r\n\xef\xbb\xbf${OK}`, LENGTH),
  'a status line in lower case, without its reason': withHead('http/1.0  200', LENGTH),
  'a control byte in a cookie': withHead(OK, 'Set-Cookie: a=b\x01\x00\x7fc', LENGTH),
  'a space before a colon, a space in a name, and no colon': {
    endToEnd: true,
    ...withHead(OK, `Content-Length : ${N}`, 'Powered By: me', 'nonsense'),
    check: confirmed(true),
  },
  'a folded header': {
    ...withHead(OK, 'Content-Disposition: attachment;', '\tfilename=folded.bin', LENGTH),
    as: 'folded.bin',
  },
  'a head that comes in pieces': dribbling('HT', `TP/1.1 200 OK\r\n${LENGTH}\r`, '\n\r', '\n', SMALL),
  'a repeated length': { endToEnd: true, ...withHead(OK, LENGTH, `${LENGTH}, ${N}`), check: confirmed(true) },
  'a length that is no number': withHead(OK, `Content-Length: ${N.toLocaleString('en')}`),
  'a length that no disk has': { endToEnd: true, ...withHead(OK, 'Content-Length: 18446744073709551615') },
  'a negative length': withHead(OK, 'Content-Length: -1294967296'),
  'lengths that differ': withHead(OK, 'Content-Length: 0', LENGTH, `Content-Length: ${2 * N}`),
  'lengths that differ, on a connection that stays open': {
    endToEnd: true,
    ...dribbling(`${OK}\r\nContent-Length: 7\r\n${LENGTH}\r\n\r\n`, SMALL),
    request: { checksum: hashOf(SMALL) },
  },
  'lengths that differ, and a body of neither': {
    endToEnd: true,
    ...withHead(OK, 'Content-Length: 7', `Content-Length: ${2 * N}`),
    fails: 'connection_lost',
  },
  'more than its length': sends(`${OK}\r\n${LENGTH}\r\n\r\n`, SMALL, '\r\n<!-- 12 ms -->'),
  'a length beside chunks': sends(
    `${OK}\r\nContent-Length: 7\r\nTransfer-Encoding: chunked, chunked\r\n\r\n1000\r\n`,
    FRONT,
    `\r\n${backSize}\r\n`,
    BACK,
    '\r\n0\r\n\r\n',
  ),
  'chunks with LF, padding, extensions and no last line': {
    endToEnd: true,
    ...sends(`${CHUNKED}01000  \n`, FRONT, `\n${backSize};a=b\r\n`, BACK, '\r\n0\r\n'),
    check: confirmed(true),
  },
  'chunks that come in pieces': dribbling(
    CHUNKED,
    '10',
    '00\r',
    '\n',
    FRONT,
    '\r',
    `\n${backSize}\r\n`,
    BACK,
    '\r\n0\r\nExpires: 0\r\n\r\n',
  ),
  'an encoding of the transfer that is none': withHead(OK, 'Transfer-Encoding: binary', LENGTH),
  'gzip as the encoding of the transfer': sends(`${OK}\r\nTransfer-Encoding: gzip\r\n\r\n`, gzipSync(SMALL)),
  'chunks that stop early': { endToEnd: true, ...sends(`${CHUNKED}1000\r\n`, FRONT, '\r\n'), fails: 'connection_lost' },

  'chunks that are none': broken(sends(CHUNKED, 'this is the file\r\n')),
  'a chunk that is longer than it says': broken(sends(`${CHUNKED}3\r\nabcdefg hij\r\n0\r\n\r\n`)),
  'a chunk whose size counts letters, not bytes': broken(
    sends(`${CHUNKED}8\r\nZ\xc3\xbcrich,0\r\n6\r\nBern,5\r\n0\r\n\r\n`),
  ),
  'no status': broken(withHead('HTTP/1.1 OK', LENGTH)),
  'a body with no head': broken(sends(SMALL)),
  'interim replies without end': broken(sends('HTTP/1.1 100 Continue\r\n\r\n'.repeat(12_000))),

  'ended by a close, and confirmed by a range': { endToEnd: true, site: endingByClose(SMALL), check: confirmed(true) },
  'ended by a close too early': { endToEnd: true, fastClock: true, site: endingByClose(FRONT), check: confirmed(true) },
  'ended by a close too early, and resumed': {
    endToEnd: true,
    site: endingByClose(SMALL.subarray(0, 20_000), 'ETag: "1"\r\n'),
    check: ({ visits }) => expect(visits.at(-1).from).toBe(20_000 - 4096),
  },
  'ended by a close, and growing': {
    endToEnd: true,
    fastClock: true,
    site: inTurn(withHead('HTTP/1.0 200 OK').site, (visit) =>
      visit.reply(206, { 'content-range': `bytes ${N - 1}-${N}/${N + visit.number}` }, 'ab'),
    ),
    check: confirmed(false),
  },
  'ended by a close, on a site that cannot say more': {
    endToEnd: true,
    ...withHead('HTTP/1.0 200 OK'),
    check: confirmed(false),
  },
  'ended by a close, from a link that works once': {
    endToEnd: true,
    site: inTurn(withHead('HTTP/1.0 200 OK').site, (visit) => visit.reply(200, { 'content-length': 2 * N })),
    check: confirmed(false),
  },
  'ended by a close, with a checksum': {
    endToEnd: true,
    ...withHead('HTTP/1.0 200 OK'),
    request: { checksum: hashOf(SMALL) },
    check: confirmed(true),
  },
});
