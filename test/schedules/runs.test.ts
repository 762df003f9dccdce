// Runs must always use the schedule's current settings.
import { describe, expect, test } from 'vitest';
import { at, DAILY, HOUR, MINUTE, startAt } from '../scenarios/setup.ts';
import { PARTNERS } from '../support/partners.ts';
import { startRelay } from '../support/relay.ts';
import { startReverseProxy } from '../support/reverse-proxy.ts';
import { until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';

/** Adds a schedule at 06:00 that delivers to the partner `old`. Its file is missing until `site.isThere` is set. */
async function startWithSchedule(changes = () => ({})) {
  const world = await startAt(at(1, '05:00'), { TOWLINE_DELIVERY_RETRY_DELAYS: '1h*100' });
  const { ann, clock, rest } = world;
  const site = await startSite((visit) => (site.isThere ? visit.file(Buffer.from(visit.path)) : visit.reply(404)));
  const [old, next] = [await world.partner('old'), await world.partner('new')];
  let body = {
    ...DAILY,
    name: 'eod',
    url: `${site.url}/{date}.csv`,
    destination: 'old',
    ...(await changes({ ...world, site })),
  };
  const { id } = await ann.call('addSchedule', { body });
  const edit = (more) => {
    body = { ...body, ...more };
    return ann.call('changeSchedule', { id, body });
  };
  const pass = (time) => clock.skipTo(time) ?? rest();
  const states = async () => (await ann.call('listRuns', { id })).items.map(({ state }) => state).reverse();
  const backfill = async (from, to, dryRun = false) =>
    (await ann.call('backfill', { id, body: { from, to, dryRun } })).items;
  const files = () => ({ old: old.files(), new: next.files(), own: ann.files() });
  return { ...world, site, old, next, id, edit, pass, states, backfill, files };
}

const NONE = { old: [], new: [], own: [] };

/** Adds a WebDAV partner named `bank`, behind a relay that the test can take down. */
async function addBank({ ann }, login = {}) {
  const bank = await PARTNERS.webdav();
  const line = await startRelay(bank.port);
  const settings = { name: 'bank', maxAtOnce: 2, ...bank.settings(line.port) };
  const { id } = await ann.call('addConnection', { body: { ...settings, ...(login === 'wrong' && bank.wrongLogin) } });
  return { ...bank, line, mend: () => ann.call('changeConnection', { id, body: settings }) };
}

describe("after a day found nothing and the schedule's destination was changed", () => {
  test.for(['backfill', 'retry', 'retry of all'])(
    'a %s delivers to the destination that the dry run shows',
    async (way) => {
      const { ann, site, edit, pass, rest, states, backfill, files } = await startWithSchedule(() => ({
        waitFor: '0s',
      }));
      await pass(at(1, '07:00'));
      expect(await states()).toEqual(['nothing']);
      await edit({ destination: 'new', folder: 'in', fileName: 'eod.csv' });
      site.isThere = true;
      const plan = await backfill('2027-06-01', '2027-06-01', true);
      expect(plan).toMatchObject([{ target: 'new/in/eod.csv', skipped: null }]);
      if (way === 'backfill') expect(await backfill('2027-06-01', '2027-06-01')).toEqual(plan);
      else if (way === 'retry')
        await ann.call('retry', { id: (await ann.call('list', { query: {} })).items[0].id, body: {} });
      else await ann.call('retryFailed');
      await rest();
      expect([files(), await states(), await ann.count()]).toEqual([{ ...NONE, new: ['in/eod.csv'] }, ['done'], 1]);
    },
  );
});

describe('a run that could not publish its file', () => {
  test.for([null, 'new'])(
    'in the home delivers its staged copy to the new destination %s without fetching again',
    async (destination) => {
      const { site, put, edit, pass, rest, states, backfill, files } = await startWithSchedule(() => ({
        destination: null,
        folder: 'wrong',
      }));
      put('wrong');
      site.isThere = true;
      await pass(at(1, '06:01'));
      expect(await states()).toEqual(['failed']);
      site.isThere = false;
      await edit({ destination, folder: 'right' });
      await backfill('2027-06-01', '2027-06-01');
      await rest();
      const right = 'right/2027-06-01.csv';
      expect(files()).toEqual(
        destination ? { ...NONE, new: [right], own: ['wrong'] } : { ...NONE, own: [right, 'wrong'] },
      );
    },
  );

  test('on a connection delivers to the corrected folder', async () => {
    const bank = await PARTNERS.webdav();
    const front = await startReverseProxy(bank.port, (visit, _body, forward) =>
      visit.request.method === 'MOVE' && visit.path.includes('wrong') ? visit.reply(503) : forward(),
    );
    const { site, edit, pass, rest, states } = await startWithSchedule(async ({ ann }) => {
      await ann.call('addConnection', { body: { name: 'bank', ...bank.settings(front.port) } });
      return { destination: 'bank', folder: 'wrong' };
    });
    site.isThere = true;
    await pass(at(1, '06:01'));
    await edit({ folder: 'right' });
    await rest();
    expect([bank.files(), await states(), site.visits.length]).toEqual([['right/2027-06-01.csv'], ['done'], 1]);
  });
});

test('a retry cannot override a changed schedule, or deliver for a removed schedule', async () => {
  const { ann, id, site, edit, pass, rest, files } = await startWithSchedule(() => ({ waitFor: '0s' }));
  await pass(at(1, '07:00'));
  await edit({ destination: 'new' });
  const [transfer] = (await ann.call('list', { query: {} })).items;
  const retry = (body) => ann.call('retry', { id: transfer.id, body });
  await expect(retry({ url: `${site.url}/other.csv` })).rejects.toThrow(
    'The schedule that created this transfer has been changed',
  );
  await ann.call('removeSchedule', { id });
  site.isThere = true;
  await retry({});
  await rest();
  await expect(retry({})).rejects.toThrow('The schedule that created this transfer has been removed');
  expect(files()).toEqual(NONE);
});

describe("when a schedule's time is changed", () => {
  test('a fetched day is not fetched again by a run or by a backfill', async () => {
    const { site, edit, pass, backfill } = await startWithSchedule();
    site.isThere = true;
    await pass(at(2, '07:00'));
    await edit({ cron: '0 9 * * *' });
    await pass(at(3, '10:00'));
    expect((await backfill('2027-06-01', '2027-06-03')).map(({ skipped }) => skipped)).toEqual(
      Array(3).fill('The run has already succeeded.'),
    );
    expect(site.visits.map(({ path }) => path.slice(9, 11)).sort()).toEqual(['01', '02', '03']);
  });

  test('a day is fetched again if the change gives it a different link', async () => {
    const { site, edit, pass } = await startWithSchedule(() => ({ cron: '0 15 * * *' }));
    site.isThere = true;
    await pass(at(1, '15:01'));
    await edit({ timezone: 'Australia/Sydney' });
    await pass(at(2, '05:01'));
    await edit({ cron: '0 16 * * *', url: `${site.url}/right-{date}.csv` });
    await pass(at(2, '06:01'));
    expect(site.visits.map(({ path }) => path)).toEqual([
      '/2027-06-01.csv',
      '/2027-06-02.csv',
      '/right-2027-06-02.csv',
    ]);
  });

  test('a day that found nothing is tried at the new time, and no day is skipped', async () => {
    const { site, edit, pass, files } = await startWithSchedule(() => ({ waitFor: '0s' }));
    await pass(at(1, '07:00'));
    await edit({ cron: '0 9 * * *' });
    site.isThere = true;
    await pass(at(2, '08:00'));
    await edit({ cron: '0 4 * * *' });
    await pass(at(3, '05:00'));
    expect(files().old).toEqual(['2027-06-01.csv', '2027-06-02.csv', '2027-06-03.csv']);
  });
});

describe('a clock that moves back into a period that was already processed', () => {
  async function behind() {
    const world = await startWithSchedule();
    const { ann, site, clock, pass, put, channel } = world;
    const oncall = await channel('oncall');
    await ann.call('addFeed', {
      body: { ...DAILY, name: 'sales', folder: 'in', pattern: '*', settle: '0s', owner: 'me' },
    });
    site.isThere = true;
    put('in/a.csv');
    await pass(at(1, '05:30'));
    await pass(at(1, '07:00'));
    await world.old.take('2027-06-01.csv');
    clock.skipTo('2027-05-20T05:00:00Z');
    await expect.poll(oncall.types).toEqual(['clock.behind']);
    return { ...world, oncall, health: async () => (await fetch(`${world.server.url}healthz`)).status };
  }

  test('is reported, and nothing is run twice or evaluated again', async () => {
    const { ann, clock, edit, pass, oncall, health, files, grid } = await behind();
    clock.skip(48 * HOUR);
    await expect(edit({ cron: '0 7 * * *' })).rejects.toThrow('clock has moved backwards');
    await expect.poll(health).toBe(503);
    expect((await ann.call('status', { query: {} })).clockBehindUntil).toContain('2027-06-01T07:');
    await pass(at(2, '06:01'));
    expect([files().old, await grid(2), oncall.types()]).toEqual([
      ['2027-06-02.csv'],
      'on_time missing',
      ['clock.behind', 'feed.missing'],
    ]);
    await expect.poll(health).toBe(200);
  });

  test('can be accepted by an admin, and schedules then continue from the new time', async () => {
    const { server, ann, rest, pass, health, files } = await behind();
    await expect((await server.addUser('bob')).call('acceptClock')).rejects.toMatchObject({ code: 'forbidden' });
    for (const _twice of [1, 2]) await ann.call('acceptClock');
    await rest();
    await pass('2027-05-20T06:01:00Z');
    expect([files().old, await health()]).toEqual([['2027-05-20.csv'], 200]);
  });
});

describe('a waiting run', () => {
  test.for(['removed', 'disabled'])('ends when its schedule is %s', async (what) => {
    const { ann, id, site, edit, pass, states, files, alerts } = await startWithSchedule();
    await pass(at(1, '06:01'));
    await (what === 'removed' ? ann.call('removeSchedule', { id }) : edit({ enabled: false }));
    site.isThere = true;
    await pass(at(1, '07:00'));
    expect([files(), site.visits.length, await ann.count('cancelled'), await alerts()]).toEqual([NONE, 1, 1, []]);
    if (what === 'disabled') expect(await states()).toEqual(['cancelled']);
  });

  test("that was cancelled and is retried by its user delivers to the schedule's current destination", async () => {
    const { ann, site, edit, pass, rest, states, files } = await startWithSchedule();
    await pass(at(1, '06:01'));
    await edit({ enabled: false, folder: 'in' });
    await rest();
    await edit({ destination: 'new' });
    site.isThere = true;
    await ann.call('retry', { id: (await ann.call('list', { query: {} })).items[0].id, body: {} });
    await rest();
    expect([files(), await states()]).toEqual([{ ...NONE, new: ['in/2027-06-01.csv'] }, ['done']]);
  });

  test('requests a corrected link immediately, and is not affected by a rename', async () => {
    const { site, edit, pass, rest, states, files } = await startWithSchedule();
    await pass(at(1, '06:01'));
    site.isThere = true;
    await edit({ name: 'end of day' });
    await rest();
    await edit({ url: `${site.url}/right/{date:MMDD}.csv` });
    await rest();
    expect(site.visits.map(({ path }) => path)).toEqual(['/2027-06-01.csv', '/right/0601.csv']);
    expect([files(), await states()]).toEqual([{ ...NONE, old: ['0601.csv'] }, ['done']]);
  });

  test('uses the current waitFor', async () => {
    const { site, edit, pass, states } = await startWithSchedule();
    await pass(at(1, '06:01'));
    await edit({ waitFor: '10h' });
    await pass(at(1, '12:00'));
    site.isThere = true;
    await pass(at(1, '13:00'));
    expect(await states()).toEqual(['done']);
  });

  test('that is downloading is restarted and delivers to the new destination', async () => {
    const slow = await startSite((visit) => slow.visits.length > 1 && visit.file(Buffer.from('whole')));
    const { clock, edit, rest, files } = await startWithSchedule(() => ({ url: `${slow.url}/a.csv` }));
    clock.skipTo(at(1, '06:01'));
    await until('the request', () => slow.visits.length === 1);
    await edit({ destination: 'new' });
    await slow.visits[0].closed;
    await rest();
    expect(files()).toEqual({ ...NONE, new: ['a.csv'] });
  });

  test.for(['new', null])(
    'delivers its fetched copy to %s even if the site no longer has the file',
    async (destination) => {
      let bank = null;
      const { ann, site, edit, pass, rest, states, files } = await startWithSchedule(async (world) => {
        bank = await addBank(world);
        return { destination: 'bank' };
      });
      [bank.line.isDown, site.isThere] = [true, true];
      await pass(at(1, '06:01'));
      [bank.line.isDown, site.isThere] = [false, false];
      await edit({ destination, folder: 'in' });
      await rest();
      expect([files(), bank.files(), await states(), site.visits.length]).toEqual([
        { ...NONE, [destination ?? 'own']: ['in/2027-06-01.csv'] },
        [],
        ['done'],
        1,
      ]);
      expect((await ann.call('list', { query: {} })).items).toMatchObject([{ destination, folder: 'in' }]);
    },
  );

  test('on a connection drops the files that the new pattern excludes, and fetches those that it matches', async () => {
    let bank = null;
    const { old, edit, pass, rest, states } = await startWithSchedule(async (world) => {
      bank = await addBank(world);
      return { url: undefined, from: 'old', pattern: '[ab].csv', settle: '0s', destination: 'bank' };
    });
    for (const name of ['a.csv', 'b.csv', 'c.csv']) await old.put(name, name);
    bank.line.isDown = true;
    await pass(at(1, '06:01'));
    await edit({ pattern: '[bc].csv' });
    bank.line.isDown = false;
    await rest();
    expect([bank.files(), await states()]).toEqual([['b.csv', 'c.csv'], ['done']]);
  });
});

describe('a delivery that failed on a refused login', () => {
  async function refused() {
    let bank = null;
    const world = await startWithSchedule(async (made) => {
      bank = await addBank(made, 'wrong');
      made.site.isThere = true;
      return { destination: 'bank' };
    });
    await world.pass(at(1, '06:01'));
    expect(await world.states()).toEqual(['failed']);
    return { ...world, bank };
  }

  test('completes its run when it later succeeds', async () => {
    const { bank, rest, states } = await refused();
    await bank.mend();
    await rest();
    expect([bank.files(), await states()]).toEqual([['2027-06-01.csv'], ['done']]);
  });

  test.for(['removed', 'disabled', 'changed'])(
    'is not sent to the old destination once its schedule is %s',
    async (what) => {
      const { ann, id, bank, edit, rest, files } = await refused();
      await (what === 'removed'
        ? ann.call('removeSchedule', { id })
        : edit(what === 'changed' ? { destination: 'new' } : { enabled: false }));
      await bank.mend();
      await rest();
      expect([bank.files(), files().new]).toEqual([[], what === 'changed' ? ['2027-06-01.csv'] : []]);
    },
  );
});

test('date placeholders that cannot be expanded are refused', async () => {
  const { site, edit } = await startWithSchedule();
  for (const [changes, reason] of [
    [{ url: `${site.url}/${'{date}'.repeat(1500)}` }, 'at most 20 dates'],
    [{ url: `${site.url}/{date:}` }, 'has an unknown date format'],
    [{ url: `${site.url}/{date:YYYY` }, 'is incomplete'],
  ])
    await expect(edit(changes)).rejects.toThrow(reason);
});

describe('a backfill', () => {
  test('counts only the runs that would fetch, and fetches once if it is started twice', async () => {
    const { site, edit, rest, backfill, files } = await startWithSchedule(() => ({
      cron: '* * * * *',
      enabled: false,
    }));
    site.isThere = true;
    const both = await Promise.all([1, 2].map(() => backfill('2027-05-01', '2027-05-03')));
    expect(both.flat().filter(({ skipped }) => !skipped)).toHaveLength(3);
    await rest();
    expect([files().old, site.visits.length]).toEqual([['2027-05-01.csv', '2027-05-02.csv', '2027-05-03.csv'], 3]);
    await edit({ url: `${site.url}/{date:YYYYMMDDHH}.csv` });
    expect(await backfill('2027-04-01', '2027-04-02', true)).toHaveLength(48);
    await expect(backfill('2027-01-01', '2027-04-02', true)).rejects.toThrow('at most 1,000 runs');
    await expect(backfill('0027-01-01', '9999-12-31', true)).rejects.toThrow('Check the year');
  });
});

describe('after the clock was a month ahead', () => {
  test.for(['{date}.csv', 'latest.csv'])('the schedule for %s runs at its next real due time', async (name) => {
    const { site, old, pass, states } = await startWithSchedule((made) => ({
      url: `${made.site.url}/${name}`,
      waitFor: '0s',
    }));
    site.isThere = name === 'latest.csv';
    await pass('2027-07-01T07:00:00Z');
    await pass(at(1, '05:30'));
    expect(await states()).toEqual([]);
    site.isThere = true;
    for (const path of old.files()) await old.take(path);
    await pass(name === 'latest.csv' ? '2027-07-01T07:00:00Z' : at(1, '06:01'));
    expect([old.files().length, (await states()).at(-1)]).toEqual([1, 'done']);
  });

  test('a link with a date that was delivered meanwhile is not delivered again', async () => {
    const { site, old, pass, states } = await startWithSchedule();
    site.isThere = true;
    await pass(at(1, '07:00'));
    await old.take('2027-06-01.csv');
    for (const time of ['05:30', '06:01']) await pass(at(1, time));
    expect([old.files(), await states()]).toEqual([[], ['done']]);
  });

  test('a run that gave up too early resumes waiting', async () => {
    const { site, pass, states, files } = await startWithSchedule();
    for (const time of [at(1, '06:01'), '2027-07-01T09:00:00Z', at(1, '06:30')]) await pass(time);
    site.isThere = true;
    await pass(at(1, '07:00'));
    expect([await states(), files().old]).toEqual([['done'], ['2027-06-01.csv']]);
  });

  test('a retry and an alert that were delayed meanwhile do not wait for a month', async () => {
    const { ann, clock, rest, channel } = await startAt(at(1, '05:00'), { TOWLINE_RETRY_DELAYS: '1h' });
    const oncall = await channel('oncall');
    const site = await startSite((visit) =>
      site.isUp ? visit.file(Buffer.from('1')) : visit.reply(visit.path === '/gone' ? 404 : 503),
    );
    clock.skip(720 * HOUR);
    oncall.isDown = true;
    const { id } = await ann.queue(`${site.url}/a.csv`);
    await ann.download(`${site.url}/gone`);
    await rest();
    clock.skip(2 * MINUTE);
    [oncall.isDown, site.isUp] = [false, true];
    clock.skipTo(at(1, '05:10'));
    expect((await ann.ended(id)).status).toBe('done');
    await expect.poll(oncall.types).toEqual(['transfer.failed']);
  });
});

describe('a file that waits to be forwarded', () => {
  test.for(['changed', 'removed'])('is not sent to the old destination once its feed is %s', async (what) => {
    const world = await startWithSchedule(() => ({ enabled: false }));
    const { ann, put, settle, rest, files } = world;
    const bank = await addBank(world);
    const body = {
      ...DAILY,
      name: 'sales',
      folder: 'in',
      pattern: '*',
      owner: 'me',
      forwardTo: { destination: 'bank' },
    };
    const { id } = await ann.call('addFeed', { body });
    bank.line.isDown = true;
    await settle();
    put('in/a.csv');
    await settle();
    await rest();
    await (what === 'removed'
      ? ann.call('removeFeed', { id })
      : ann.call('changeFeed', { id, body: { ...body, forwardTo: { destination: 'new' } } }));
    bank.line.isDown = false;
    await world.pass(at(1, '09:00'));
    expect([bank.files(), files().new]).toEqual([[], what === 'changed' ? ['a.csv'] : []]);
  });
});
