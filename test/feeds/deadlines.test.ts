// Tests deadlines and alarms under edits, pauses, late files and a wrong clock.
import { describe, expect, test } from 'vitest';
import { at, DAILY, HOUR, startWithFeed } from '../scenarios/setup.ts';
import { sample } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';

const DATED = { ...DAILY, pattern: 'S_{date:MMDD}.csv' };

describe('an edit', () => {
  test.for(
    sample(
      [
        ['a holiday in the distant future', { holidays: ['2040-05-01'] }],
        ['today as a holiday', { holidays: ['2027-06-01'] }],
        ['a later due time', { cron: '0 9 * * *' }],
        ['a longer grace period', { grace: '12h' }],
        ['no grace period', { grace: '0s' }],
        ['another time zone', { timezone: 'America/New_York' }],
        ['another name and pattern', { name: 'takings', pattern: '*.xml' }],
        ['an interval', { cron: undefined, every: '2h' }],
      ],
      4,
    ),
  )("to %s during the grace period keeps today's deadline and alarms once", async ([, changes]) => {
    const { skipTo, edit, missed } = await startWithFeed({ ...DAILY, grace: '1h' });
    await skipTo(at(1, '06:30'));
    expect((await edit(changes)).nextDeadlineAt).toBe('2027-06-01T07:00:00.000Z');
    await skipTo(at(1, '07:01'));
    expect(await missed()).toHaveLength(1);
    await skipTo(at(1, '23:00'));
    expect(await missed()).toHaveLength(1);
  });

  test("by an import during the grace period also keeps today's deadline", async () => {
    const { ann, skipTo, missed } = await startWithFeed({ ...DAILY, grace: '1h' });
    await skipTo(at(1, '06:30'));
    await ann.call('importFeeds', { content: new Blob(['feed,pattern,due_by\nsales,*.csv,09:00']), query: {} });
    await skipTo(at(2, '10:30'));
    expect(await missed()).toEqual(['01 06:00', '02 09:00']);
  });

  test.for(
    sample(
      [
        [DAILY, '05:30'],
        [DAILY, '07:00'],
        [DATED, '05:30'],
        [DATED, '07:00'],
      ],
      2,
    ),
  )('that moves the due time later (%j at %s) raises no alarm for a file that has arrived', async ([feed, time]) => {
    const { skipTo, edit, arrive, missed, grid } = await startWithFeed(feed);
    await arrive(at(1, '05:00'), 'in/S_0601.csv');
    await skipTo(at(1, time));
    for (const hour of [9, 21]) await edit({ cron: `0 ${hour} * * *` });
    await skipTo(at(2, '22:00'));
    expect([await missed(), await grid(2)]).toEqual([['02 21:00'], 'on_time missing']);
  });

  test('that moves the due time into the past keeps the old time for today', async () => {
    const { skipTo, edit, missed } = await startWithFeed(DAILY);
    await skipTo(at(1, '05:00'));
    for (const hour of [4, 3]) await edit({ cron: `0 ${hour} * * *` });
    await skipTo(at(2, '05:00'));
    expect(await missed()).toEqual(['01 06:00', '02 03:00']);
  });

  test('from the evening to the morning keeps the evening time for today', async () => {
    const { skipTo, edit, missed } = await startWithFeed({ ...DAILY, cron: '0 20 * * *' });
    await skipTo(at(2, '10:00'));
    await edit({ cron: '0 6 * * *' });
    await skipTo(at(3, '07:00'));
    expect(await missed()).toEqual(['01 20:00', '02 20:00', '03 06:00']);
  });

  test.for([
    [{ ...DAILY }, {}, 'S_0601.csv', ['03 00:30']],
    [DATED, { pattern: 'S_{yesterday:MMDD}.csv' }, 'S_0601.csv', ['03 00:30']],
  ])(
    'that moves the due time across midnight (%j) raises no alarm for a file that has arrived',
    async ([feed, changes, name, expected]) => {
      const { skipTo, edit, arrive, missed } = await startWithFeed({ ...feed, cron: '30 23 * * *' });
      await arrive(at(1, '23:00'), `in/${name}`);
      await skipTo(at(1, '23:45'));
      await edit({ cron: '30 0 * * *', ...changes });
      await skipTo(at(3, '01:00'));
      expect(await missed()).toEqual(expected);
    },
  );

  test("after a cancelled pause keeps an interval's deadline, and the pause repeats no alarm", async () => {
    const { ann, id, skipTo, edit, missed } = await startWithFeed({ every: '4h', timezone: 'UTC' });
    for (const time of ['04:00', '05:00']) {
      await skipTo(at(1, time));
      await ann.call('pauseFeed', { id, body: { until: at(2, '00:00') } });
      await ann.call('resumeFeed', { id });
      await edit({ holidays: [`20${time.slice(0, 2)}-12-25`] });
    }
    await skipTo(at(3, '00:00'));
    expect(await missed()).toEqual(['01 04:30']);
  });

  test.for(['pattern', 'connection'])(
    'that fixes the %s forwards the missed file, but no older files',
    async (what) => {
      const feed = {
        ...DAILY,
        connection: 'bank',
        pattern: what === 'pattern' ? '*.CSV' : '*.csv',
        forwardTo: { destination: null, folder: 'copy' },
      };
      const {
        ann,
        given: bank,
        skipTo,
        settle,
        rest,
        edit,
      } = await startWithFeed(feed, ({ partner }) => partner('bank'));
      const right = what === 'pattern' ? bank : await PARTNERS.folder();
      for (const [name, time] of [
        ['old.csv', '2027-05-01'],
        ['new.csv', at(1, '05:50')],
      ]) {
        await right.put(`in/${name}`, name, Date.parse(time));
      }
      await skipTo(at(1, '07:00'));
      await (what === 'pattern'
        ? edit({ pattern: '*.csv' })
        : ann.call('changeConnection', { id: bank.id, body: { name: 'bank', ...right.settings() } }));
      await settle();
      await rest();
      expect(ann.files()).toEqual(['copy/new.csv', 'in/README']);
    },
  );

  test('that is undone, or that adds a due time, produces only the configured deadlines', async () => {
    const { skipTo, edit, missed } = await startWithFeed(DAILY);
    await skipTo(at(1, '05:00'));
    for (const cron of ['0 4 * * *', '0 9 * * *', '0 6 * * *']) await edit({ cron });
    await skipTo(at(1, '07:00'));
    await edit({ cron: '0 6,8 * * *' });
    await skipTo(at(1, '23:00'));
    expect(await missed()).toEqual(['01 06:00', '01 08:00']);
  });

  test('of an interval counts from the last arrival, and raises no second alarm', async () => {
    const { skipTo, edit, arrive, missed } = await startWithFeed({ every: '4h', timezone: 'UTC' });
    await arrive(at(1, '01:00'), 'in/a.csv');
    await skipTo(at(1, '04:30'));
    await edit({ holidays: ['2040-05-01'], every: '5h' });
    await skipTo(at(1, '06:01'));
    await edit({ every: '1h' });
    await skipTo(at(1, '12:00'));
    expect(await missed()).toEqual(['01 06:00']);
  });

  test('that corrects the pattern or the folder finds the file that was already there', async () => {
    const { skipTo, edit, arrive, settle, types, grid } = await startWithFeed({
      ...DATED,
      pattern: 'S_{date-5:MMDD}.csv',
    });
    await arrive(at(1, '05:00'), 'in/S_0520.csv');
    await skipTo(at(1, '07:00'));
    await edit({ pattern: 'S_{date-12:MMDD}.csv' });
    await settle();
    await arrive(at(2, '05:00'), 'other/S_0521.csv');
    await skipTo(at(2, '07:00'));
    await edit({ folder: 'other' });
    await settle();
    expect([await types(), await grid(2)]).toEqual([
      ['missing', 'recovered', 'missing', 'recovered'],
      'on_time on_time',
    ]);
  });
});

