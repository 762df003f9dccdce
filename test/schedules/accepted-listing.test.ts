import { expect, test } from 'vitest';
import { at } from '../scenarios/setup.ts';
import { rssOf, startIndex } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { startMockFtp } from '../support/mock-ftp.ts';
import { startScheduling } from './schedule-setup.ts';

const badLine = (text) => ({ text: `${text}ls: cannot access x: Permission denied\r\n` });
const cut = () => ({ end: '226 Output truncated to 2 matches' });

async function start(damage, settingsFor) {
  const [world, ftp] = [await startScheduling(), await startMockFtp({ files: { 'a.csv': 'a', 'b.csv': 'b' }, damage })];
  await world.ann.call('addConnection', { body: { name: 'bank', ...ftp.settings() } });
  const schedule = await world.add({ settle: '0s', ...settingsFor(ftp) });
  const accept = () => world.ann.call('acceptScheduleChange', { id: schedule.id }).then(world.rest);
  const outcome = async () => [await schedule.run(), (await schedule.read()).isIncomplete];
  return { ...world, ...schedule, ftp, accept, outcome };
}

test.for(
  sample([
    ['a connection', badLine, () => ({ from: 'bank' }), ['a.csv', 'b.csv']],
    ['a followed connection', badLine, () => ({ from: 'bank', follow: true, firstRun: 1 }), ['b.csv']],
    ['a followed link', cut, ({ url }) => ({ url: `${url}/`, follow: true }), ['a.csv', 'b.csv']],
  ]),
)(
  'an incomplete listing of %s stays accepted until the listing is complete again',
  async ([, damage, settings, files]) => {
    const { ann, ftp, accept, outcome, runs, types } = await start(damage, settings);
    expect(await outcome()).toEqual(['failed', true]);
    await accept();
    const note = expect.stringMatching(/^1 left out\. .* has been accepted\.$/);
    expect(await runs()).toMatchObject([{ state: 'done', note }]);
    expect([ann.files(), await types()]).toEqual([files, ['schedule.failed', 'schedule.recovered']]);

    ftp.files['c.csv'] = 'c';
    expect([await outcome(), (await runs())[0].note]).toEqual([['done', false], note]);
    Object.assign(ftp, { damage: null }).files['d.csv'] = 'd';
    expect(await outcome()).toEqual(['done', false]);
    ftp.damage = damage;
    expect(await outcome()).toEqual(['failed', true]);
  },
);

test("a run's group fails while the listing is incomplete, and is done once the listing is accepted", async () => {
  const { ann, accept, outcome, channel } = await start(cut, ({ url }) => ({ url: `${url}/`, follow: true }));
  const hook = await channel('chat', { events: ['transfer.done'] });
  const groups = async () => (await ann.call('overview')).groups;
  await outcome();
  await ann.call('retryFailed');
  const error = { message: expect.stringMatching(/listing is incomplete.*See the Schedules page/) };
  expect(await groups()).toMatchObject([{ status: 'failed', files: { done: 2 }, error, canRetry: false }]);
  await accept();
  expect(await groups()).toMatchObject([{ status: 'done', error: null, leftOutCount: 1 }]);
  await expect.poll(() => hook.types().filter((type) => type === 'transfer.done')).toHaveLength(1);
});

test("a run's group is not done while the files of a repeated listing settle", async () => {
  const settings = ({ url }) => ({ url: `${url}/`, follow: true, settle: '30s' });
  const { ann, ftp, clock, rest, accept, outcome, channel } = await start(cut, settings);
  const hook = await channel('chat', { events: ['transfer.done'] });
  await outcome();
  ftp.damage = null;
  ftp.files['c.csv'] = 'c';
  await accept();
  expect((await ann.call('overview')).groups).toMatchObject([{ status: 'failed', files: { total: 2 } }]);
  clock.skip(31_000);
  await rest();
  expect((await ann.call('overview')).groups).toMatchObject([{ status: 'done', files: { done: 3 } }]);
  await expect.poll(() => hook.types().filter((type) => type === 'transfer.done')).toHaveLength(1);
});

test.for([
  ['recovers', ['done'], ['4 files']],
  ['gets another link', ['done', 'failed'], ['2 files']],
])('a waiting run that %s reports only complete groups as done', async ([change, statuses, sizes]) => {
  const { ann, add, clock, rest, channel, alerts } = await startScheduling();
  await channel('chat', { events: ['transfer.done'] });
  let isBusy = true;
  const files = { 'd/a': 'a', 'd/b': 'b', 'd/sub/c': 'c', 'd/sub/d': 'd', 'other/x': 'x', 'other/y': 'y' };
  const site = await startIndex(files, (visit, path) => path === 'd/sub/' && isBusy && !visit.reply(503));
  const { edit } = await add({ url: `${site.url}/d/`, follow: true, waitFor: '30m' });
  clock.skipTo(at(1, '01:00'));
  await rest();
  if (change === 'recovers') isBusy = false;
  else await edit({ url: `${site.url}/other/` });
  clock.skipTo(at(1, '01:10'));
  await rest();
  expect((await ann.call('overview')).groups.map(({ status }) => status).sort()).toEqual(statuses);
  const done = (await alerts()).filter(({ type }) => type === 'transfer.done');
  expect(done.map(({ body }) => body.split(',')[0])).toEqual(sizes);
});

test('an acceptance covers one problem, and is not offered after a failed listing or for another folder', async () => {
  const { ftp, accept, outcome, edit, read } = await start(badLine, () => ({ from: 'bank', follow: true }));
  await outcome();
  await accept();
  ftp.damage = cut;
  expect(await outcome()).toEqual(['failed', true]);
  ftp.refuse = (line) => line.startsWith('LIST') && '451 Try again later';
  expect(await outcome()).toEqual(['failed', false]);
  ftp.refuse = null;
  expect(await outcome()).toEqual(['failed', true]);
  await edit({ fromFolder: 'other' });
  expect((await read()).isIncomplete).toBe(false);
});

test('a later page of an RSS feed can be accepted as missing, but not if it is only temporarily unavailable', async () => {
  const { add } = await startScheduling();
  const feed = rssOf([{ guid: 1, title: 'One', day: '2026-01-01', url: '/1.mp3' }]).replace(
    '<item>',
    '<link xmlns="http://www.w3.org/2005/Atom" rel="next" href="/page2"/><item>',
  );
  const site = await startIndex(
    { feed, '1.mp3': '\0' },
    (visit, path) => path === 'page2' && !visit.reply(site.status),
  );
  const { run, read } = await add({ url: `${site.url}/feed`, follow: true });
  for (site.status of [404, 503]) {
    await run();
    const { failing, isIncomplete } = await read();
    expect([isIncomplete, failing.note.includes('Accept')]).toEqual(Array(2).fill(site.status === 404));
  }
});
