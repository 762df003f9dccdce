import { expect } from 'vitest';
import { MiB } from '../../support/bytes.ts';
import { BIG, siteCases, visitedTimes } from '../../support/site-cases.ts';

/** Serves only ranges that have an end, and at most 1 MiB per request. */
function boundedOnly(visit, fault = null) {
  if (!/^bytes=\d+-\d+$/.test(visit.headers.range ?? '')) return visit.reply(400, {}, '<h1>400</h1>');
  return visit.file(BIG, { ranges: (start, end) => [start, Math.min(end, start + MiB)], fault });
}

siteCases({
  'downloads from storage that serves only bounded ranges': {
    site: (visit) => visit.redirect(`${visit.site.elsewhere.url}/file.bin`),
    elsewhere: (visit) => boundedOnly(visit),
    saves: BIG,
    check(site) {
      expect(site.visits).toHaveLength(1);
      expect(site.elsewhere.visits.filter(({ headers }) => !headers.range)).toHaveLength(1);
    },
  },
  'a download in bounded ranges resumes after an interruption': {
    site: (visit) => boundedOnly(visit, visit.from === MiB ? { at: 1.5 * MiB, kind: 'cut' } : null),
    saves: BIG,
    check: (site) => expect(site.visits.filter(({ from }) => from === 0)).toHaveLength(2),
  },
  'fails if a bounded range is also answered with 400': {
    site: (visit) => visit.reply(400),
    fails: 'http_error',
    says: /returned 400/,
    check: visitedTimes(2),
  },
  'explains that a repository is gated': {
    site: (visit) => visit.reply(403, { 'x-error-code': 'GatedRepo' }),
    fails: 'http_error',
    says: /is gated\. Accept its terms/,
  },
});
