import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ApiClient, DAY } from '@towline/shared';
import { expect, test } from 'vitest';
import { endOf } from '../support/account.ts';
import { KiB, noise } from '../support/bytes.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(400 * KiB);
const LATER = '2999-01-01T00:00:00.000Z';

test('a batch matched by content is deduplicated in any order, but only under the same idempotency key', async () => {
  const { ann } = await startInProcess();
  const queue = async (key, names) => {
    const transfers = [...names].map((name) => ({ url: `http://127.0.0.1:9/${name}`, startAt: LATER }));
    const input = { body: { transfers, matchBy: 'content' }, headers: { 'idempotency-key': key } };
    return (await ann.call('queueBatch', input)).items.map(({ id }) => id);
  };
  const [a, b] = await queue('one', 'ab');
  expect((await queue('one', 'cba')).slice(1)).toEqual([b, a]);
  await queue('two', 'a');
  expect(await ann.count()).toBe(4);
});

test('pausing keeps the start time, and resuming an unpaused transfer starts it immediately', async () => {
  const [{ ann }, site] = [await startInProcess(), await startSite((visit) => visit.file(FILE))];
  const { id } = await ann.queue(`${site.url}/a`, { startAt: LATER });
  expect(await ann.call('pause', { id })).toMatchObject({ startAt: LATER, nextAttemptAt: null });
  expect(await ann.call('resume', { id, body: {} })).toMatchObject({ startAt: LATER, nextAttemptAt: LATER });
  await ann.call('resume', { id, body: {} });
  expect(endOf(await ann.ended(id))).toBe('done');
});

test.for([
  [300_000, 'failed quota_exceeded'],
  [500_000, 'done'],
])('a new quota of %i applies to a running download', async ([quotaBytes, end]) => {
  const { ann } = await startInProcess();
  const site = await startSite((visit) => visit.file(FILE, { fault: { at: 100 * KiB, kind: 'stall' } }));
  const { id } = await ann.queue(`${site.url}/a`);
  await ann.when(id, ({ bytes }) => bytes === 100 * KiB);
  await ann.call('changeUser', { id: ann.id, body: { quotaBytes } });
  site.visits[0].response.end(FILE.subarray(100 * KiB));
  expect(endOf(await ann.ended(id))).toBe(end);
});

test('used space includes a file as soon as it is done, and dropping kept bytes skips a retried transfer', async () => {
  const { server, ann } = await startInProcess();
  const site = await startSite((visit) => {
    if (visit.path === '/good') return visit.file(FILE);
    return visit.number > 1 ? visit.reply(403) : visit.file(FILE, { fault: { at: 100 * KiB, kind: 'cut' } });
  });
  const { id } = await ann.download(`${site.url}/bad`);
  expect(await ann.call('space')).toMatchObject({ usedBytes: 0, keptBytes: 100 * KiB });
  await ann.download(`${site.url}/good`);
  await (await server.addUser('bob')).call('dropKept', { body: { ids: [id] } });
  expect(await ann.call('space')).toMatchObject({ usedBytes: FILE.length, keptBytes: 100 * KiB });

  const setStatus = (status) =>
    server.withDatabase((database) =>
      database.write((sql) =>
        sql
          .updateTable('transfers')
          .set({ status, hold: status === 'queued' ? 'user' : null })
          .where('id', '=', id)
          .execute(),
      ),
    );
  for (const [status, staged] of [
    ['queued', 1],
    ['failed', 0],
  ]) {
    await setStatus(status);
    await ann.call('dropKept', { body: { ids: [id] } });
    expect([server.staged().length, (await ann.call('listKept')).items.length]).toEqual([staged, staged]);
  }
});

test('a new historyDays applies before the request returns, and skips transfers with kept bytes', async () => {
  const { server, ann } = await startInProcess();
  const [root, site] = [tempFolder(), await startSite((visit) => visit.file(FILE))];
  writeFileSync(join(root, 'taken'), 'another file');
  await ann.call('addConnection', { body: { name: 'bank', type: 'folder', root } });
  await ann.download(`${site.url}/taken`, { destination: 'bank' });
  await ann.download(`${site.url}/old`);
  server.clock.skip(2 * DAY);
  await ann.download(`${site.url}/new`);
  await ann.call('changeSettings', { body: { historyDays: 1 } });
  expect((await ann.call('list', { query: {} })).items).toMatchObject([{ name: 'new' }, { name: 'taken' }]);
});

test("a connection's problem survives a rename but is cleared by a change of address", async () => {
  const { ann } = await startInProcess();
  const body = { name: 'bank', type: 'folder', root: join(tempFolder(), 'unmounted') };
  const { id } = await ann.call('addConnection', { body });
  await ann.call('testConnection', { id, body: {} });
  const problemAfter = async (changes) =>
    (await ann.call('changeConnection', { id, body: { ...body, ...changes } })).problem;
  expect([await problemAfter({ name: 'Bank' }), await problemAfter({ root: tempFolder() })]).toMatchObject([
    { code: 'unreachable' },
    null,
  ]);
});

test('a password reset ends the lockout of that account only', async () => {
  const { server, ann } = await startInProcess();
  const bob = await server.addUser('bob');
  const login = (name, password) =>
    new ApiClient(server.url).call('login', { body: { name, password } }).then(
      () => 'signed in',
      ({ code }) => code,
    );
  for (let tries = 0; tries < 10; tries += 1) await Promise.all([login('bob', 'wrong'), login('ann', 'wrong')]);
  expect(await login('bob', 'wrong')).toBe('too_many_logins');
  await ann.call('changeUser', { id: bob.id, body: { password: 'a fresh password' } });
  expect([await login('Bob', 'a fresh password'), await login('ann', 'wrong')]).toEqual([
    'signed in',
    'too_many_logins',
  ]);
});
