import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { endOf, filesBelow } from '../../support/account.ts';
import { backUp } from '../../support/backup.ts';
import { hashOf, KiB, noise } from '../../support/bytes.ts';
import { fullMatrixTest } from '../../support/matrix.ts';
import { transferRow } from '../../support/rows.ts';
import { tempFolder } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { Program, SHORT_LEASE, startInProcess, startProgram } from '../../support/towline.ts';

const FILE = noise(100 * KiB);
const HOUR = 3_600_000;
const LATER = { startAt: '2999-01-01T00:00:00.000Z' };
const WAITING = { status: 'queued', paused: true, restored: true };

/** Starts a server that was restored from a backup containing unfinished transfers of every kind. */
async function startRestoredServer() {
  const { server: old, ann } = await startInProcess();
  const [bob, root] = [await old.addUser('bob'), tempFolder()];
  let isStalling = true;
  const site = await startSite((visit) => {
    if (visit.path === '/failed' && isStalling) return visit.reply(404);
    return visit.file(FILE, { fault: isStalling && { at: 50 * KiB, kind: 'stall' } });
  });
  await ann.call('addConnection', { body: { name: 'bank', type: 'folder', root } });
  const startAt = new Date(Date.now() + HOUR).toISOString();
  const ids = {
    due: (await ann.queue(`${site.url}/due`, { destination: 'bank', startAt })).id,
    failed: (await ann.download(`${site.url}/failed`, { destination: 'bank' })).id,
    later: (await ann.queue(`${site.url}/later`, LATER)).id,
    paused: (await ann.queue(`${site.url}/paused`, { startAt })).id,
    running: (await bob.queue(`${site.url}/running`)).id,
  };
  await ann.call('pause', { id: ids.paused });
  await bob.when(ids.running, ({ bytes }) => bytes > 0);
  const restore = await backUp(old);
  await old.stop();

  isStalling = false;
  const server = old.sibling(await restore());
  server.clock.skip(2 * HOUR);
  await server.start();
  return { server, ann: ann.at(server), bob: bob.at(server), site, ids, root };
}

test('restored transfers stay held across restarts, and return to their previous state when an admin resumes them', async () => {
  const { server, ann, bob, site, ids, root } = await startRestoredServer();
  const before = await ann.call('restore');
  expect(before).toEqual({
    restoredAt: expect.any(String),
    knownUntil: expect.any(String),
    own: { transfers: 3, deliveries: 1 },
    all: { transfers: 4, deliveries: 1 },
  });
  expect(await bob.call('restore')).toMatchObject({ own: { transfers: 1, deliveries: 0 }, all: null });
  await server.stop();
  await server.start();
  // By the time this download is done, the worker has had the chance to claim the held transfers.
  expect(endOf(await ann.download(`${site.url}/new`))).toBe('done');
  expect([await ann.get(ids.due), await bob.get(ids.running)]).toMatchObject([WAITING, WAITING]);
  expect([await ann.call('restore'), filesBelow(root)]).toEqual([before, []]);

  for (const word of ['resumeRestored', 'cancelRestored'])
    await expect(bob.call(word)).rejects.toThrow('Only an admin');
  expect([await ann.call('resumeRestored'), await ann.call('resumeRestored')]).toEqual([{ count: 4 }, { count: 0 }]);
  expect([endOf(await ann.ended(ids.due)), (await bob.ended(ids.running)).sha256]).toEqual(['done', hashOf(FILE)]);
  expect([await ann.get(ids.later), await ann.get(ids.paused)]).toMatchObject([
    { paused: false, restored: false, nextAttemptAt: LATER.startAt },
    { paused: true, restored: false },
  ]);
  expect(await ann.call('restore')).toMatchObject({ restoredAt: before.restoredAt, all: { transfers: 0 } });
});

test('a user can resume a single restored transfer, and an admin can cancel the rest', async () => {
  const { ann, bob, ids, root } = await startRestoredServer();
  await bob.call('resume', { id: ids.running, body: {} });
  expect((await ann.call('resume', { id: ids.later, body: {} })).nextAttemptAt).toBe(LATER.startAt);
  expect([await ann.call('cancelRestored'), await ann.call('cancelRestored')]).toEqual([{ count: 2 }, { count: 0 }]);
  expect(await ann.get(ids.due)).toMatchObject({ status: 'cancelled', cancelReason: 'user', restored: true });
  expect([endOf(await bob.ended(ids.running)), filesBelow(root)]).toEqual(['done', []]);
  await ann.call('retry', { id: ids.due, body: {} });
  expect(await ann.ended(ids.due)).toMatchObject({ status: 'done', restored: false });
});

test('a restored delivery that had failed is held again after "retry all" instead of being sent', async () => {
  const { ann, ids } = await startRestoredServer();
  await ann.call('resumeRestored');
  await ann.call('retryFailed');
  expect(await ann.get(ids.failed)).toMatchObject(WAITING);
  await ann.call('resumeRestored');
  expect(endOf(await ann.ended(ids.failed))).toBe('done');
});

fullMatrixTest('a crash is not treated as a restore, but a backup copied over the crashed data is', async () => {
  const { server, ann } = await startProgram(SHORT_LEASE);
  const { id } = await ann.queue('http://127.0.0.1:9/a', LATER);
  await server.stop('SIGKILL');
  await server.start();
  expect((await ann.call('restore')).restoredAt).toBeNull();
  const restore = await backUp(server);
  await ann.call('cancel', { id });
  await server.stop('SIGKILL');

  Object.assign(server.settings, await restore(server.dataDir));
  await server.addUser('bob');
  await server.start();
  expect(await ann.get(id)).toMatchObject(WAITING);
});

test('a database that is older than its data folder is treated as a restore, and "restored hold" declares a restore', async () => {
  const { server, ann } = await startInProcess();
  const { id } = await ann.queue('http://127.0.0.1:9/a', LATER);
  await server.stop();
  await server.withDatabase(({ read }) => read.updateTable('installation').set({ generation: 1 }).execute());
  await server.start();
  expect(await ann.call('resumeRestored')).toEqual({ count: 1 });
  await server.stop();

  rmSync(`${server.dataDir}/generation`);
  await server.start();
  expect((await ann.get(id)).restored).toBe(false);
  await server.stop();
  expect((await new Program(server.settings).command(['restored', 'hold'])).code).toBe(0);
  await server.start();
  expect(await ann.get(id)).toMatchObject(WAITING);
});

fullMatrixTest('every transfer in a long queue is held after a restore', async () => {
  const { server, ann } = await startInProcess();
  const queued = { status: 'queued', ended_at: null, due_at: Date.parse(LATER.startAt) };
  await server.withDatabase((database) =>
    database.write(async (sql) => {
      for (let first = 0; first < 11_000; first += 250) {
        const rows = Array.from({ length: 250 }, (_row, index) => transferRow(ann, first + index, queued));
        await sql.insertInto('transfers').values(rows).execute();
      }
    }),
  );
  const again = await server.sibling(await (await backUp(server))()).start();
  expect((await ann.at(again).call('restore')).all.transfers).toBe(11_000);
});
