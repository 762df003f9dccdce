import { expect, test } from 'vitest';
import { at, DAILY, startAt, startWithFeed } from '../scenarios/setup.ts';

const FEED = { ...DAILY, name: 'sales', folder: 'in', pattern: '*.csv', owner: 'Finance' };

test('a feed setting that would have no effect is refused, but default values are accepted', async () => {
  const { ann, channel } = await startAt(at(1, '00:30'));
  await channel('boss');
  const add = (settings) => ann.call('addFeed', { body: { ...FEED, ...settings } });
  for (const [settings, field] of [
    [{ escalateTo: ['boss'] }, 'escalateAfter'],
    [{ watch: 'transfers', marker: '{name}.done' }, 'marker'],
    [{ marker: '*.done' }, 'marker'],
    [{ marker: '{id}.done' }, 'marker'],
    [{ marker: '{name}.done', settle: '10m' }, 'settle'],
    [{ watch: 'transfers', settle: '10m' }, 'settle'],
    [{ pattern: 'sales.csv', minCount: 2 }, 'minCount'],
  ])
    await expect(add(settings)).rejects.toMatchObject({ code: 'invalid_input', errors: [{ field }] });
  await add({ name: 'a', watch: 'transfers', settle: '30s', marker: '', escalateTo: [] });
  await add({ name: 'b', marker: '_SUCCESS', settle: '0s', escalateAfter: '1h' });
  expect((await ann.call('listFeeds')).items).toHaveLength(2);
});

test('a feed that was stored with an ineffective setting can still be edited and imported', async () => {
  const { ann, server, edit, read } = await startWithFeed({ ...DAILY, marker: '{name}.done' });
  await server.withDatabase((database) =>
    database.write(async (sql) => {
      const { settings } = await sql.selectFrom('feeds').select('settings').executeTakeFirstOrThrow();
      await sql
        .updateTable('feeds')
        .set({ settings: settings.replace('"30s"', '"10m"') })
        .execute();
    }),
  );
  await edit({ settle: '10m', owner: 'Sales' });
  await ann.call('importFeeds', { content: await (await ann.api.send('exportFeeds')).blob(), query: {} });
  expect(await read()).toMatchObject({ settle: '10m', owner: 'Sales' });
  await expect(edit({ settle: '20m' })).rejects.toThrow('as soon as its marker file exists');
});

test("a channel's setting that would have no effect is refused", async () => {
  const { ann, channel } = await startAt(at(1, '00:30'));
  const hook = await channel('hook');
  const mail = { name: 'mail', type: 'email', host: '127.0.0.1', from: 'a@a.test', to: 'b@a.test' };
  const add = (body) => ann.call('addChannel', { body });
  const change = ({ id }, body) => ann.call('changeChannel', { id, body });
  await expect(add({ ...mail, password: 'p' })).rejects.toThrow('only with a user name');
  await expect(add({ name: 'n', type: 'ntfy', url: hook.url.replace('//', '//a:b@'), token: 't' })).rejects.toThrow(
    'either an access token or a login',
  );
  await expect(change(hook, { token: 't' })).rejects.toThrow('A channel of type webhook has no field token.');
  const stored = await add({ ...mail, username: 'u', password: 'p' });
  expect((await change(stored, { username: null })).mail.username).toBeNull();
  await expect(change(stored, { password: 'p' })).rejects.toThrow('only with a user name');
});

test.for([
  ['ahead of', 'Asia/Tokyo', '21:01', { today: '2027-06-01', days: 2 }, ['2027-05-31', '2027-06-01', '2027-06-02']],
  ['behind', 'America/Los_Angeles', '13:01', { today: '2027-06-02', days: 1 }, ['2027-06-01', '2027-06-02']],
])(
  "the grid shows the missed deadline of a feed whose time zone is %s the viewer's",
  async ([, timezone, time, query, days]) => {
    const { ann, skipTo } = await startWithFeed({ ...DAILY, timezone });
    const status = () => ann.call('status', { query });
    expect((await status()).days).toHaveLength(query.days);
    await skipTo(at(1, time));
    expect(await status()).toMatchObject({ days, feeds: [{ days: expect.arrayContaining(['missing']) }] });
  },
);
