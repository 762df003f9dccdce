import { once } from 'node:events';
import { request } from 'node:http';
import { limits } from '@towline/shared';
import { describe, expect, test } from 'vitest';
import { folderSize } from '../../server/src/storage/disk/folders.ts';
import { endOf } from '../support/account.ts';
import { KiB, MiB, noise } from '../support/bytes.ts';
import { fullMatrixTest } from '../support/matrix.ts';
import { transferRow } from '../support/rows.ts';
import { onEnd, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { openSocket } from '../support/socket.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(100 * KiB);
const LINK = 'http://127.0.0.1:9/a.bin';
const LATER = '2999-01-01T00:00:00Z';
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const queueAll = (user, urls) => user.call('queueBatch', { body: { transfers: urls.map((url) => ({ url })) } });

async function withTwoUsers(settings = {}, runtime = {}) {
  const { server, ann } = await startInProcess(settings, runtime);
  return { server, ann, bob: await server.addUser('bob') };
}

function seed(server, rows) {
  return server.withDatabase((database) =>
    database.write(async (sql) => {
      for (let start = 0; start < rows.length; start += 250)
        await sql
          .insertInto('transfers')
          .values(rows.slice(start, start + 250))
          .execute();
    }),
  );
}

/** Sends a request's headers and first bytes, and leaves the request open. */
function beginPost(user, path, length, first) {
  const headers = { authorization: `Bearer ${user.token}`, 'content-length': length };
  const sending = request(`${user.server.url}api${path}`, { method: 'POST', headers, agent: false });
  onEnd(() => sending.destroy());
  sending.on('error', () => {}).write(first);
  return sending;
}

describe('a batch', () => {
  const post = async (user, body) => (await user.fetch('/transfers/batch', { method: 'POST', body })).json();

  test.each([
    ['millions of items', () => `{"transfers":[${'{},'.repeat(1e7)}{}]}`, /at most 10,000/],
    ['millions of numbers', () => `{"transfers":[${'1,'.repeat(1e7)}1]}`, /at most 10,000/],
    ['deep nesting', () => `{"transfers":${'['.repeat(1e7)}${']'.repeat(1e7)}}`, /transfers\.0: .*too large/],
    ['millions of keys', () => `{"transfers":[{},{${'"a":1,'.repeat(4e6)}"a":1}]}`, /transfers\.1: .*too large/],
    ['one huge value', () => `{"transfers":[{"headers":{"a":"${'é'.repeat(1e7)}"}}]}`, /This request is too large/],
    ['one huge key', () => `{"transfers":[],"${'k'.repeat(1e7)}":1}`, /^Unknown field "k{1,500}…$/],
    ['an array instead of a request', () => '{"transfers":[[0]]}', /transfers\.0: This must be an object/],
    ['a malformed request', () => '{"transfers":[{"url":}]}', /not valid JSON/],
    ['truncated JSON', () => `{"transfers":[{"url":"${LINK}"}`, /not valid JSON/],
    ['no body', () => '', /^transfers: /],
  ])('with %s is refused', async (_name, body, detail) => {
    const { ann } = await startInProcess();
    expect(await post(ann, body())).toMatchObject({ status: 400, detail: expect.stringMatching(detail) });
  });

  test('of invalid requests reports only the first 100 errors', async () => {
    const { ann } = await startInProcess();
    const { errors } = await post(ann, JSON.stringify({ transfers: times(10_000, () => ({})) }));
    expect(errors.map(({ field }) => field)).toEqual(times(100, (index) => `transfers.${index}.url`));
  });

  test('may contain quotes, brackets and backslashes in its strings', async () => {
    const { ann } = await startInProcess();
    const transfers = ['"}]', '\\', '\\"[{,'].map((a) => ({ headers: { a }, url: LINK, name: '[{,', startAt: LATER }));
    const { items } = await post(ann, JSON.stringify({ transfers }, null, 2));
    expect(items.map(({ name }) => name)).toEqual(['[{,', '[{,', '[{,']);
  });

  fullMatrixTest('that would triple in size when stored is refused entirely', async () => {
    const { ann } = await startInProcess();
    const transfers = times(3000, () => ({ url: `${LINK}?${'漢'.repeat(3600)}` }));
    expect(await post(ann, JSON.stringify({ transfers }))).toMatchObject({ status: 413, code: 'too_large' });
    expect(await ann.count()).toBe(0);
  });

  test("waits for the same user's previous batch, but does not block other users", async () => {
    const { ann, bob } = await withTwoUsers();
    const body = JSON.stringify({ transfers: [{ url: LINK, startAt: LATER }] });
    const slow = beginPost(ann, '/transfers/batch', body.length, body.slice(0, 5));
    await post(bob, body);
    const second = post(ann, body);
    await post(bob, body);
    expect([await ann.count(), await bob.count()]).toEqual([0, 2]);
    slow.destroy();
    expect((await second).items).toHaveLength(1);
  });
});

describe('slots', () => {
  test('a user with no running transfer gets exactly one slot on a full node', async () => {
    const { ann, bob } = await withTwoUsers({ TOWLINE_MAX_BACKGROUND: '2' });
    const site = await startSite(() => {});
    await queueAll(
      ann,
      times(3, () => `${site.url}/ann`),
    );
    await until('the node to fill', () => site.visits.length === 2);
    await queueAll(
      bob,
      times(3, () => `${site.url}/bob`),
    );
    await until("bob's first", () => site.visits.length === 3);
    expect([await ann.count('running'), await bob.count('running')]).toEqual([2, 1]);
  });

  test('a free slot goes to the user who holds the fewest', async () => {
    const { ann, bob } = await withTwoUsers({ TOWLINE_MAX_BACKGROUND: '4', TOWLINE_MAX_PER_SITE: '16' });
    const site = await startSite(() => {});
    await queueAll(ann, Array(6).fill(`${site.url}/ann`));
    await until('the node to fill', () => site.visits.length === 4);
    await queueAll(bob, Array(2).fill(`${site.url}/bob`));
    await until("bob's first", () => site.visits.length === 5);
    for (const visit of site.visits.slice(0, 2)) visit.file(FILE);
    expect((await until('the next', () => site.visits[5])).path).toBe('/bob');
  });

  test("a site's limit is never exceeded, and its slots are shared round-robin even with a user who holds more elsewhere", async () => {
    const { ann, bob } = await withTwoUsers({ TOWLINE_MAX_PER_SITE: '1' });
    const site = await startSite((visit) => visit.number > 1 && visit.file(FILE));
    await queueAll(bob, [(await startSite(() => {})).url, (await startSite(() => {})).url]);
    await queueAll(
      ann,
      times(4, () => `${site.url}/a`),
    );
    await until('the first', () => site.visits[0]);
    await queueAll(
      bob,
      times(2, () => `${site.url}/b`),
    );
    site.visits[0].file(FILE);
    await until('all', () => site.visits.length === 6);
    expect(site.visits.map(({ path }) => path.slice(1)).join('')).toMatch(/^a(abab|baba)a$/);
    expect(site.maxOpen).toBe(1);
  });
});

describe('disk space', () => {
  const USABLE = 10_000 * MiB;
  const diskUsage = async (path) => ({ totalBytes: 1e12, freeBytes: 64 * MiB + USABLE - (await folderSize(path)) });
  const declaring = (visit, bytes) => visit.response.writeHead(200, { 'content-length': USABLE }).write(noise(bytes));

  test('an upload that declares all free space blocks only its own user', async () => {
    const { ann, bob } = await withTwoUsers({}, { diskUsage });
    beginPost(ann, '/transfers/upload?name=all.bin', USABLE, 'x');
    await until('its first byte', async () => (await ann.call('overview')).items[0]?.bytes === 1);
    const site = await startSite((visit) => visit.file(FILE));
    expect(endOf(await bob.download(`${site.url}/a.bin`))).toBe('done');
    const own = await ann.queue(`${site.url}/a.bin`);
    expect((await ann.when(own.id, ({ error }) => error)).error.code).toBe('disk_full');
  });

  test('a download reserves space only while it keeps up its speed', async () => {
    const { server, ann, bob } = await withTwoUsers({}, { diskUsage });
    const site = await startSite((visit) => (visit.path === '/all' ? declaring(visit, 8 * MiB) : visit.file(FILE)));
    await ann.when((await ann.queue(`${site.url}/all`)).id, ({ bytes }) => bytes === 8 * MiB);
    const { id } = await bob.queue(`${site.url}/a.bin`);
    await bob.when(id, ({ error }) => error?.code === 'disk_full');
    await until('the room', async () => {
      server.clock.skip(10_000);
      return (await bob.get(id)).status === 'done';
    });
  });

  test('an older download gets its reservation back when it speeds up', async () => {
    const { ann, bob } = await withTwoUsers({}, { diskUsage });
    const site = await startSite((visit) =>
      visit.number === 1 ? declaring(visit, KiB) : visit.file(FILE, { rate: 10 * KiB }),
    );
    const older = await ann.queue(`${site.url}/all`);
    await ann.when(older.id, ({ bytes }) => bytes > 0);
    const { id } = await bob.queue(`${site.url}/a.bin`);
    await bob.when(id, ({ bytes }) => bytes > 0);
    site.visits[0].response.write(noise(8 * MiB));
    await bob.when(id, ({ error }) => error?.code === 'disk_full');
    expect(await ann.get(older.id)).toMatchObject({ status: 'running', error: null });
  });
});

test("a user's 33rd concurrent upload waits until another one ends", async () => {
  const { ann, bob } = await withTwoUsers();
  const open = times(32, (index) => beginPost(ann, `/transfers/upload?name=${index}`, 2, 'x'));
  await expect.poll(() => ann.count('running')).toBe(32);
  const upload = (user) => user.call('upload', { query: { name: 'last' }, content: new Blob([FILE]) });
  const last = upload(ann);
  expect([endOf(await upload(bob)), await ann.count()]).toEqual(['done', 32]);
  open[0].end('x');
  expect(endOf(await last)).toBe('done');
});

test("a user's WebSockets are limited in number, and each receives updates", async () => {
  const { server, ann, bob } = await withTwoUsers();
  const open = (user) => openSocket(server, { authorization: `Bearer ${user.token}` });
  const sockets = await Promise.all(times(limits.socketsPerUser, () => open(ann)));
  await expect(open(ann)).rejects.toThrow('429');
  const bobs = await open(bob);
  const { id } = await ann.queue(LINK, { startAt: LATER });
  await expect.poll(() => sockets.map(({ received }) => received[0]?.id)).toEqual(sockets.map(() => id));
  expect(bobs.received).toEqual([]);
  sockets[0].socket.close();
  await once(sockets[0].socket, 'close');
  await until('room for another', () => open(ann).catch(() => null));
});

describe('a long history', () => {
  fullMatrixTest('is searched in steps, and other requests are answered in between', async () => {
    const { server, ann, bob } = await withTwoUsers();
    await seed(
      server,
      times(3000, (index) => transferRow(ann, index, { search_text: 'a'.repeat(1500) })),
    );
    let isSearching = true;
    const searching = ann.call('list', { query: { search: `${'a'.repeat(199)}b` } }).finally(() => {
      isSearching = false;
    });
    for (const _poll of [1, 2, 3]) await bob.call('progress', { query: { ids: 'none' } });
    expect([isSearching, (await searching).total]).toEqual([true, 0]);
  });

  test('returns every match once and in order, and can be cleared completely', async () => {
    const { server, ann } = await startInProcess();
    await seed(
      server,
      times(1500, (index) => transferRow(ann, index, { status: index % 4 ? 'done' : 'failed' })),
    );
    const wanted = times(150, (index) => `episode-${1492 - index * 10}.mp3`);
    for (const status of [undefined, 'failed,done']) {
      const names = [];
      let cursor: string | undefined;
      do {
        const page = await ann.call('list', { query: { search: '2.mp3', status, limit: 40, cursor } });
        expect(page.total).toBe(150);
        names.push(...page.items.map(({ name }) => name));
        cursor = page.next;
      } while (cursor);
      expect(names).toEqual(wanted);
    }
    expect([await ann.call('clearFinished'), await ann.call('clearHistory')]).toEqual([
      { count: 1125 },
      { count: 1500 },
    ]);
    expect(await ann.count()).toBe(0);
  });
});

test('a site cannot make a download store thousands of cookies or follow an overlong redirect', async () => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) =>
    visit.number === 1
      ? visit.redirect('/next', { 'set-cookie': times(5000, (index) => `c${index}=1`) })
      : visit.redirect(`/${'x'.repeat(40_000)}`),
  );
  expect(endOf(await ann.download(site.url))).toBe('failed bad_response');
  expect(site.visits[1].headers.cookie.split('; ')).toHaveLength(180);
});
