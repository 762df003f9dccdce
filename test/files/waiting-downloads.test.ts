// Tests which quota an unfinished download counts against, and which folder its file is saved to.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf, filesBelow } from '../support/account.ts';
import { KiB, noise } from '../support/bytes.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { LATER, withTeam } from '../support/team.ts';
import { startInProcess } from '../support/towline.ts';

const FILE = noise(300 * KiB);

/** Links that contain "slow" stall after 100 KiB on the first request. */
const startSlowSite = () =>
  startSite((visit) =>
    visit.file(FILE, { fault: visit.path.includes('slow') && !visit.from && { at: 100 * KiB, kind: 'stall' } }),
  );

async function halfFetched(user, url, rest) {
  const { id } = await user.queue(url, rest);
  await user.when(id, ({ bytes }) => bytes === 100 * KiB);
  await user.call('pause', { id });
  return user.when(id, ({ status }) => status === 'queued');
}

test.for([undefined, 'media'])(
  'unfinished downloads follow their folder through a rename in %s',
  async (destination) => {
    const { ann } = await startInProcess();
    const root = destination ? tempFolder() : ann.home;
    mkdirSync(join(root, 'in'), { recursive: true });
    if (destination) await ann.call('addConnection', { body: { name: 'media', type: 'folder', root } });
    const gate = {};
    const renamed = new Promise((resolve) => Object.assign(gate, { open: resolve }));
    const [slow, held] = [await startSlowSite(), await startSite((visit) => renamed.then(() => visit.file(FILE)))];
    const paused = await halfFetched(ann, `${slow.url}/slow`, { destination, folder: 'in/sub' });
    const later = await ann.queue(`${slow.url}/later`, { destination, folder: 'in', ...LATER });
    const beside = await ann.queue(`${slow.url}/beside`, { destination, folder: 'in 2', ...LATER });
    const running = await ann.queue(`${held.url}/running`, { destination, folder: 'in' });
    await expect.poll(() => held.visits.length).toBe(1);

    await ann.call('renameFile', { query: { location: destination }, body: { path: 'in', name: 'out' } });
    gate.open();
    for (const { id } of [paused, later, beside]) await ann.call('resume', { id, body: {} });
    for (const { id } of [paused, later, beside, running]) await ann.ended(id);
    await expect.poll(() => filesBelow(root)).toEqual(['in 2/beside', 'out/later', 'out/running', 'out/sub/slow']);
    expect([held.visits.length, (await ann.call('list', { query: { search: 'out' } })).total]).toEqual([1, 3]);
  },
);

test('Save with a stamp from a folder listing does not return a newer file with the same name', async () => {
  const { ann } = await startInProcess();
  ann.write('a', 'listed');
  const [{ stamp }] = (await ann.call('listFolder')).items;
  const save = async () => (await ann.fetch(`/files/content?path=a&stamp=${encodeURIComponent(stamp)}`)).status;
  expect(await save()).toBe(200);
  await ann.call('renameFile', { body: { path: 'a', name: 'b' } });
  ann.write('a', 'another');
  expect(await save()).toBe(404);
});

test("bytes that are staged for a team count against their sender's quota", async () => {
  const { ann, bob, setRole } = await withTeam({ bob: 'operator' }, { kind: 'sftp' });
  const site = await startSlowSite();
  await ann.call('changeUser', { id: bob.id, body: { quotaBytes: 350 * KiB } });
  const { id } = await halfFetched(bob, `${site.url}/slow`, { destination: 'bank' });
  expect([(await bob.call('space')).keptBytes, (await bob.call('listKept')).items]).toMatchObject([
    100 * KiB,
    [{ id }],
  ]);
  for (const destination of ['bank', null])
    expect(endOf(await bob.download(`${site.url}/a`, { destination }))).toBe('failed quota_exceeded');
  const upload = { query: { name: 'u', destination: 'bank' }, content: new Blob([FILE]) };
  await expect(bob.call('upload', upload)).rejects.toMatchObject({ code: 'no_room' });
  await setRole('bob', null);
  expect((await bob.call('space')).keptBytes).toBe(0);
});

test('a paused download to a server folder does not count against any quota', async () => {
  const { ann } = await startInProcess();
  const site = await startSlowSite();
  await ann.call('changeUser', { id: ann.id, body: { quotaBytes: 350 * KiB } });
  await ann.call('addConnection', { body: { name: 'media', type: 'folder', root: tempFolder() } });
  await halfFetched(ann, `${site.url}/slow`, { destination: 'media' });
  expect([(await ann.call('space')).keptBytes, (await ann.call('listKept')).items]).toEqual([0, []]);
  expect(endOf(await ann.download(`${site.url}/a`))).toBe('done');
});

test('a group that is still being listed follows its folder through a rename', async () => {
  const { ann } = await startInProcess();
  ann.write('in/old', '');
  let answer = null;
  const site = await startSite((visit) => {
    if (visit.path !== '/') return visit.file(FILE);
    answer = () => visit.reply(200, { 'content-type': 'text/html' }, '<a href="a.zip">a</a> <a href="b.zip">b</a>');
  });
  const { id } = await ann.call('addGroup', { body: { url: `${site.url}/`, folder: 'in' } });
  await expect.poll(() => answer).not.toBeNull();
  await ann.call('renameFile', { body: { path: 'in', name: 'out' } });
  answer();
  expect([(await ann.groupEnded(id)).folder, ann.files()]).toEqual(['out', ['out/a.zip', 'out/b.zip', 'out/old']]);
});