describe('a late file', () => {
  test('that arrives in the evening ends its alarm, and the next day still alarms', async () => {
    const { skipTo, arrive, types, grid } = await startWithFeed(DAILY);
    await arrive(at(1, '19:00'), 'in/a.csv');
    await skipTo(at(2, '06:01'));
    expect([await types(), await grid(2)]).toEqual([['missing', 'recovered', 'missing'], 'late missing']);
  });

  test('that is 45 seconds late does not count for the next hour', async () => {
    const { skipTo, arrive, missed } = await startWithFeed({ ...DAILY, cron: '0 * * * *' });
    await arrive(Date.parse(at(1, '01:00')) + 45_000, 'in/a.csv');
    await skipTo(at(1, '02:01'));
    expect(await missed()).toEqual(['01 01:00', '01 02:00']);
  });

  test('that never arrives makes no later day late, and the next file ends the alarm only at its due time', async () => {
    const { skipTo, arrive, types, grid, alerts } = await startWithFeed(DAILY);
    await arrive(at(1, '01:00'), 'in/1.csv');
    await arrive(at(1, '22:00'), 'in/2.csv');
    await arrive(at(2, '22:00'), 'in/3.csv');
    await arrive(at(4, '22:00'), 'in/5.csv');
    expect(await types()).toEqual(['missing']);
    await arrive(at(5, '22:00'), 'in/6.csv');
    await skipTo(at(6, '07:00'));
    expect([await types(), await grid(6)]).toEqual([
      ['missing', 'recovered'],
      'on_time on_time on_time missing on_time on_time',
    ]);
    expect((await alerts('feed.recovered'))[0].body).toContain(
      'The file that was due 2027-06-04 06:00 UTC has not arrived.',
    );
  });
});

