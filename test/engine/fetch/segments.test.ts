import { describe, expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, MiB } from '../../support/bytes.ts';
import { speedUp } from '../../support/fast-clock.ts';
import { startSite } from '../../support/site.ts';
import { BIG, inTurn, OTHER, siteCases, visitedTimes } from '../../support/site-cases.ts';
import { startInProcess } from '../../support/towline.ts';

const SLOW = { rate: 1.1 * MiB };
const inOneAttempt = (_site, { attempts }) => expect(attempts).toBe(1);

/** Serves BIG very slowly until the site has had this many requests, so that a busy machine also has time to make them. */
function slowUntilRequest(number) {
  return (visit) => visit.file(BIG, { rate: () => (visit.site.visits.length < number ? 50 * KiB : SLOW.rate) });
}

/** A busy machine must not make a quick site look slow. */
function stopClock({ clock }) {
  const now = clock.now();
  clock.now = () => now;
}

siteCases({
  'a download that ends before the first speed check gets one connection': {
    prepare: stopClock,
    site: (visit) => visit.file(BIG),
    saves: BIG,
    check: visitedTimes(1),
  },
  'a site that throttles each connection gets eight': {
    fastClock: true,
    site: (visit) => visit.file(BIG, { rate: 200 * KiB }),
    saves: BIG,
    check(site) {
      expect(site.maxOpen).toBe(8);
      expect(site.bytesSent).toBeLessThan(BIG.length * 1.15);
    },
  },
  // On a fast clock, the crawling connection could finish alone within the test's time limit.
  'work moves away from a connection that crawls': {
    site: inTurn(
      (visit) => visit.file(BIG, { rate: 20 * KiB }),
      (visit) => visit.file(BIG),
    ),
    saves: BIG,
    check: inOneAttempt,
  },
  'and from one that stalls': {
    fastClock: true,
    site: inTurn(
      (visit) => visit.file(BIG, { fault: { at: 50 * KiB, kind: 'stall' } }),
      (visit) => visit.file(BIG),
    ),
    saves: BIG,
    check: inOneAttempt,
  },
  'a file with no validator is never split': {
    fastClock: true,
    site: (visit) => visit.file(BIG, { ...SLOW, headers: { etag: null, 'last-modified': null } }),
    saves: BIG,
    check: visitedTimes(1),
  },
  'a link that works once is finished by its first connection': {
    fastClock: true,
    site: inTurn(slowUntilRequest(2), (visit) => visit.reply(410)),
    saves: BIG,
    check: visitedTimes(2),
  },
  'so is one that then gives a page': {
    fastClock: true,
    site: inTurn(slowUntilRequest(2), (visit) =>
      visit.file(Buffer.from('<html>Used up</html>'), { headers: { 'content-type': 'text/html' } }),
    ),
    saves: BIG,
    check: visitedTimes(2),
  },
  'so is one whose second connection never sends a byte': {
    fastClock: true,
    site: inTurn(slowUntilRequest(2), (visit) => visit.file(BIG, { fault: { at: visit.from, kind: 'stall' } })),
    saves: BIG,
    check: inOneAttempt,
  },
  'so is one whose second connection dies, when no third is allowed': {
    fastClock: true,
    site: inTurn(
      slowUntilRequest(3),
      (visit) => visit.file(BIG, { fault: { at: visit.from + 10 * KiB, kind: 'cut' } }),
      (visit) => visit.reply(403),
    ),
    saves: BIG,
    check: inOneAttempt,
  },
  'a change that a second connection reveals starts it again': {
    fastClock: true,
    site: inTurn(slowUntilRequest(2), (visit) => visit.file(OTHER, { ranges: 'unchecked' })),
    saves: OTHER,
  },
  'servers that each give their own ETag still deliver': {
    fastClock: true,
    site: (visit) => visit.file(BIG, { ...SLOW, headers: { etag: `"node-${visit.number}"` } }),
    saves: BIG,
  },
});

describe('a site that objects', () => {
  test('is given no more connections than it bore, also for the next download', async () => {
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
