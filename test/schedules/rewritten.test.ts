import { expect, test } from 'vitest';
import { at, HOUR, startAt } from '../scenarios/setup.ts';
import { hashOf, MiB, noise } from '../support/bytes.ts';
import { serveTree, writeTree } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { until } from '../support/scope.ts';
import { startGateway } from '../support/sftp-gateway.ts';
import { startScheduling } from './schedule-setup.ts';

const [FIRST, SECOND] = [noise(4 * MiB), noise(70_000, 'second')];

test.for(
  sample([
    ['is read again immediately', '0s', false],
    ['when it has stopped changing', '10m', false],
    ['is still unfinished at the next run', '0s', true],
  ]),
)('a file that is rewritten while a schedule fetches it, and %s, is saved once', async ([, settle, overlaps]) => {
  const { ann, clock, partner } = await startAt(at(1, '00:59'));
  const bank = await partner('bank');
  await bank.put('a.csv', FIRST);
  await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
  const timing = { cron: '0 * * * *', timezone: 'UTC', settle, waitFor: '0s' };
  const { id } = await ann.call('addSchedule', { body: { name: 'pull', from: 'bank', pattern: '*.csv', ...timing } });
  const transfers = async () => (await ann.call('list', { query: {} })).items;
  const waitFor = (what, probe) => until(what, async () => (await probe()) || clock.skip(10_000), { everyMs: 5 });
  async function nextRun() {
    const hour = Math.ceil(clock.now() / HOUR) * HOUR;
    clock.skipTo(hour);
    const ended = ({ dueAt, state }) => Date.parse(dueAt) === hour && ['done', 'unchanged', 'nothing'].includes(state);
    return (await waitFor('the run', async () => (await ann.call('listRuns', { id, query: {} })).items.find(ended)))
      .state;
  }

  const first = await waitFor('the fetch', async () => (await transfers()).find(({ bytes }) => bytes > 0));
  if (overlaps) await ann.call('pause', { id: first.id });
  await bank.put('a.csv', SECOND);
  const rewrittenAt = clock.now();
  if (overlaps) expect(await nextRun()).toBe('unchanged');
  await ann.call('changeSettings', { body: { bytesPerSecond: null } });
  if (overlaps) await ann.call('resume', { id: first.id, body: {} });
  await waitFor('the file', () => ann.count('done'));
  if (settle === '10m') expect(clock.now() - rewrittenAt).toBeGreaterThan(600_000);
  expect([await nextRun(), ann.files(), hashOf(ann.read('a.csv'))]).toEqual(['nothing', ['a.csv'], hashOf(SECOND)]);

  await bank.put('a.csv', 'third');
  expect([await nextRun(), ann.files()]).toEqual(['done', ['a (1).csv', 'a.csv']]);
});

test('a file that is rewritten while two schedules fetch it is saved once by each', async () => {
  const { ann, clock, partner } = await startAt(at(1, '00:59'));
  const bank = await partner('bank');
  const [{ id }] = (await ann.call('listConnections', {})).items;
  await ann.call('changeConnection', { id, body: { name: 'bank', ...bank.settings(), maxAtOnce: 2 } });
  await bank.put('a.csv', FIRST);
  await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
  const pull = { from: 'bank', pattern: '*.csv', cron: '0 * * * *', timezone: 'UTC', settle: '0s', waitFor: '0s' };
  const schedules = [];
  for (const name of ['one', 'two'])
    schedules.push(await ann.call('addSchedule', { body: { name, folder: name, ...pull } }));
  const waitFor = (what, probe) => until(what, async () => (await probe()) || clock.skip(10_000), { everyMs: 5 });
  const running = async () => (await ann.call('list', { query: {} })).items.filter(({ bytes }) => bytes > 0);

  await waitFor('both fetches', async () => (await running()).length === 2);
  await bank.put('a.csv', SECOND);
  await ann.call('changeSettings', { body: { bytesPerSecond: null } });
  await waitFor('both files', async () => (await ann.count('done')) === 2);
  const hour = Math.ceil(clock.now() / HOUR) * HOUR;
  clock.skipTo(hour);
  const ended = ({ dueAt, state }) => Date.parse(dueAt) === hour && ['done', 'nothing'].includes(state);
  for (const { id } of schedules)
    await waitFor('the next run', async () => (await ann.call('listRuns', { id, query: {} })).items.some(ended));
  expect(ann.files()).toEqual(['one/a.csv', 'two/a.csv']);
});

test('a schedule saves both files when a mailbox reuses a name while it is read', async () => {
  const { ann, clock } = await startAt(at(1, '00:59'));
  const waiting = [Buffer.from('next')];
  const before = (verb, { held }) => void (verb === 'read' && waiting.length > 0 && held.set('a.csv', waiting.pop()));
  const mailbox = await startGateway({ readOnce: true, lists: true, before });
  mailbox.held.set('a.csv', SECOND);
  await ann.call('addConnection', { body: { name: 'bank', ...mailbox.settings(mailbox.port) } });
  const timing = { cron: '0 * * * *', timezone: 'UTC', settle: '0s', waitFor: '0s' };
  await ann.call('addSchedule', { body: { name: 'pull', from: 'bank', pattern: '*.csv', ...timing } });
  for (const count of [1, 2]) {
    clock.skipTo(at(1, `0${count}:00`));
    await until('the file', async () => (await ann.count('done')) === count || clock.skip(1000), { everyMs: 20 });
  }
  expect(['a.csv', 'a (1).csv'].map((name) => hashOf(ann.read(name)))).toEqual(
    [SECOND, Buffer.from('next')].map((bytes) => hashOf(bytes)),
  );
});

test.for(sample([70_000, 4.3 * MiB]))(
  'a file rewritten to %d bytes during its fetch then counts as unchanged in an index with rounded sizes',
  async (size) => {
    const { ann, add, clock, types } = await startScheduling();
    const { root, url } = await serveTree('Apache with a table', {});
    writeTree(root, { 'a.bin': FIRST });
    await ann.call('changeSettings', { body: { bytesPerSecond: 1000 } });
    const { run } = await add({ url, follow: true });
    clock.skipTo(at(1, '01:00'));
    const { id } = await until('the fetch', async () =>
      (await ann.call('list', { query: {} })).items.find(({ bytes }) => bytes > 0),
    );
    await ann.call('pause', { id });
    writeTree(root, { 'a.bin': noise(Math.round(size), 'second') });
    await ann.call('changeSettings', { body: { bytesPerSecond: null } });
    await ann.call('resume', { id, body: {} });
    await until('the file', async () => (await ann.count('done')) === 1 || clock.skip(1000));
    expect([await run(), await run(), ann.files(), await types()]).toEqual(['unchanged', 'unchanged', ['a.bin'], []]);

    writeTree(root, { 'a.bin': noise(Math.round(size * 1.03), 'third') });
    expect(await run()).toBe('done');
  },
);