describe('the status ok', () => {
  test.for([DAILY, { every: '4h' }])(
    'cannot be reached by pausing and resuming a missing feed (%j)',
    async (timing) => {
      const { ann, id, skipTo, arrive, state, types } = await startWithFeed(timing);
      await arrive(at(1, '04:00'), 'in/a.csv');
      await skipTo(at(2, '07:00'));
      await ann.call('pauseFeed', { id, body: { until: at(9, '00:00') } });
      expect((await ann.call('resumeFeed', { id })).status).toBe('missing');
      await arrive(at(2, '08:00'), 'in/b.csv');
      expect([await state(), await types()]).toEqual(['ok', ['missing', 'recovered']]);
    },
  );

  test.for(sample([DAILY, DATED, { every: '4h' }]))('is not set by a file that is 40 days old (%j)', async (timing) => {
    const { settle, read } = await startWithFeed(timing, ({ put, clock }) =>
      put('in/S_0422.csv', 'x', clock.now() - 960 * HOUR),
    );
    await settle();
    expect(await read()).toMatchObject({ status: 'waiting', lastArrivalAt: expect.stringContaining('2027-04-22') });
  });

  test.for([DAILY, { every: '4h' }])('does not survive a pause during which nothing arrived (%j)', async (timing) => {
    const { ann, id, skipTo, arrive, state } = await startWithFeed(timing);
    await arrive(at(1, '04:00'), 'in/a.csv');
    await ann.call('pauseFeed', { id, body: { until: at(9, '00:00') } });
    await skipTo(at(9, '00:01'));
    expect(await state()).toBe('waiting');
  });
});

test.for([{ ...DAILY }, { every: '330m', timezone: 'UTC' }])(
  'cancelling a pause drops no deadline (%j)',
  async (timing) => {
    const { ann, id, skipTo, missed } = await startWithFeed({ ...timing, grace: '1h' });
    for (const time of ['05:00', '06:30']) {
      await skipTo(at(1, time));
      await ann.call('pauseFeed', { id, body: { until: at(9, '00:00') } });
      await ann.call('resumeFeed', { id });
    }
    await skipTo(at(1, '23:00'));
    expect(await missed()).toEqual(['01 06:00']);
  },
);

