import { constants } from 'node:http2';
import { expect, test } from 'vitest';
import { ConnectionSlot } from '../../server/src/model/connection-slot.ts';
import { KiB, noise } from '../support/bytes.ts';
import { inSequence } from '../support/site-cases.ts';
import { startFrameSite } from '../support/site-frames.ts';
import { startClient } from '../support/without-server.ts';

const BODY = noise(40 * KiB, 'body');
const START = BODY.subarray(0, 20_000);
const LENGTH = { 'content-length': BODY.length };
const [OVER_HTTP2, OVER_HTTP1] = [`${BODY.length} bytes over HTTP/2`, `${BODY.length} bytes over HTTP/1.1`];
const CUT = `${START.length} bytes, then transient connection_lost`;

const serve = (visit) => visit.head(LENGTH).data(BODY).end();
const resetting = (name) => (visit) => visit.reset(constants[`NGHTTP2_${name}`]);

/** `get` reads the site's file with a slot, and describes what happened. */
async function setUp(answer, options) {
  const site = await startFrameSite(answer, BODY);
  const { sourceOf, http } = startClient(options);
  async function get(request = {}) {
    const slot = new ConnectionSlot();
    let bytes = 0;
    try {
      const reading = await sourceOf(`${site.url}/file.bin`, { slot, ...request }).open(new AbortController().signal);
      for await (const chunks of reading.body) bytes += Buffer.concat(chunks).length;
      return `${bytes} bytes over ${slot.isMultiplexed ? 'HTTP/2' : 'HTTP/1.1'}${reading.file.isEndInDoubt ? '?' : ''}`;
    } catch (error) {
      return `${bytes} bytes, then ${error.kind} ${error.code}`;
    }
  }
  return { site, http, get };
}

test('after a graceful GOAWAY, earlier streams finish and later streams are repeated on a new connection', async () => {
  const { site, get } = await setUp((visit) => {
    if (visit.connection > 1) {
      serve(visit);
      if (visit.number === 5) for (const earlier of site.visits.slice(0, 2)) serve(earlier);
    } else if (visit.number === 4) visit.goaway(site.visits[1].id);
  });
  expect(await Promise.all([get(), get(), get(), get()])).toEqual(Array(4).fill(OVER_HTTP2));
  expect(site.visits.map(({ connection }) => connection)).toEqual([1, 1, 1, 1, 2, 2]);
  await expect.poll(() => site.sockets[0].destroyed).toBe(true);
});

test.for(
  Object.entries({
    'a refused stream': resetting('REFUSED_STREAM'),
    'a reset before the head': resetting('INTERNAL_ERROR'),
    'a reset without an error before the head': resetting('NO_ERROR'),
    'a GOAWAY that accepts no stream': (visit) => visit.goaway(0),
    'a GOAWAY with an error': (visit) => visit.goaway(visit.id, constants.NGHTTP2_INTERNAL_ERROR),
    'a GOAWAY whose promise is broken': (visit) => visit.goaway(visit.id).socket.end(),
    'a closed socket': (visit) => visit.socket.destroy(),
  }),
)('%s is repeated, and the third in a row leads to HTTP/1.1', async ([, fail]) => {
  const { site, get } = await setUp(inSequence(fail, fail, serve, fail));
  expect([await get(), await get(), await get(), site.visits.length]).toEqual([OVER_HTTP2, OVER_HTTP1, OVER_HTTP1, 6]);
});

const INTERRUPTIONS = {
  NO_ERROR: resetting('NO_ERROR'),
  CANCEL: resetting('CANCEL'),
  INTERNAL_ERROR: resetting('INTERNAL_ERROR'),
  REFUSED_STREAM: resetting('REFUSED_STREAM'),
  'a closed socket': (visit) => visit.socket.end(),
  'a GOAWAY and a closed socket': (visit) => visit.goaway(visit.id).socket.end(),
  'a GOAWAY with an error': (visit) => visit.goaway(visit.id, constants.NGHTTP2_INTERNAL_ERROR),
};

test.for(Object.entries(INTERRUPTIONS))('a body that is cut by %s yields its bytes and then fails', async ([, cut]) => {
  const cutting = (headers) => (visit) => cut(visit.head(headers).data(START));
  const { get } = await setUp(inSequence(cutting(LENGTH), cutting({}), serve));
  expect([await get(), await get(), await get()]).toEqual([CUT, CUT, OVER_HTTP2]);
});

