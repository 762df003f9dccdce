import { expect, test } from 'vitest';
import { distantCron } from '../support/clock.ts';
import { withTeam } from '../support/team.ts';

test('an expected file lists the schedules that fetch it, among those that the user can see', async () => {
  const { ann, bob, site } = await withTeam({ bob: 'viewer' });
  const schedules = {
    'to the folder': {
      url: `${site.url}/sales_{date}.csv`,
      destination: 'bank',
      folder: 'in/{yesterday}',
      team: 'ops',
    },
    'from the folder': { from: 'ops/bank', fromFolder: 'in/{date}', pattern: '*.csv' },
    'to a parent folder': { url: `${site.url}/d/`, follow: true, destination: 'bank', folder: 'in' },
    'another name': { url: `${site.url}/stock.csv`, destination: 'bank', folder: 'in/{date}', team: 'ops' },
    'another folder': { url: `${site.url}/sales_1.csv`, destination: 'bank', folder: 'out' },
    'named by the site': { url: `${site.url}/get.php?file=a.csv`, folder: 'in/{date}' },
    'another location': { url: `${site.url}/sales_1.csv`, folder: 'in/{date}' },
  };
  for (const [name, settings] of Object.entries(schedules))
    await ann.call('addSchedule', { body: { name, cron: distantCron(), timezone: 'UTC', ...settings } });
  async function namesFor(user, feed) {
    const body = {
      pattern: 'sales_*.csv',
      cron: '0 6 * * *',
      timezone: 'UTC',
      owner: 'me',
      folder: 'in/{date}',
      ...feed,
    };
    const { id } = await ann.call('addFeed', { body });
    return (await user.call('listFeedSchedules', { id })).items.map(({ name }) => name);
  }
  const ofTeam = { connection: 'bank', team: 'ops' };
  expect(await namesFor(ann, { name: 'a', ...ofTeam })).toEqual([
    'from the folder',
    'to a parent folder',
    'to the folder',
  ]);
  expect(await namesFor(bob, { name: 'b', ...ofTeam })).toEqual(['to the folder']);

  expect(await namesFor(ann, { name: 'c', pattern: '*.xml' })).toEqual(['named by the site']);
});