describe('alarm recipients', () => {
  const ESCALATING = { ...DAILY, escalateAfter: '2h', escalateTo: ['boss'] };
  const withChannels = async ({ channel }) => ({
    oncall: await channel('oncall', { events: ['feed.missing'] }),
    boss: await channel('boss'),
    other: await channel('other', { events: [] }),
  });

  test('a channel that received an alarm receives its follow-ups, and the escalation channel receives nothing early', async () => {
    const { given, skipTo, rest, arrive, edit } = await startWithFeed(ESCALATING, withChannels);
    await skipTo(at(1, '06:01'));
    await edit({ channels: ['other'] });
    await skipTo(at(1, '08:02'));
    await arrive(at(1, '09:00'), 'in/a.csv');
    await edit({ channels: [] });
    await arrive(at(2, '06:30'), 'in/b.csv');
    await rest();
    expect(Object.values(given).map(({ types }) => types().join(' ').replaceAll('feed.', ''))).toEqual([
      'missing escalated recovered missing recovered',
      'escalated recovered',
      'escalated recovered',
    ]);
  });

  test('a recovery is not sent before its undelivered alarm, even if the feed is renamed', async () => {
    const { server, ann, clock, skipTo, edit, arrive } = await startWithFeed(DAILY);
    const hook = await startSite((visit) => visit.reply(hook.works ? 200 : 404));
    await ann.call('addChannel', { body: { name: 'phone', type: 'ntfy', url: hook.url } });
    const logged = (name) => server.events.flatMap(({ event, type }) => (event === name ? type : []));
    await skipTo(at(1, '06:01'));
    await until('the usual retries', () => clock.skip(1000) ?? logged('alert.failed').length === 4);
    hook.works = true;
    await edit({ name: 'takings' });
    await arrive(at(1, '06:30'), 'in/a.csv');
    await until('both', () => clock.skip(HOUR / 4) ?? logged('alert.sent').length === 2);
    expect(logged('alert.sent')).toEqual(['feed.missing', 'feed.recovered']);
  });

  test('removing a missing feed closes its alarm', async () => {
    const { ann, id, given, skipTo, rest } = await startWithFeed(ESCALATING, withChannels);
    await skipTo(at(1, '06:01'));
    await ann.call('removeFeed', { id });
    await rest();
    expect([given.oncall.types(), given.boss.types()]).toEqual([['feed.missing', 'feed.closed'], []]);
  });
});

describe('a date in the folder', () => {
  test('is expanded for each due time, including a missed one, and for the forward', async () => {
    const feed = { ...DAILY, folder: 'in/{date}', forwardTo: { destination: 'erp', folder: '{date:MM/DD}' } };
    const { given, skipTo, arrive, rest, read, alerts, grid } = await startWithFeed(feed, ({ partner }) =>
      partner('erp'),
    );
    await arrive(at(1, '05:00'), 'in/2027-06-01/a.csv');
    await arrive(at(2, '05:00'), 'in/2027-06-01/second.csv');
    await arrive(at(3, '05:00'), 'in/2027-06-03/a.csv');
    await arrive(at(4, '05:00'), 'in/2027-06-02/a.csv');
    await skipTo(at(4, '06:01'));
    await rest();
    expect([await grid(4), (await read()).problem]).toEqual(['on_time late on_time missing', null]);
    expect((await alerts('feed.missing'))[0].body).toContain('in My files/in/2027-06-02');
    expect(given.files()).toEqual(['06/01/a.csv', '06/01/second.csv', '06/02/a.csv', '06/03/a.csv']);
  });

  test('follows the current day for a feed with an interval', async () => {
    const { skipTo, arrive, missed } = await startWithFeed({ every: '20h', timezone: 'UTC', folder: '{date:MMDD}' });
    await arrive(at(1, '18:00'), '0601/a.csv');
    await arrive(at(2, '12:00'), '0602/a.csv');
    await skipTo(at(3, '12:00'));
    expect(await missed()).toEqual(['03 08:00']);
  });
});