test('a body without a length is complete at END_STREAM, even if a reset follows', async () => {
  const { site, get } = await setUp((visit) => visit.head().data(BODY).end().reset(constants.NGHTTP2_NO_ERROR));
  expect([await get(), site.visits.length]).toEqual([OVER_HTTP2, 1]);
});

test('three resets in a row in mid-body lead to HTTP/1.1', async () => {
  const { get } = await setUp((visit) => INTERRUPTIONS.CANCEL(visit.head().data(START)));
  expect([await get(), await get(), await get(), await get()]).toEqual([CUT, CUT, CUT, OVER_HTTP1]);
});

test('a lost connection counts as one failure, however many streams it had', async () => {
  const { get } = await setUp((visit) => {
    if (visit.connection > 1) serve(visit);
    else if (visit.number === 8) visit.socket.destroy();
  });
  expect(await Promise.all(Array.from({ length: 8 }, () => get()))).toEqual(Array(8).fill(OVER_HTTP2));
});

test.for([BODY.length + 1, 30_000])('a body that contradicts its length of %i bytes fails', async (length) => {
  const { get } = await setUp((visit) => visit.head({ 'content-length': length }).data(BODY).end());
  expect([await get(), await get()]).toEqual([expect.stringMatching(/transient connection_lost$/), OVER_HTTP1]);
});

test.for(
  Object.entries({
    HTTP_1_1_REQUIRED: resetting('HTTP_1_1_REQUIRED'),
    'a GOAWAY with HTTP_1_1_REQUIRED': (visit) => visit.goaway(0, constants.NGHTTP2_HTTP_1_1_REQUIRED),
    'the status 421': (visit) => visit.head({}, 421).end(),
    'a header of HTTP/1.1': (visit) => visit.head({ connection: 'keep-alive' }).data(BODY).end(),
    'a header name in upper case': (visit) => visit.head({ ETag: '"a"' }).data(BODY).end(),
    'conflicting lengths': (visit) => visit.head({ 'content-length': [5, 6] }),
    'a header of 100 kB': (visit) => visit.head({ 'x-policy': 'p'.repeat(100_000) }),
    garbage: (visit) => visit.raw('HTTP/1.1 400 Bad Request\r\n\r\n'),
  }),
)('after %s, the request and the next request use HTTP/1.1', async ([, answer]) => {
  const { site, get } = await setUp(answer);
  expect([await get(), await get(), site.visits.length]).toEqual([OVER_HTTP1, OVER_HTTP1, 1]);
});

test('a site that is slow to answer is probed, and stays on HTTP/2', async () => {
  const { get } = await setUp(
    (visit) => {
      const isPing = (bytes) => bytes[3] === 6;
      visit.socket.on('data', (bytes) => isPing(bytes) && visit.head(LENGTH).data(START));
    },
    { timeoutMs: 2000 },
  );
  expect(await get()).toBe(`${START.length} bytes, then transient stalled`);
});

test('a request with a header that HTTP/2 forbids uses HTTP/1.1', async () => {
  const { get } = await setUp(serve);
  expect(await get({ headers: { 'HTTP2-Settings': 'AAMAAABk' } })).toBe(OVER_HTTP1);
});

test('repeated headers stay apart, and header bytes are read as latin1', async () => {
  const headers = { etag: ['"a"', '"b"'], 'www-authenticate': ['Basic', 'Digest'], 'x-name': 'caf\xc3\xa0' };
  const { site, http } = await setUp((visit) => visit.head(headers).end());
  const { signal } = new AbortController();
  const response = await http.request({ url: new URL(site.url), headers: {}, slot: new ConnectionSlot(), signal });
  expect(response.headers).toEqual(headers);
});

test.for([
  ['head', () => {}, 0],
  ['body', (visit) => visit.head(LENGTH).data(START), START.length],
])('a connection that goes silent before the end of the %s is not used again', async ([, stall, bytes]) => {
  const answer = (visit) => (visit.number > 1 && visit.connection === 1 ? stall : serve)(visit);
  const { site, get } = await setUp(answer, { timeoutMs: 700 });
  expect([await get(), await get(), await get()]).toEqual([
    OVER_HTTP2,
    `${bytes} bytes, then transient stalled`,
    OVER_HTTP2,
  ]);
  await expect.poll(() => site.sockets[0].destroyed).toBe(true);
});
