import { expect, test } from 'vitest';
import { startHook, startMailServer } from '../support/inbox.ts';
import { PARTNERS } from '../support/partners.ts';
import { until } from '../support/scope.ts';
import { MINUTE, startAt } from './setup.ts';

const WHOLE = 'store,amount\n1,20\n2,35\n';
const at = (day, time) => `2027-03-${String(day).padStart(2, '0')}T${time}:00+01:00`;
const nameFor = (day) => `SETTLE_202703${String(day - 1).padStart(2, '0')}.csv`;
const days = (first, last) => Array.from({ length: last - first + 1 }, (_, index) => first + index);

test('when a daily file stops for three weeks, the alarm is raised on the first morning and a backfill fetches every missed day', async () => {
  const { ann, clock, skipTo, settle, alerts, grid } = await startAt(at(1, '12:00'));
  const [partner, mail, pager] = [await PARTNERS.webdav(), await startMailServer(), await startHook()];
  const berlin = { timezone: 'Europe/Berlin', pattern: 'SETTLE_{yesterday:YYYYMMDD}.csv' };
  await ann.call('changeSettings', { body: { summaryAt: '08:00', timeZone: 'Europe/Berlin' } });
  await ann.call('addConnection', { body: { name: 'bank', ...partner.settings(partner.port) } });
  await ann.call('addChannel', { body: { name: 'ops', ...mail.channel } });
  await ann.call('addChannel', { body: { name: 'pager', type: 'webhook', url: pager.url, events: [] } });
  const { id: scheduleId } = await ann.call('addSchedule', {
    body: { name: 'fetch', cron: '0 5 * * *', from: 'bank', folder: 'in', waitFor: '30m', ...berlin },
  });
  const expected = {
    name: 'settlements',
    folder: 'in',
    cron: '0 6 * * *',
    grace: '15m',
    owner: 'Finance IT',
    contact: 'ops@bank.example',
    channels: ['ops'],
    escalateAfter: '4h',
    escalateTo: ['pager'],
  };
  const { id } = await ann.call('addFeed', { body: { ...expected, ...berlin } });

  const runs = async () => (await ann.call('listRuns', { id: scheduleId })).items;
  const runsToEnd = (count) =>
    until(
      'the runs',
      async () =>
        clock.skip(5000) ??
        (await runs()).filter(({ state }) => !['waiting', 'fetching'].includes(state)).length === count,
      { everyMs: 25 },
    );
  const subjects = () => mail.mails.map(({ subject }) => subject);
  const summaries = () => subjects().filter((subject) => /^Towline: \d+ files?\b/.test(subject));
  async function summaryOf(day) {
    await skipTo(at(day, '08:00'));
    await until('the summary', () => clock.skip(5000) ?? summaries().length === day - 1);
    return summaries().at(-1);
  }

  await skipTo(at(1, '12:01'));
  await partner.put(nameFor(2), WHOLE);
  await skipTo(at(2, '05:00'));
  await runsToEnd(1);
  await settle();
  expect(await summaryOf(2)).toBe('Towline: 1 file');

  await skipTo(at(3, '05:31'));
  await runsToEnd(2);
  await skipTo(at(3, '06:14'));
  expect(await alerts('feed.missing')).toEqual([]);
  await skipTo(at(3, '06:15'));
  const alarm = await until('the alarm', () => mail.mails.find(({ subject }) => subject.includes('is missing')));
  expect(clock.now() - Date.parse(at(3, '06:15'))).toBeLessThan(MINUTE);
  expect(alarm.subject).toBe('Towline: Expected file settlements is missing, due 2027-03-03 06:00 Europe/Berlin');
  expect(alarm.text).toMatch(/SETTLE_20270302\.csv.*Last arrival: 2027-03-02 05:.*Finance IT.*ops@bank\.example/s);
  expect([await summaryOf(3), pager.posts]).toEqual([
    'Towline: 0 files, 1 expected file missing, 1 run without files',
    [],
  ]);
  await skipTo(at(3, '10:16'));
  await expect.poll(() => pager.messages().map(({ type }) => type)).toEqual(['feed.escalated']);

  for (const day of days(4, 23)) {
    await skipTo(at(day, '05:31'));
    await runsToEnd(day - 1);
    await skipTo(at(day, '06:16'));
    expect(await summaryOf(day)).toContain('1 expected file missing');
  }
  expect([(await alerts('feed.missing')).length, (await alerts('feed.escalated')).length]).toEqual([21, 1]);

  // The partner sends the backlog, and is still writing its last file.
  for (const day of days(3, 22)) await partner.put(nameFor(day), WHOLE);
  await partner.put(nameFor(23), WHOLE.slice(0, 5));
  const backfill = async (dryRun) =>
    (await ann.call('backfill', { id: scheduleId, body: { from: '2027-03-02', to: '2027-03-23', dryRun } })).items;
  expect((await backfill(true)).filter(({ skipped }) => !skipped).map(({ source }) => source)).toEqual(
    days(3, 23).map((day) => `bank/${nameFor(day)}`),
  );
  expect((await runs()).filter(({ backfill: isOne }) => isOne)).toEqual([]);
  await backfill(false);
  for (let length = 6; (await runs())[0].state === 'waiting'; length += 1) {
    await partner.put(nameFor(23), WHOLE.padEnd(length * 50).slice(0, length));
    clock.skip(4000);
    await clock.rounds('scheduler');
  }
  await runsToEnd(22);
  await settle();
  expect([ann.files().length, (await runs())[0].note, (await ann.call('getFeed', { id })).status]).toEqual([
    21,
    expect.stringContaining('still being written'),
    'missing',
  ]);

  await partner.put(nameFor(23), WHOLE);
  expect((await backfill(false)).filter(({ skipped }) => !skipped)).toHaveLength(1);
  await runsToEnd(22);
  await settle();
  expect(new Set(ann.files().map((path) => ann.read(path).toString()))).toEqual(new Set([WHOLE]));
  expect(await grid(23)).toBe(['not_due', 'on_time', ...Array(21).fill('late')].join(' '));
  expect((await ann.call('listArrivals', { id })).items.find(({ name }) => name === nameFor(9))).toMatchObject({
    day: '2027-03-09',
    late: true,
  });
  await expect.poll(() => pager.messages().at(-1).type).toBe('feed.recovered');
});
