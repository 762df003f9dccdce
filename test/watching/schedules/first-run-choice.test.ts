import { expect, test } from 'vitest';
import { startIndex } from '../../support/indexes.ts';
import { until } from '../../support/scope.ts';
import { at, DAILY, startAt } from '../setting.ts';

async function follow(site, path, firstRun) {
  const { ann, clock, rest } = await startAt(at(1, '05:00'));
  const body = { name: 'daily', ...DAILY, waitFor: '0s', url: `${site.url}/${path}`, follow: true, firstRun };
  const { id } = await ann.call('addSchedule', { body });
  let day = 0;
  async function run() {
    const due = at(++day, '06:00');
    clock.skipTo(due);
    const read = () => ann.call('getSchedule', { id });
    await until('the run to end', async () => {
      await rest();
      const { lastRun } = await read();
      const hasEnded =
        Date.parse(lastRun?.dueAt) === Date.parse(due) && !['waiting', 'fetching'].includes(lastRun.state);
      return hasEnded || clock.skip(1000);
    });
    return { files: ann.files(), firstRun: (await read()).firstRun };
  }
  return run;
}

test.for([{ only: ['a'] }, { except: ['b', 'sub/c'] }])(
  'a first run with %j keeps to that choice until the listing is complete',
  async (firstRun) => {
    let isLocked = true;
    const site = await startIndex(
      { 'd/a': 'a', 'd/b': 'b', 'd/sub/c': 'c' },
      (visit, path) => isLocked && path === 'd/sub/' && !visit.reply(403),
    );
    const run = await follow(site, 'd/', firstRun);
    expect(await run()).toEqual({ files: ['a'], firstRun });
    isLocked = false;
    expect(await run()).toEqual({ files: ['a'], firstRun: 'none' });
    site.files['d/sub/new'] = 'new';
    expect((await run()).files).toEqual(['a', 'sub/new']);
  },
);

test('the unticked links of a range are never fetched', async () => {
  const site = await startIndex({ p1: '1', p2: '2' });
  const run = await follow(site, 'p[1-3]', { except: ['p1'] });
  expect(await run()).toEqual({ files: ['p2'], firstRun: 'all' });
  site.files.p3 = '3';
  expect((await run()).files).toEqual(['p2', 'p3']);
});
