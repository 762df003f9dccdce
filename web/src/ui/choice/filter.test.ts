import { fillDates, scheduleSettingsSchema } from '@towline/shared';
import { expect, test } from 'vitest';
import { pathMatcherOf } from '../../../../server/src/lib/glob.ts';
import { filterGlobs, filterMatcher, MAX_FILTER_LENGTH } from './filter.ts';

const PATHS = ['What now.mp3', 'so WHAT.MP3', 'whatever/a.csv', 'old/Über 1.csv.gz', 'old/b [1], {date}.CSV'];

function matchedByGlobs(globs, paths) {
  const matchers = globs.map(pathMatcherOf);
  return paths.filter((path) => matchers.some((matches) => matches(path)));
}

test.for([
  ['what', [0, 1, 2]],
  ['what mp3', [0, 1]],
  ['*.csv', [2, 4]],
  ['*.mp3 so', [1]],
  ['old/', [3, 4]],
  ['old/ über', [3]],
  ['[1], {date}', [4]],
])("the filter %s shows the same paths that its schedule's globs match", ([filter, indexes]) => {
  const expected = indexes.map((index) => PATHS[index]);
  const { include } = scheduleSettingsSchema.parse({
    ...{ name: 'a', url: 'https://example.com/', cron: '0 * * * *', timezone: 'UTC', follow: true },
    include: filterGlobs(filter, true),
  });
  const filled = include.map((glob) => fillDates(glob, '2026-01-01T00:00'));
  expect([PATHS.filter(filterMatcher(filter)), matchedByGlobs(filled, PATHS)]).toEqual([expected, expected]);
});

test('random filters and their globs match the same paths', () => {
  let state = 23;
  function below(limit) {
    state = (state * 48271) % 2147483647;
    return state % limit;
  }
  const text = (letters, max) => Array.from({ length: 1 + below(max) }, () => letters[below(letters.length)]).join('');
  const letters = [...'aaAAbBßẞİi1.,[]{}(+$😀'];
  const paths = Array.from({ length: 200 }, () =>
    Array.from({ length: 1 + below(3) }, () => text(letters, 6)).join('/'),
  );
  for (let round = 0; round < 300; round += 1) {
    const filter = text([...letters, ...'  **//?\\'], 4);
    const globs = filterGlobs(filter, true);
    expect(globs.length > 0 ? matchedByGlobs(globs, paths) : paths, filter).toEqual(
      paths.filter(filterMatcher(filter)),
    );
  }
});

test('the longest allowed filter produces globs of at most 255 characters', () => {
  for (const glob of filterGlobs('a'.repeat(MAX_FILTER_LENGTH), true)) expect(glob.length).toBeLessThanOrEqual(255);
});
