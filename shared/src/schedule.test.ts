import { expect, test } from 'vitest';
import { scheduleSettingsSchema } from './schedule.ts';
import { globSchema } from './timing.ts';

const LINK = { url: 'https://example.org/a' };
const FOLLOWED = { ...LINK, follow: true };
const FTP = { url: 'ftp://example.org/pub/', follow: true };
const RANGE = { url: 'https://example.org/[1-3].bin', follow: true };
const FOLDER = { from: 'bank' };

function refusedFields(settings) {
  const result = scheduleSettingsSchema.safeParse({ name: 'a', cron: '0 6 * * *', timezone: 'UTC', ...settings });
  return result.error?.issues.map(({ path }) => path[0]) ?? [];
}

test.for([
  [FOLDER, { fileName: 'a.csv' }],
  [FOLDER, { headers: { Cookie: 'a' } }],
  [FOLDER, { firstRun: 'none' }],
  [FOLDER, { exclude: ['*.csv'] }],
  [FOLDER, { pattern: '*.tmp' }],
  [FOLDER, { pattern: 'in/*.csv' }],
  [FOLDER, { settle: 'soon' }],
  [{ ...FOLDER, follow: true }, { include: ['*.csv', 'in/.*'] }],
  [{ ...FOLDER, afterFetch: 'move', fromFolder: 'in' }, { moveTo: 'in' }],
  [{ ...FOLDER, afterFetch: 'move' }, { moveTo: 'old/{date:yyyy}' }],
  [{ ...FOLDER, afterFetch: 'move', fromFolder: 'in/{date}' }, { moveTo: 'in/{today:YYYY-MM-DD}' }],
  [{ ...FOLLOWED, pattern: '*.csv' }, { exclude: ['*.csv'] }],
  [{ ...FOLLOWED, pattern: 'S_{date}.csv' }, { exclude: ['**/*.csv'] }],
  [{ ...FOLLOWED, pattern: '*.csv' }, { include: ['*.pdf', 'a/b.txt'] }],
  [LINK, { fromFolder: 'in' }],
  [LINK, { pattern: '*.csv' }],
  [LINK, { settle: '5m' }],
  [{ ...LINK, waitFor: '0s' }, { askEvery: '10m' }],
  [LINK, { firstRun: 3 }],
  [LINK, { afterFetch: 'delete' }],
  [{ ...LINK, fileName: 'db.zip', ifExists: 'replace' }, { keepLast: 5 }],
  [FOLLOWED, { settle: '5m' }],
  [FOLLOWED, { exclude: ['*'] }],
  [FOLLOWED, { include: ['{date:yyyy}*'] }],
  [FTP, { headers: { Cookie: 'a' } }],
  [RANGE, { waitFor: '1h' }],
  [RANGE, { askEvery: '1m' }],
])('a schedule with the source %j rejects the setting %j', ([source, setting]) => {
  expect(refusedFields({ ...source, ...setting })).toEqual(Object.keys(setting));
});

test.for([
  { ...LINK, fromFolder: '', pattern: '*', settle: '30s', firstRun: 'all', include: [], afterFetch: 'leave' },
  { ...FOLDER, fileName: '', headers: {} },
  { ...FOLLOWED, pattern: '*.part', waitFor: '1h', alertIfNothing: true, settle: '0s' },
  { ...FOLDER, afterFetch: 'move', fromFolder: 'in/{date}', moveTo: 'in/{yesterday}' },
  { ...FOLLOWED, pattern: '*.csv', include: ['*.pdf', 'S*'], exclude: ['old/*.csv', 'x*.csv'] },
  { ...FOLLOWED, pattern: '*.{csv,pdf}', include: ['*.pdf'], exclude: ['*.csv'] },
  { ...LINK, fileName: 'db.zip', keepLast: 5 },
  { ...LINK, fileName: 'db.zip', folder: '{date}', ifExists: 'replace', keepLast: 5 },
  { ...LINK, fileName: '{date}.zip', ifExists: 'replace', keepLast: 5 },
  { ...FTP, settle: '5m' },
  { ...FOLDER, follow: true, include: ['2027/', '**/*.csv'] },
])('the schedule settings %j are accepted', (settings) => {
  expect(refusedFields(settings)).toEqual([]);
});

test.for(['.*\\.csv', '~*', '*~', '*.PART', '*.{tmp,part}', '{.a,{b,c}.tmp}', 'a[9-0].csv', '{date:YYYY/MM}.csv'])(
  'the pattern %s is rejected because it can never match',
  (pattern) => expect(globSchema.safeParse(pattern).success).toBe(false),
);

test.for(['*', '*.{tmp,csv}', '*.tmp*', '*part', '[2027-01] *', '{date:DD,MM}.csv', '{a,b}'.repeat(40)])(
  'the pattern %s is accepted because it can match',
  (pattern) => expect(globSchema.safeParse(pattern).success).toBe(true),
);
