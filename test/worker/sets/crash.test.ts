import { expect, test } from 'vitest';
import { hashOf } from '../../support/bytes.ts';
import { startDataset } from '../../support/datasets.ts';
import { fullOnly } from '../../support/matrix.ts';
import { until } from '../../support/scope.ts';
import { ON_POSTGRES, Program, SHORT_LEASE } from '../../support/towline.ts';
import { beforeAndAfter, startWithTrap } from '../../support/trap.ts';

const COUNT = 8;
const once = (...steps) => beforeAndAfter(...steps).map((step) => [step, 1]);
/** For a call that each file needs: at the first file, in the middle of the set, and at the last file. */
const forEachFile = (...steps) => beforeAndAfter(...steps).flatMap((step) => [1, 4, COUNT].map((time) => [step, time]));

const CRASHES = [
  ['after link', 4],
  ['after commit of committing', 1],
  ...fullOnly([
    ...once('commit of running', 'commit of done'),
    ['before commit of committing', 1],
    // A crash leaves the same files on disk with either database.
    ...(ON_POSTGRES ? [] : [...forEachFile('writev', 'fdatasync', 'link', 'unlink'), ...once('fsync')]),
    ...(ON_POSTGRES ? [] : [['after link', 4, { NO_LINKS: '1' }]]),
  ]),
];

test.for(CRASHES)('a crash %s, time %i, leaves one complete copy of each file of a set', async ([step, time, disk]) => {
  const server = new Program({ ...SHORT_LEASE, TOWLINE_MAX_PER_SITE: '1' });
  const [ann, site] = [await server.addUser('ann'), await startDataset(COUNT)];
  const expected = site.names.map((name, number) => [name, hashOf(site.bodies[number])]);
  const saved = () => ann.files().map((path) => [path, hashOf(ann.read(path))]);
  const add = () => ann.call('addGroup', { body: { url: `${site.url}/` }, headers: { 'idempotency-key': 'set' } });

  const isTrapped = await startWithTrap(server, step, { time, ...disk });
  await add().catch(() => {});
  await until('the crash', isTrapped);
  await server.process.ended;
  expect(expected).toEqual(expect.arrayContaining(saved()));

  await server.start();
  const group = await ann.groupEnded((await add()).id);
  expect([group.status, group.files.done, group.files.total, saved()]).toEqual(['done', COUNT, COUNT, expected]);
  await expect.poll(() => server.staged()).toEqual([]);
});
