import { gzipSync } from 'node:zlib';
import { expect } from 'vitest';
import { hashOf } from '../support/bytes.ts';
import { http1SourceCases, inSequence, SMALL, serving, visitedTimes } from '../support/site-cases.ts';

const N = SMALL.length;
const [OK, LENGTH] = ['HTTP/1.1 200 OK', `Content-Length: ${N}`];
const sends = (...parts) => ({ site: (visit) => visit.raw(...parts) });
const withHead = (...lines) => sends(`${lines.join('\r\n')}\r\n\r\n`, SMALL);
const expectLengthConfirmed =
  (expected) =>
  (_site, { lengthConfirmed }) =>
    expect(lengthConfirmed).toBe(expected);
const failsAsBadResponse = (given) => ({ ...given, fails: 'bad_response', check: visitedTimes(1) });
const CHUNKED = `${OK}\r\nTransfer-Encoding: chunked\r\n\r\n`;
const [FRONT, BACK] = [SMALL.subarray(0, 0x1000), SMALL.subarray(0x1000)];
const backSize = BACK.length.toString(16);

/** Sends the parts with a short delay between them, and leaves the socket open. */
const sendsInPieces = (...parts) => ({
  async site({ request }) {
    for (const part of parts)
      await new Promise((sent) => request.socket.write(part, 'latin1', () => setTimeout(sent, 5)));
  },
});

/**
 * The first reply has no length, ends by closing the socket, and may be truncated. Later requests, including range
 * requests, are served correctly.
 */
const endingByClose = (bytes, headers = '') =>
  inSequence(
    (visit) => visit.raw(`HTTP/1.0 200 OK\r\n${headers}\r\n`, bytes),
    serving(SMALL, { etag: headers ? '"1"' : null, 'last-modified': null }),
  );

