// The leader's stored tasks: source actions, listings and group actions.
import { expect, test } from 'vitest';
import { hashOf } from '../support/bytes.ts';
import { FILE_DATE, startIndex, writeTree } from '../support/indexes.ts';
import { withPartner } from '../support/partner-setup.ts';
import { startInProcess } from '../support/towline.ts';

const HOUR = 3_600_000;
const FILES = { a: 'first', b: 'other', c: 'third' };

/** Three source actions whose first attempt has failed, because the partner was unavailable. */
async function withFailedSourceActions() {
  const setting = await withPartner('sftp', { settings: { TOWLINE_DELIVERY_RETRY_DELAYS: '1h' } });
  const { server, ann, partner, line, id } = setting;
  writeTree(partner.root, FILES);
  line.isDown = true;
  const actions = Object.entries(FILES).map(([path, content]) => ({
    transfer_id: path,
    user_id: ann.id,
    connection_id: id,
    path,
    stamp: `5 ${FILE_DATE / 1000}`,
    sha256: hashOf(content),
  }));
  const stored = () => server.withDatabase(({ read }) => read.selectFrom('source_actions').selectAll().execute());
  await server.withDatabase((database) =>
    database.write((sql) => sql.insertInto('source_actions').values(actions).execute()),
  );
  await expect.poll(async () => (await stored()).map(({ tries }) => tries)).toEqual([1, 1, 1]);
  return { ...setting, stored };
}

test('source actions that failed together are retried together, with one login', async () => {
  const { server, ann, partner, line, stored } = await withFailedSourceActions();
  const dueTimes = [...new Set((await stored()).map(({ due_at }) => due_at))];
  expect(dueTimes).toHaveLength(1);
  expect(dueTimes[0]).toBeGreaterThan(server.clock.now() + HOUR / 2);

  Object.assign(line, { isDown: false, connections: 0 });
  server.clock.skip(2 * HOUR);
  await expect.poll(stored).toEqual([]);
  expect([partner.files(), line.connections, (await ann.call('listAlerts')).items]).toEqual([[], 1, []]);
});

test('source actions that have no retry left raise one alert, and their files stay', async () => {
  const { server, ann, partner, stored } = await withFailedSourceActions();
  server.clock.skip(2 * HOUR);
  await expect.poll(stored).toEqual([]);
  expect((await ann.call('listAlerts')).items).toMatchObject([
    { title: expect.stringMatching(/^Downloaded, but not deleted on partner: [abc] and 2 more$/) },
  ]);
  expect(partner.files()).toEqual(['a', 'b', 'c']);
});

test('a user has two listings at a time, also when an older group is retried', async () => {
  const { server, ann } = await startInProcess();
  const site = await startIndex({ 'old/a': '1', 'bob/a': '1' }, (visit) => !visit.reply(403));
  const older = await ann.downloadGroup({ url: `${site.url}/old/` });
  const silent = [];
  site.instead = (visit, path) => path.startsWith('silent') && silent.push(visit);
  const add = (path) => ann.call('addGroup', { body: { url: `${site.url}/${path}/` } });
  const [first] = [await add('silent1'), await add('silent2')];
  await expect.poll(() => silent.length).toBe(2);

  await ann.call('retryGroup', { id: older.id, body: {} });
  const bob = await server.addUser('bob');
  expect((await bob.downloadGroup({ url: `${site.url}/bob/` })).status).toBe('done');
  expect(site.visits.filter(({ path }) => path === '/old/')).toHaveLength(1);

  await ann.call('cancelGroup', { id: first.id });
  expect((await ann.groupEnded(older.id)).status).toBe('done');
});

test('a group action continues after a restart from its stored cursor', async () => {
  const { server, ann } = await startInProcess();
  const site = await startIndex({});
  const transfers = Array.from({ length: 450 }, (_, n) => ({
    url: `${site.url}/${n}`,
    startAt: '2999-01-01T00:00:00Z',
  }));
  const { group: id, items } = await ann.call('queueBatch', { body: { transfers } });
  await server.stop();
  await server.withDatabase((database) =>
    database.write(async (sql) => {
      const { seq } = await sql.selectFrom('transfers').select('seq').where('id', '=', items[9].id).executeTakeFirst();
      // Released versions store this format. Pass 3 of a pause visits the queued transfers.
      const action = JSON.stringify({ action: { name: 'pause' }, pass: 3, afterSeq: seq });
      await sql.updateTable('groups').set({ paused: 1, action }).where('id', '=', id).execute();
    }),
  );
  await server.start();
  const unpausedIds = async () =>
    (await ann.call('list', { query: { group: id, limit: 1000 } })).items.flatMap((item) =>
      item.paused ? [] : item.id,
    );
  await expect.poll(unpausedIds).toEqual(
    items
      .slice(0, 10)
      .map((item) => item.id)
      .reverse(),
  );
});
