import { expect, test } from 'vitest';
import { at, DAILY, startAt } from '../scenarios/setup.ts';

const importAs = (user, csv, query = {}) => user.call('importFeeds', { content: new Blob([csv]), query });
const exportOf = async (user) => (await user.api.send('exportFeeds')).text();

test('an import reports every invalid row, for any kind of error', async () => {
  const { ann } = await startAt(at(1, '00:30'));
  const forwarded = {
    ...DAILY,
    name: 'loop',
    pattern: '*',
    owner: 'me',
    forwardTo: { destination: null, folder: 'out' },
  };
  await ann.call('addFeed', { body: forwarded });
  const rows = [
    'feed,folder,pattern,due_by,channels',
    'a,in,*,06:00 UTC,,surplus',
    'b,in,*,06:00 UTC,nobody',
    'good,in,*,06:00 UTC,',
    'loop,out,*,06:00 UTC,',
    ...Array.from({ length: 150 }, (_, index) => `late ${index},in,*,soon,`),
  ];
  const { message, errors } = await importAs(ann, rows.join('\n')).catch((error) => error);
  expect(errors.map(({ field }) => field)).toEqual(
    [2, 3, 5, ...Array.from({ length: 150 }, (_, index) => index + 6)].map((number) => `row ${number}`),
  );
  expect(message).toMatch(
    /more cells.*no channel named "nobody".*the folder in which it arrives.*Also invalid: row 6, .* row 155\.$/,
  );
  expect((await ann.call('listFeeds')).items).toHaveLength(1);
});

test("a team's import reports each row that lacks a connection", async () => {
  const { ann } = await startAt(at(1, '00:30'));
  await ann.call('addTeam', { body: { name: 'ops', joins: true } });
  await expect(importAs(ann, 'feed,pattern,due_by\na,*,every 1h\nb,*,every 1h', { team: 'ops' })).rejects.toThrow(
    /Row 2: .*no personal files.*Row 3: /,
  );
});

test('an export recreates the same feeds in another account, and escapes text that a spreadsheet would interpret', async () => {
  const { ann, server } = await startAt(at(1, '00:30'));
  const bob = await server.addUser('bob');
  const channels = ['night, shift', 'a;b', 'the "boss"', 'plain'];
  for (const user of [ann, bob])
    for (const name of channels) await user.call('addChannel', { body: { name, type: 'slack', url: server.url } });
  for (const feed of [
    { ...DAILY, name: '007', folder: '2027/01', owner: '=SUM(A1)', contact: '+49 30 1', grace: '90m', channels },
    { name: 'two  spaces', folder: 'to:do', pattern: 'a\u00a0b*', every: '1.5h', owner: "'@ann", channels: ['plain'] },
    { name: 'zone', folder: 'in/{date:HH:mm}', cron: '0 6,18 * * 1-5', timezone: 'Japan', grace: '500ms' },
  ])
    await ann.call('addFeed', { body: { pattern: '*.csv', owner: 'Finance', ...feed } });
  const settingsOf = async (user) =>
    (await user.call('listFeeds')).items.map(({ id, nextDeadlineAt, problem, ...settings }) => settings);
  const [before, csv] = [await settingsOf(ann), await exportOf(ann)];
  expect(csv).toContain("'007,'2027/01,*.csv,06:00 UTC,no,'+49 30 1,'=SUM(A1),90m,");
  await importAs(ann, csv, { timezone: 'Europe/Berlin' });
  await importAs(bob, csv);
  expect([await settingsOf(ann), await settingsOf(bob)]).toEqual([before, before]);
});