describe('after the clock was a month ahead', () => {
  test.for(sample([DAILY, DATED, { every: '25h', timezone: 'UTC' }]))(
    'deadlines are evaluated again (%j)',
    async (timing) => {
      const { server, clock, skipTo, arrive, state, types, missed, rest, channel } = await startWithFeed(timing);
      const oncall = await channel('oncall');
      await arrive(at(1, '05:00'), 'in/S_0601.csv');
      await skipTo('2027-07-01T12:00:00Z');
      await server.stop();
      clock.skipTo(at(1, '12:00'));
      await server.start();
      await rest();
      expect([await state(), (await types()).at(-1)]).toEqual(['ok', 'closed']);
      const before = (await missed()).length;
      await skipTo(at(2, '06:01'));
      await rest();
      expect([(await missed()).slice(before), oncall.types().slice(-2)]).toEqual([
        ['02 06:00'],
        ['feed.closed', 'feed.missing'],
      ]);
    },
  );

  test.for([DAILY, { every: '29.5h', timezone: 'UTC' }])(
    'moving the clock back in the middle of a round still closes the false alarm (%j)',
    async (timing) => {
      const { clock, skipTo, types, missed, rest } = await startWithFeed(timing);
      await skipTo('2027-07-01T12:00:00Z');
      await clock.rounds('checker');
      await clock.skipWhenReadBy('FeedChecker.round', at(1, '05:00'));
      await rest();
      expect((await types()).at(-1)).toBe('closed');
      const before = (await missed()).length;
      await skipTo(at(2, '06:01'));
      expect((await missed()).slice(before)).toEqual(timing.every ? ['02 06:00'] : ['01 06:00', '02 06:00']);
    },
  );

  test('a file that arrived meanwhile does not count for a later deadline than its own', async () => {
    const { clock, skipTo, put, rest, grid } = await startWithFeed({ ...DAILY, settle: '0s' });
    await skipTo('2027-07-01T05:00:00Z');
    put('in/a.csv');
    await skipTo('2027-07-01T05:01:00Z');
    await skipTo('2027-07-01T23:00:00Z');
    clock.skipTo(at(1, '23:00'));
    await rest();
    await skipTo(at(2, '07:00'));
    expect(await grid(2)).toBe('on_time missing');
  });

  test('a file that arrived meanwhile counts for its real day', async () => {
    const { clock, skipTo, arrive, rest, state, grid } = await startWithFeed(DAILY);
    await arrive('2027-07-01T12:00:00Z', 'in/a.csv');
    clock.skipTo(at(1, '05:00'));
    await rest();
    await skipTo(at(1, '07:00'));
    expect([await state(), await grid(1)]).toEqual(['ok', 'on_time']);
  });
});

test('an internal error in one feed is shown as its problem, and neither that feed nor the others stop alarming', async () => {
  const { server, ann, id, skipTo, read, alerts } = await startWithFeed(DAILY);
  const add = async (name) =>
    (await ann.call('addFeed', { body: { ...DAILY, name, folder: 'in', pattern: '*.csv', owner: 'me' } })).id;
  const [broken] = [await add('broken'), await add('sound')];
  const { name: _name, ...settings } = await read();
  const store = (feedId, changes) =>
    server.withDatabase((database) =>
      database.write((sql) =>
        sql
          .updateTable('feeds')
          .set({ settings: JSON.stringify({ ...settings, ...changes }) })
          .where('id', '=', feedId)
          .execute(),
      ),
    );
  // This pattern is too long for the matcher, which throws.
  await store(id, { pattern: `[${'a'.repeat(70_000)}]` });
  await store(broken, { cron: 'never' });
  await skipTo(at(1, '06:01'));
  await skipTo(at(1, '06:05'));
  expect((await alerts('feed.missing')).map(({ title }) => title.split(' ')[2]).sort()).toEqual(['sales', 'sound']);
  expect((await ann.call('listFeeds')).items.map(({ problem }) => problem?.slice(0, 20))).toEqual([
    'Towline had an inter',
    'Towline had an inter',
    undefined,
  ]);
  expect((await fetch(`${server.url}healthz`)).status).toBe(200);
});
