// Tests renaming, changing and removing connections, channels and users that other items refer to.
import { inBatches } from '@towline/shared';
import { describe, expect, test } from 'vitest';
import { startHook } from '../support/inbox.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { PARTNERS } from '../support/partners.ts';
import { transferRow } from '../support/rows.ts';
import { startSite } from '../support/site.ts';
import { at, DAILY, HOUR, startAt, startWithFeed } from './setup.ts';

const conflict = (words) => ({ code: 'wrong_state', message: expect.stringContaining(words) });

describe('a connection', () => {
  test('can be renamed without breaking its feeds, schedules and transfers, and cannot be removed while they use it', async () => {
    const feed = {
      ...DAILY,
      connection: 'bank',
      watch: 'transfers',
      forwardTo: { destination: 'bank', folder: 'copy' },
    };
    const {
      ann,
      given: bank,
      partner,
      clock,
      rest,
      read,
      grid,
    } = await startWithFeed(feed, (world) => world.partner('bank'));
    const site = await startSite((visit) => visit.file(Buffer.from('1')));
    const body = {
      ...DAILY,
      name: 'fetch',
      cron: '0 5 * * *',
      url: `${site.url}/a.csv`,
      destination: 'bank',
      folder: 'in',
    };
    const { id } = await ann.call('addSchedule', { body });
    await bank.put('b.txt', '2');
    const later = await ann.call('send', {
      body: { from: 'bank', path: 'b.txt', destination: 'bank', folder: 'sent', startAt: at(1, '05:00') },
    });

    await bank.rename('Bank & Co');
    const usurper = await partner('bank');
    await expect(bank.rename('bank')).rejects.toMatchObject({ code: 'name_taken' });
    expect([await read(), await ann.call('getSchedule', { id }), await ann.get(later.id)]).toMatchObject([
      { connection: 'Bank & Co', forwardTo: { destination: 'Bank & Co' } },
      { destination: 'Bank & Co' },
      { destination: 'Bank & Co', url: 'connection://Bank%20%26%20Co/b.txt' },
    ]);
    await expect(ann.call('removeConnection', { id: bank.id })).rejects.toMatchObject(
      conflict('used by the expected file "sales"; the schedule "fetch"; the unfinished transfer "b.txt"'),
    );
    for (const time of ['05:01', '05:10', '06:01']) await (clock.skipTo(at(1, time)) ?? rest());
    expect([bank.files(), usurper.files(), await grid(1)]).toEqual([
      ['b.txt', 'copy/a.csv', 'in/a.csv', 'sent/b.txt'],
      [],
      'on_time',
    ]);
  });

  test('keeps its business keys across a rename, and passes them to the next connection with its name only after removal', async () => {
    const { ann, partner } = await startAt(at(1, '00:00'));
    const site = await startSite((visit) => visit.file(Buffer.from('invoice')));
    const deliver = async (destination, businessKey = '4711') =>
      (await ann.download(`${site.url}/${site.visits.length}.xml`, { destination, businessKey })).delivery;
    const first = await partner('bank');
    await deliver('bank');
    await first.rename('old bank');
    const other = await partner('bank');
    expect([await deliver('old bank'), await deliver('bank'), await deliver('bank', '4712')]).toEqual([
      'sent_before',
      'sent',
      'sent',
    ]);

    await ann.call('removeConnection', { id: other.id });
    await first.rename('bank');
    await first.rename('third name');
    await ann.call('removeConnection', { id: first.id });
    await partner('third name');
    expect([await deliver('third name'), await deliver('third name', '4712')]).toEqual(['sent_before', 'sent_before']);
  });

  test("that is pointed at another location does not count that location's old files as new arrivals", async () => {
    const { ann, given, skipTo, settle, missed } = await startWithFeed(
      { ...DAILY, connection: 'bank' },
      ({ partner }) => partner('bank'),
    );
    const elsewhere = await PARTNERS.folder();
    await elsewhere.put('in/old.csv', '1', Date.parse('2027-04-01'));
    await skipTo(at(1, '05:00'));
    await ann.call('changeConnection', { id: given.id, body: { name: 'bank', ...elsewhere.settings() } });
    await settle();
    await skipTo(at(1, '06:01'));
    expect(await missed()).toEqual(['01 06:00']);
  });
});

