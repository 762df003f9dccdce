import { describe, expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, MiB } from '../../support/bytes.ts';
import { speedUp } from '../../support/fast-clock.ts';
import { startSite } from '../../support/site.ts';
import { BIG, inSequence, OTHER, siteCases, visitedTimes } from '../../support/site-cases.ts';
import { startInProcess } from '../../support/towline.ts';

const SLOW = { rate: 1.1 * MiB };
const expectOneAttempt = (_site, { attempts }) => expect(attempts).toBe(1);

/**
 * Serves BIG very slowly until the site has received `number` requests, so that even a busy machine has time to make
 * them.
 */
function slowUntilRequest(number) {
  return (visit) => visit.file(BIG, { rate: () => (visit.site.visits.length < number ? 50 * KiB : SLOW.rate) });
}

/** Freezes the clock, so that a busy machine cannot make a fast site look slow. */
function stopClock({ clock }) {
  const now = clock.now();
  clock.now = () => now;
}

siteCases({
  'a download that ends before the first speed check uses one socket': {
    prepare: stopClock,
    site: (visit) => visit.file(BIG),
    saves: BIG,
    check: visitedTimes(1),
  },
  'a site that throttles each socket gets eight sockets': {
    fastClock: true,
    site: (visit) => visit.file(BIG, { rate: 200 * KiB }),
    saves: BIG,
    check(site) {
      expect(site.maxOpen).toBe(8);
      expect(site.bytesSent).toBeLessThan(BIG.length * 1.15);
    },
  },
  // On a fast clock, the crawling connection could finish alone within the test's time limit.
  'work moves away from a very slow socket': {
    site: inSequence(
      (visit) => visit.file(BIG, { rate: 20 * KiB }),
      (visit) => visit.file(BIG),
    ),
    saves: BIG,
    check: expectOneAttempt,
  },
  'work moves away from a stalled socket': {
    fastClock: true,
    site: inSequence(
      (visit) => visit.file(BIG, { fault: { at: 50 * KiB, kind: 'stall' } }),
      (visit) => visit.file(BIG),
    ),
    saves: BIG,
    check: expectOneAttempt,
  },
  'a file with no validator is never split': {
    fastClock: true,
    site: (visit) => visit.file(BIG, { ...SLOW, headers: { etag: null, 'last-modified': null } }),
    saves: BIG,
    check: visitedTimes(1),
  },
  'the first socket finishes a link that works only once': {
    fastClock: true,
    site: inSequence(slowUntilRequest(2), (visit) => visit.reply(410)),
    saves: BIG,
    check: visitedTimes(2),
  },
  'the first socket finishes a link that returns a web page the second time': {
    fastClock: true,
    site: inSequence(slowUntilRequest(2), (visit) =>
      visit.file(Buffer.from('<html>Used up</html>'), { headers: { 'content-type': 'text/html' } }),
    ),
    saves: BIG,
    check: visitedTimes(2),
  },
  'the first socket finishes the file if the second never receives a byte': {
    fastClock: true,
    site: inSequence(slowUntilRequest(2), (visit) => visit.file(BIG, { fault: { at: visit.from, kind: 'stall' } })),
    saves: BIG,
    check: expectOneAttempt,
  },
  'the first socket finishes the file if the second fails and a third is refused': {
    fastClock: true,
    site: inSequence(
      slowUntilRequest(3),
      (visit) => visit.file(BIG, { fault: { at: visit.from + 10 * KiB, kind: 'cut' } }),
      (visit) => visit.reply(403),
    ),
    saves: BIG,
    check: expectOneAttempt,
  },
  'the download restarts if a second socket shows that the file has changed': {
    fastClock: true,
    site: inSequence(slowUntilRequest(2), (visit) => visit.file(OTHER, { ranges: 'unchecked' })),
    saves: OTHER,
  },
  'the download succeeds if each server sends a different ETag': {
    fastClock: true,
    site: (visit) => visit.file(BIG, { ...SLOW, headers: { etag: `"node-${visit.number}"` } }),
    saves: BIG,
  },
});

describe('a site that refuses additional sockets', () => {
  test('gets no more sockets than it accepted, including for the next download', async () => {
    const { ann, server } = await startInProcess();
    const refused = [];
    const site = await startSite((visit) => {
      if (visit.site.open <= 3) return visit.file(BIG, { rate: 500 * KiB });
      refused.push(visit.path);
      return visit.reply(429);
    });
    site.clock = speedUp(server.clock);
    for (const name of ['first', 'second']) {
      const transfer = await ann.download(`${site.url}/${name}`);
      expect([endOf(transfer), transfer.attempts, transfer.sha256]).toEqual(['done', 1, hashOf(BIG)]);
    }
    expect(new Set(refused)).toEqual(new Set(['/first']));
    expect(site.visits.filter(({ path }) => path === '/second').length).toBeGreaterThanOrEqual(3);
  });
});
