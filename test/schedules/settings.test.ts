import { expect, test } from 'vitest';
import { at, DAILY } from '../scenarios/setup.ts';
import { withTeam } from '../support/team.ts';
import { startScheduling } from './schedule-setup.ts';

test('a schedule read from the API can be saved back unchanged', async () => {
  const { ann, add, partner } = await startScheduling();
  await partner('bank');
  const url = 'http://127.0.0.1:9/a';
  const sources = [{ url }, { url, follow: true }, { url: `${url}[1-3]`, follow: true }, { from: 'bank' }];
  for (const [number, source] of sources.entries()) {
    const { id, read } = await add({ name: `job ${number}`, waitFor: undefined, ...source });
    const body = await read();
    expect(await ann.call('changeSchedule', { id, body })).toEqual(body);
  }
});

test('dates in the archive folder and in globs are expanded, and following skips the archive of any day', async () => {
  const { ann, add, partner } = await startScheduling();
  const bank = await partner('bank');
  const others = ['archive/{date}/06-01 literal.csv', 'archive/2027-05-01/06-01 old.csv'];
  for (const path of ['06-01.csv', '06-02.csv', 'archive/misc/06-01.csv', ...others]) await bank.put(path, path);
  const moving = { afterFetch: 'move', moveTo: 'archive/{date}', include: ['{date:MM-DD}*'] };
  const { run } = await add({ ...DAILY, from: 'bank', follow: true, settle: '0s', ...moving });
  await run(at(1, '06:00'));
  await run(at(2, '06:00'));
  const moved = ['2027-06-01/06-01.csv', '2027-06-01/archive/misc/06-01.csv', '2027-06-02/06-02.csv'];
  await expect.poll(() => bank.files()).toEqual([...moved.map((path) => `archive/${path}`), ...others].sort());
  expect(ann.files()).toEqual(['06-01.csv', '06-02.csv', 'archive/misc/06-01.csv']);
});

test('two schedules that remove the same files get a warning, which names only visible schedules', async () => {
  const { ann, bob } = await withTeam({ bob: 'manager' });
  const collect = { ...DAILY, from: 'bank', fromFolder: 'in', pattern: '*.csv', afterFetch: 'delete' };
  const first = await ann.call('addSchedule', { body: { ...collect, name: 'mine' } });
  const warningFor = async (user, changes, query = {}) =>
    (await user.call('previewSchedule', { body: { ...collect, name: 'new', ...changes }, query })).warning;

  expect([first.warning, await warningFor(ann, {}, { schedule: first.id })]).toEqual([null, null]);
  for (const harmless of [{ afterFetch: 'leave' }, { pattern: '*.xml' }, { fromFolder: 'out' }, { fromFolder: '' }])
    expect(await warningFor(ann, harmless)).toBeNull();
  for (const rival of [{ pattern: 'a_{date}*' }, { pattern: 'a.csv' }, { fromFolder: '', follow: true }])
    expect(await warningFor(ann, rival)).toContain('the schedule "mine"');

  const second = await bob.call('addSchedule', {
    body: { ...collect, name: 'his', afterFetch: 'move', moveTo: 'old' },
  });
  const hidden = expect.stringContaining("by another user's schedule.");
  expect([second.warning, (await ann.call('getSchedule', first)).warning]).toEqual([hidden, hidden]);
  await bob.call('pauseSchedule', second);
  expect((await ann.call('getSchedule', first)).warning).toBeNull();
});

test('a query parameter that would be ignored is refused', async () => {
  const { ann, site } = await withTeam();
  const body = { ...DAILY, name: 'job', url: `${site.url}/other` };
  await expect(
    ann.call('addSchedule', { body: { ...body, enabled: false }, query: { runNow: 'true' } }),
  ).rejects.toThrow('This schedule is disabled');
  const { id } = await ann.queue(`${site.url}/slow`);
  await ann.call('cancel', { id });
  await ann.ended(id);
  await expect(ann.call('addSchedule', { body, query: { transfer: id } })).rejects.toThrow('only for the same link');
});

test.for([
  [{ include: ['{date}.csv'] }, ['2027-06-01.csv', '2027-06-02.csv']],
  [{ exclude: ['{date}.csv'] }, ['2027-06-01.csv', '2027-06-02.csv']],
])('with %j, each day that was missed during downtime has its own run', async ([globs, files]) => {
  const { server, ann, add, partner, clock, rest } = await startScheduling();
  const bank = await partner('bank');
  for (const name of files) await bank.put(name, name);
  const { runs } = await add({ ...DAILY, from: 'bank', follow: true, settle: '0s', ...globs });
  await server.stop();
  clock.skipTo(at(2, '07:00'));
  await server.start();
  await rest();
  await expect.poll(async () => (await runs()).map(({ state }) => state)).toEqual(['done', 'done']);
  expect(ann.files()).toEqual(files);
});

test('a stored combination of settings that is now refused stays editable, but cannot be newly entered', async () => {
  const { server, ann, add } = await startScheduling();
  const { id, read } = await add({ url: 'http://127.0.0.1:9/a.csv' });
  await server.withDatabase((database) =>
    database.write(async (sql) => {
      const { settings } = await sql.selectFrom('schedules').select('settings').executeTakeFirstOrThrow();
      const old = { ...JSON.parse(settings), pattern: '*.csv', settle: '1m', fromFolder: 'in' };
      await sql
        .updateTable('schedules')
        .set({ settings: JSON.stringify(old) })
        .execute();
    }),
  );
  const body = { ...(await read()), cron: '0 7 * * *' };
  expect(await ann.call('changeSchedule', { id, body })).toMatchObject({ cron: body.cron, pattern: '*.csv' });
  for (const change of [{ pattern: '*.xml' }, { firstRun: 3 }])
    await expect(ann.call('changeSchedule', { id, body: { ...body, ...change } })).rejects.toThrow(
      Object.keys(change)[0],
    );

  const draft = { ...DAILY, name: 'job', url: body.url, pattern: '*.csv' };
  expect((await ann.call('previewSchedule', { body: draft, query: { schedule: id } })).items).toHaveLength(5);
  await expect(ann.call('previewSchedule', { body: draft, query: {} })).rejects.toThrow('pattern');
});

test('the overlap warning considers which files two following schedules include and exclude', async () => {
  const { ann, add, partner } = await startScheduling();
  await partner('bank');
  const collect = { ...DAILY, from: 'bank', follow: true, afterFetch: 'delete' };
  await add({ ...collect, include: ['a/*.csv'] });
  const warningFor = async (globs) =>
    (await ann.call('previewSchedule', { body: { ...collect, name: 'new', ...globs }, query: {} })).warning;
  for (const harmless of [{ include: ['*.pdf'] }, { include: ['b/'] }, { pattern: '*.pdf' }, { exclude: ['*.csv'] }])
    expect(await warningFor(harmless)).toBeNull();
  for (const rival of [{}, { include: ['*.pdf', 'S*'] }, { include: ['/a/'] }, { include: ['**/x.csv'] }])
    expect(await warningFor(rival)).toContain('"job"');
});
