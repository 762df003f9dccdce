import { expect, test } from 'vitest';
import { systemClock } from '../../../server/src/lib/clock.ts';
import { ConnectionSlot } from '../../../server/src/model/connection-slot.ts';
import { ParallelDownload } from '../../../server/src/worker/fetch/parallel-download.ts';
import { Pieces } from '../../../server/src/worker/fetch/partial-file.ts';
import { StreamLimits } from '../../../server/src/worker/fetch/splitting.ts';
import { hashOf, MiB, noise } from '../../support/bytes.ts';
import { startSite } from '../../support/site.ts';
import { BIG } from '../../support/site-cases.ts';
import { startClient } from '../../support/without-server.ts';

const LARGE = noise(12 * MiB, 'large');

/** Downloads into memory. The clock stands still, so that no stream is added for being slow. */
async function download(answer) {
  const site = await startSite(answer, { http2: true });
  const { signal } = new AbortController();
  const source = startClient().sourceOf(`${site.url}/a.bin`, { slot: new ConnectionSlot() });
  const first = await source.open(signal);
  const [saved, clock] = [
    Buffer.alloc(first.file.size),
    { now: () => 0, after: (...args) => systemClock.after(...args) },
  ];
  async function append(piece, chunks) {
    piece.written += Buffer.concat(chunks).copy(saved, piece.written);
    piece.claimed = piece.written;
  }
  await new ParallelDownload({
    source,
    site: site.url,
    partial: { file: first.file, pieces: new Pieces(saved.length, []), append },
    allowance: { spend: async (bytes) => bytes },
    limits: new StreamLimits(clock),
    trace: { add() {} },
    clock,
  }).run(first, 0, signal);
  return [hashOf(saved), site.visits.map(({ request }) => request.httpVersion)];
}

test('a large file moves from the shared connection to its own', async () => {
  const answer = (visit) => visit.file(LARGE, { fault: visit.isHttp2 && { at: 3 * MiB, kind: 'stall' } });
  expect(await download(answer)).toEqual([hashOf(LARGE), ['2.0', '1.1']]);
});

test('a large file stays on the shared connection if its range is refused', async () => {
  function answer(visit) {
    const { response } = visit.site.visits[0];
    if (visit.isHttp2) {
      response.writeHead(200, { etag: '"a"', 'accept-ranges': 'bytes', 'content-length': LARGE.length });
      response.write(LARGE.subarray(0, 2 * MiB));
    } else {
      visit.reply(403);
      response.end(LARGE.subarray(2 * MiB));
    }
  }
  expect(await download(answer)).toEqual([hashOf(LARGE), ['2.0', '1.1']]);
});

test.for([
  ['of a few MiB', BIG, true],
  ['that cannot be resumed', LARGE, false],
])('a file %s stays on the shared connection', async ([, bytes, ranges]) => {
  expect(await download((visit) => visit.file(bytes, { ranges }))).toEqual([hashOf(bytes), ['2.0']]);
});
