import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hashOf, KiB, noise } from '../../support/bytes.ts';
import { FULL_MATRIX } from '../../support/matrix.ts';
import { startSite } from '../../support/site.ts';
import { startInProcess } from '../../support/towline.ts';

const SIZE = 1400 * KiB;
const FIRST = noise(SIZE, 'first');

/**
 * Each version differs from the first only at its start and end. A file mixed from two versions would therefore pass
 * any comparison of the bytes around the resume point.
 */
function version(number) {
  const mark = noise(64, `version ${number}`);
  return Buffer.concat([mark, FIRST.subarray(64, -64), mark]);
}

const VERSIONS = Array.from({ length: 8 }, (_, number) => version(number));

const reply = fc.record({
  changesFirst: fc.constantFrom(false, false, false, true),
  refusal: fc.constantFrom(0, 0, 0, 0, 0, 503, 429, 416),
  fault: fc.option(
    fc.record({ share: fc.integer({ min: 0, max: 99 }), kind: fc.constantFrom('cut', 'cut', 'reset', 'stall') }),
    { freq: 4 },
  ),
  ranges: fc.constantFrom('proper', 'proper', 'proper', 'ignored', 'unchecked', 'short', 'early'),
  /** If true, the reply is slow enough that Towline opens additional sockets. */
  slow: fc.boolean(),
  chunked: fc.constantFrom(false, false, false, true),
});

const script = fc.record({
  validator: fc.constantFrom('etag', 'etag', 'date', 'none'),
  replies: fc.array(reply, { minLength: 1, maxLength: 7, size: 'max' }),
});

const RANGES = {
  proper: true,
  ignored: false,
  unchecked: 'unchecked',
  short: (start, end) => [start, Math.min(end, start + 90 * KiB)],
  early: (start, end) => [Math.max(0, start - 7777), end],
};

function scriptedHandler({ validator, replies }) {
  let current = 0;
  return (visit) => {
    const { changesFirst, refusal, fault, ranges = 'proper', slow, chunked } = replies[visit.number - 1] ?? {};
    if (changesFirst) current += 1;
    if (refusal) return visit.reply(refusal === 416 && !visit.headers.range ? 500 : refusal);
    const headers = {
      etag: validator === 'etag' ? `"${current}"` : null,
      'last-modified': validator === 'date' ? new Date(Date.UTC(2025, 0, 1 + current)).toUTCString() : null,
    };
    const at = fault && visit.from + Math.floor(((SIZE - visit.from) * fault.share) / 100);
    return visit.file(VERSIONS[current], {
      headers,
      chunked,
      ranges: RANGES[ranges],
      rate: slow ? 500 * KiB : 0,
      fault: fault && { at, kind: fault.kind },
    });
  };
}

test('random disconnects, stalls, refusals and content changes always result in one complete version of the file', async () => {
  const settings = {
    TOWLINE_RETRY_DELAYS: Array(12).fill('5ms').join(),
    TOWLINE_STALL_TIMEOUT: '300ms',
    TOWLINE_MAX_BACKGROUND: '40',
  };
  const { ann, server } = await startInProcess(settings);
  const wholeVersions = VERSIONS.map((bytes) => hashOf(bytes));
  const scripts = fc.sample(script, { seed: Number(process.env.SEED ?? 2718), numRuns: FULL_MATRIX ? 150 : 15 });

  // The scripts run concurrently, since each spends most of its time waiting.
  const runs = scripts.map(async (given, number) => {
    const site = await startSite(scriptedHandler(given));
    const { id } = await ann.queue(`${site.url}/${number}.bin`);
    const transfer = await ann.call('start', { id });
    const story = `script ${number}: ${JSON.stringify(given)}`;
    expect(transfer.error, story).toBeNull();
    expect(wholeVersions, story).toContain(hashOf(ann.read(transfer.path)));
    expect(transfer.sha256, story).toBe(hashOf(ann.read(transfer.path)));
  });
  await Promise.all(runs);
  expect(ann.files()).toHaveLength(scripts.length);
  expect(server.staged()).toEqual([]);
});