http1SourceCases({
  'accepts two unrequested 100 Continue replies': withHead(
    'HTTP/1.1 100 Continue',
    '',
    'HTTP/1.1 100 Continue',
    '',
    OK,
    LENGTH,
  ),
  'accepts header lines that end in LF': sends(`${OK}\n${LENGTH}\n\n`, SMALL),
  'accepts mixed line endings': sends(`${OK}\r\r\n${LENGTH}\nServer: cam\r\n\n`, SMALL),
  'accepts a blank line and a byte-order mark before the status line': withHead(`\r\n\xef\xbb\xbf${OK}`, LENGTH),
  'accepts a lower-case status line without a reason phrase': withHead('http/1.0  200', LENGTH),
  'accepts control bytes in a cookie': withHead(OK, 'Set-Cookie: a=b\x01\x00\x7fc', LENGTH),
  'accepts headers with a space before the colon, a space in the name, or no colon': {
    endToEnd: true,
    ...withHead(OK, `Content-Length : ${N}`, 'Powered By: me', 'nonsense'),
    check: expectLengthConfirmed(true),
  },
  'accepts a folded header': {
    ...withHead(OK, 'Content-Disposition: attachment;', '\tfilename=folded.bin', LENGTH),
    as: 'folded.bin',
  },
  'accepts headers that arrive in pieces': sendsInPieces('HT', `TP/1.1 200 OK\r\n${LENGTH}\r`, '\n\r', '\n', SMALL),
  'accepts a repeated Content-Length': {
    endToEnd: true,
    ...withHead(OK, LENGTH, `${LENGTH}, ${N}`),
    check: expectLengthConfirmed(true),
  },
  'accepts a Content-Length that is not a number': withHead(OK, `Content-Length: ${N.toLocaleString('en')}`),
  'accepts an impossibly large Content-Length': {
    endToEnd: true,
    ...withHead(OK, 'Content-Length: 18446744073709551615'),
  },
  'accepts a negative Content-Length': withHead(OK, 'Content-Length: -1294967296'),
  'accepts conflicting Content-Length headers': withHead(OK, 'Content-Length: 0', LENGTH, `Content-Length: ${2 * N}`),
  'accepts conflicting lengths on a socket that stays open': {
    endToEnd: true,
    ...sendsInPieces(`${OK}\r\nContent-Length: 7\r\n${LENGTH}\r\n\r\n`, SMALL),
    request: { checksum: hashOf(SMALL) },
  },
  'fails if the body matches none of the conflicting lengths': {
    endToEnd: true,
    ...withHead(OK, 'Content-Length: 7', `Content-Length: ${2 * N}`),
    fails: 'connection_lost',
  },
  'ignores bytes beyond the Content-Length': sends(`${OK}\r\n${LENGTH}\r\n\r\n`, SMALL, '\r\n<!-- 12 ms -->'),
  'ignores the Content-Length of a chunked reply': sends(
    `${OK}\r\nContent-Length: 7\r\nTransfer-Encoding: chunked, chunked\r\n\r\n1000\r\n`,
    FRONT,
    `\r\n${backSize}\r\n`,
    BACK,
    '\r\n0\r\n\r\n',
  ),
  'accepts chunks with LF, padding, extensions and no final line': {
    endToEnd: true,
    ...sends(`${CHUNKED}01000  \n`, FRONT, `\n${backSize};a=b\r\n`, BACK, '\r\n0\r\n'),
    check: expectLengthConfirmed(true),
  },
  'accepts chunks that arrive in pieces': sendsInPieces(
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
  'ignores the invalid Transfer-Encoding "binary"': withHead(OK, 'Transfer-Encoding: binary', LENGTH),
  'decodes gzip as a Transfer-Encoding': sends(`${OK}\r\nTransfer-Encoding: gzip\r\n\r\n`, gzipSync(SMALL)),
  'fails if the chunks stop early': {
    endToEnd: true,
    ...sends(`${CHUNKED}1000\r\n`, FRONT, '\r\n'),
    fails: 'connection_lost',
  },

  'fails if a chunked body contains no chunks': failsAsBadResponse(sends(CHUNKED, 'this is the file\r\n')),
  'fails if a chunk is longer than its declared size': failsAsBadResponse(
    sends(`${CHUNKED}3\r\nabcdefg hij\r\n0\r\n\r\n`),
  ),
  'fails if a chunk size counts characters instead of bytes': failsAsBadResponse(
    sends(`${CHUNKED}8\r\nZ\xc3\xbcrich,0\r\n6\r\nBern,5\r\n0\r\n\r\n`),
  ),
  'fails if there is no status code': failsAsBadResponse(withHead('HTTP/1.1 OK', LENGTH)),
  'fails if the reply has no headers': failsAsBadResponse(sends(SMALL)),
  'fails on endless interim replies': failsAsBadResponse(sends('HTTP/1.1 100 Continue\r\n\r\n'.repeat(12_000))),

  'confirms the length of a close-delimited body with a range request': {
    endToEnd: true,
    site: endingByClose(SMALL),
    check: expectLengthConfirmed(true),
  },
  'fetches a truncated close-delimited body again': {
    endToEnd: true,
    fastClock: true,
    site: endingByClose(FRONT),
    check: expectLengthConfirmed(true),
  },
  'resumes a truncated close-delimited body that has an ETag': {
    endToEnd: true,
    site: endingByClose(SMALL.subarray(0, 20_000), 'ETag: "1"\r\n'),
    check: ({ visits }) => expect(visits.at(-1).from).toBe(20_000 - 4096),
  },
  'leaves the length of a close-delimited body unconfirmed if the file is growing': {
    endToEnd: true,
    fastClock: true,
    site: inSequence(withHead('HTTP/1.0 200 OK').site, (visit) =>
      visit.reply(206, { 'content-range': `bytes ${N - 1}-${N}/${N + visit.number}` }, 'ab'),
    ),
    check: expectLengthConfirmed(false),
  },
  'leaves the length of a close-delimited body unconfirmed if the site never reports one': {
    endToEnd: true,
    ...withHead('HTTP/1.0 200 OK'),
    check: expectLengthConfirmed(false),
  },
  'leaves the length of a close-delimited body unconfirmed if the link works only once': {
    endToEnd: true,
    site: inSequence(withHead('HTTP/1.0 200 OK').site, (visit) => visit.reply(200, { 'content-length': 2 * N })),
    check: expectLengthConfirmed(false),
  },
  'confirms the length of a close-delimited body by its checksum': {
    endToEnd: true,
    ...withHead('HTTP/1.0 200 OK'),
    request: { checksum: hashOf(SMALL) },
    check: expectLengthConfirmed(true),
  },
});