describe('a channel', () => {
  const withOncall = ({ channel }) => channel('oncall', { secret: 'shared' });

  test('can be renamed without breaking its feed, and its pending alarm is sent to its corrected address', async () => {
    const {
      ann,
      given: oncall,
      skipTo,
      rest,
      read,
    } = await startWithFeed({ ...DAILY, channels: ['oncall'] }, withOncall);
    const { id } = oncall;
    await ann.call('changeChannel', { id, body: { name: 'night, shift' } });
    oncall.isDown = true;
    await skipTo(at(1, '06:01'));
    await rest();
    expect([(await read()).channels, (await ann.call('getChannel', { id })).waiting]).toEqual([['night, shift'], 1]);
    const right = await startHook();
    await ann.call('changeChannel', { id, body: { url: right.url } });
    await rest();
    expect(right.posts).toMatchObject([
      { body: expect.stringContaining('feed.missing'), headers: { 'webhook-signature': expect.any(String) } },
    ]);
  });

  test('cannot be removed while a feed names it, a feed has no other channel, or an alert is pending for it', async () => {
    const escalating = { ...DAILY, escalateAfter: '1d', escalateTo: ['oncall'] };
    const { ann, given: oncall, channel, edit, skipTo, rest } = await startWithFeed(escalating, withOncall);
    const remove = (query = {}) => ann.call('removeChannel', { id: oncall.id, query });
    await expect(remove({ discardWaiting: 'true' })).rejects.toMatchObject(
      conflict('is used by the expected file "sales"'),
    );
    await edit({ escalateTo: [] });
    await expect(remove()).rejects.toMatchObject(conflict('only channel for the expected file "sales"'));
    await channel('second');
    oncall.isDown = true;
    await skipTo(at(1, '06:01'));
    await rest();
    await expect(remove()).rejects.toMatchObject(conflict('1 of your alerts has not been sent'));
    await remove({ discardWaiting: 'true' });
    await expect(remove()).rejects.toMatchObject({ code: 'not_found' });
  });

  test("never sends its token to another server, cannot take another channel's name, and cannot be changed by another user", async () => {
    const { server, ann, channel } = await startAt(at(1, '00:00'));
    const [phone, elsewhere] = [await channel('phone', { type: 'ntfy', token: 'tk_1' }), await channel('other')];
    const change = (body, user = ann) => user.call('changeChannel', { id: phone.id, body });
    await expect(change({ url: elsewhere.url })).rejects.toThrow('Enter the token again');
    await expect(change({ name: 'other' })).rejects.toMatchObject({ code: 'name_taken' });
    await expect(change({ host: 'mail.test' })).rejects.toMatchObject({ code: 'invalid_input' });
    await expect(change({ name: 'mine' }, await server.addUser('bob'))).rejects.toMatchObject({ code: 'not_found' });
    for (const body of [{ url: `${phone.url}/topic` }, { url: elsewhere.url, token: null }]) {
      await change(body);
      await ann.call('testChannel', { id: phone.id });
    }
    expect([phone, elsewhere].map(({ posts }) => posts.map(({ headers }) => headers.authorization))).toEqual([
      ['Bearer tk_1'],
      [undefined],
    ]);
  });

  fullMatrixTest(
    'that answers 404 keeps its alerts for three days, and a refused message does not block other messages',
    async () => {
      const { ann, clock, server } = await startAt(at(1, '00:00'));
      const hook = await startSite((visit) => visit.reply(hook.takes?.(visit) ? 200 : 404));
      const { id } = await ann.call('addChannel', { body: { name: 'ops', type: 'ntfy', url: hook.url } });
      const waiting = async () => (await ann.call('getChannel', { id })).waiting;
      const tries = () => server.events.filter(({ event }) => event === 'alert.failed').length;
      const tryFor = async (hours) => {
        for (const end = clock.now() + hours * HOUR; clock.now() < end && (await waiting()) > 0; ) {
          const before = tries();
          clock.skip(2 * HOUR);
          await expect.poll(tries, { interval: 2 }).toBeGreaterThan(before);
        }
      };
      await ann.download(`${hook.url}/first`);
      await tryFor(70);
      hook.takes = ({ headers }) => headers.title?.includes(btoa('Transfer failed: second'));
      await ann.download(`${hook.url}/second`);
      await expect.poll(async () => (await ann.call('getChannel', { id })).lastSentAt).not.toBeNull();
      expect(await waiting()).toBe(1);
      await tryFor(6);
      expect(await waiting()).toBe(0);
    },
  );
});

test('a user can be removed despite a long history and feeds, schedules and connections that refer to each other', async () => {
  const { server, ann } = await startAt(at(1, '00:00'));
  const bob = await server.addUser('bob', { admin: true });
  const add = async () =>
    bob.call('addConnection', { body: { name: 'bank', ...(await PARTNERS.folder()).settings() } });
  await bob.call('removeConnection', { id: (await add()).id });
  await add();
  await bob.call('addChannel', { body: { name: 'ops', type: 'webhook', url: 'http://127.0.0.1:9/' } });
  await bob.call('addFeed', {
    body: { ...DAILY, name: 'a', connection: 'bank', pattern: '*', owner: 'bob', channels: ['ops'] },
  });
  await bob.call('addSchedule', { body: { ...DAILY, name: 'b', from: 'bank', destination: 'bank', folder: 'copy' } });
  const history = Array.from({ length: 2100 }, (_, number) => transferRow(bob, number));
  await server.withDatabase(async (database) => {
    for (const rows of inBatches(history, 250))
      await database.write((sql) => sql.insertInto('transfers').values(rows).execute());
  });
  await ann.call('removeUser', { id: bob.id });
  expect((await ann.call('listUsers')).items).toHaveLength(1);
});

test("an alert names only a link's file and host, and the log contains none of the link's secrets", async () => {
  const { server, ann, channel, rest } = await startAt(at(1, '00:00'));
  const slack = await channel('chat', { type: 'slack' });
  const site = await startSite((visit) => visit.reply(404));
  await ann.download(`${site.url}/secret-path/a.csv;jsessionid=hush?key=hush`);
  await ann.download(`${site.url}/secret-path/b.csv;token=hush`);
  await rest();
  const sent = slack.posts.map(({ body }) => body).join();
  expect(sent).toMatch(new RegExp(`a\\.csv.*From ${site.host} to.*b\\.csv`));
  expect(sent).not.toMatch(/hush|secret-path/);
  expect(JSON.stringify(server.events)).not.toContain('hush');
});
