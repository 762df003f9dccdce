import { expect } from 'vitest';
import { KiB, MiB } from '../../support/bytes.ts';
import { BIG, inSequence, OTHER, SMALL, serving, siteCases } from '../../support/site-cases.ts';

const CUT = { at: 2 * MiB, kind: 'cut' };
const LATER = 'Tue, 07 Jan 2025 08:00:00 GMT';
const expectResumed = (site) => expect(site.bytesSent).toBeLessThan(BIG.length + 100 * KiB);
const expectNoRangeRequest = ({ visits }) =>
  expect(visits.map(({ headers }) => headers.range)).toEqual([undefined, undefined]);

/** Builds a case whose first reply is interrupted. `body` and `then` define what later requests receive. */
function interruptedCase(options, { body = BIG, ...then } = {}, check = undefined) {
  return {
    site: inSequence(
      (visit) => visit.file(BIG, { fault: CUT, ...options }),
      (visit) => visit.file(body, { ...options, fault: null, ...then }),
    ),
    saves: body,
    check,
  };
}

/** Has the same bytes as BIG around the cut, so that only the validators can distinguish the two. */
const EDITED = Buffer.concat([OTHER.subarray(0, MiB), BIG.subarray(MiB)]);

siteCases({
  'resumes after the socket is closed': interruptedCase({}, {}, expectResumed),
  'resumes after a reset': interruptedCase({ fault: { ...CUT, kind: 'reset' } }),
  'resumes after a stall': {
    ...interruptedCase({ fault: { at: BIG.length - 9000, kind: 'stall' } }, {}, expectResumed),
    settings: { TOWLINE_STALL_TIMEOUT: '200ms' },
  },
  'resumes a reply that has no length': interruptedCase({ chunked: true }, {}, expectResumed),
  'resumes using only Last-Modified': interruptedCase({ headers: { etag: null } }, {}, expectResumed),
  'resumes using Last-Modified if the ETag is weak': interruptedCase({ headers: { etag: 'W/"1"' } }, {}, expectResumed),
  'resumes even if ranges were not advertised': interruptedCase(
    { headers: { 'accept-ranges': null } },
    {},
    expectResumed,
  ),
  'accepts a range that starts earlier than requested': interruptedCase({}, { ranges: (_start, end) => [MiB, end] }),
  'accepts ranges that are shorter than requested': interruptedCase(
    {},
    { ranges: (start, end) => [start, Math.min(end, start + 100 * KiB)] },
    expectResumed,
  ),

  'restarts if there is no validator': interruptedCase(
    { headers: { etag: null, 'last-modified': null } },
    { body: EDITED },
    expectNoRangeRequest,
  ),
  'restarts if the only validator is a weak ETag': interruptedCase(
    { headers: { etag: 'W/"1"', 'last-modified': null } },
    { body: EDITED },
    expectNoRangeRequest,
  ),
  'restarts if Last-Modified is the time of the reply': interruptedCase(
    { headers: { etag: null, 'last-modified': LATER, date: LATER } },
    { body: EDITED },
    expectNoRangeRequest,
  ),
  'restarts if the site ignores ranges': interruptedCase({}, { ranges: false }),
  'restarts if the range starts later than requested': interruptedCase(
    {},
    { ranges: (start, end) => [start + 50 * KiB, end] },
  ),
  'restarts if the file has changed': interruptedCase({}, { body: EDITED }),
  'restarts if the file has changed and If-Range is ignored': interruptedCase(
    { ranges: 'unchecked' },
    { body: EDITED },
  ),
  'restarts if only the date shows a change': interruptedCase(
    { headers: { etag: '"same"' } },
    { body: EDITED, headers: { etag: '"same"', 'last-modified': LATER } },
  ),
  'restarts if only the size shows a change': interruptedCase(
    { headers: { etag: '"same"' } },
    { body: Buffer.concat([EDITED, SMALL]) },
  ),
  'restarts if only the bytes show a change': interruptedCase({ headers: { etag: '"same"' } }, { body: OTHER }),
  'restarts if the file is now smaller than the downloaded part': interruptedCase(
    { ranges: 'unchecked' },
    { body: SMALL },
  ),
  'restarts if the range reply has no validator': interruptedCase(
    { ranges: 'unchecked' },
    { body: EDITED, headers: { etag: null, 'last-modified': null } },
  ),
  'restarts if the site refuses the Range header': {
    site: inSequence(
      (visit) => visit.file(BIG, { fault: CUT }),
      (visit) => (visit.headers.range ? visit.reply(400) : visit.file(BIG)),
    ),
    saves: BIG,
  },

  'repeated interruptions use up no retries while the download progresses': {
    site: (visit) => visit.file(BIG, { fault: { at: visit.from + 200 * KiB, kind: 'cut' } }),
    saves: BIG,
    check: (_site, { attempts }) => expect(attempts).toBeGreaterThan(10),
  },
  'interruptions at the same position use up the retries': {
    site: (visit) => visit.file(BIG, { fault: CUT }),
    fails: 'connection_lost',
  },
  'a redirect is followed again when resuming': {
    site: (visit) => {
      if (visit.path === '/file.bin') return visit.redirect(`/signed/${visit.number}/file.bin`);
      return visit.path.includes(`/${visit.number - 1}/`)
        ? visit.file(BIG, { fault: visit.number === 2 && CUT })
        : visit.reply(403);
    },
    saves: BIG,
    check: expectResumed,
  },
  'a body with no length that ends in a reset is not accepted as complete': {
    http1Only: true,
    site: inSequence(
      ({ request: { socket } }) =>
        socket.write(`HTTP/1.0 200 OK\r\n\r\n${'x'.repeat(5000)}`, () =>
          setTimeout(() => socket.resetAndDestroy(), 50),
        ),
      serving(SMALL),
    ),
  },
  'a body with no length is not accepted as complete if a reset arrives with its last bytes': {
    http1Only: true,
    site: inSequence(
      ({ request: { socket } }) =>
        socket.write(`HTTP/1.0 200 OK\r\n\r\n${'x'.repeat(5000)}`, () => socket.resetAndDestroy()),
      serving(SMALL),
    ),
  },
});
