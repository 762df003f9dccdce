import { expect, test } from 'vitest';
import { distantCron } from '../support/clock.ts';
import { startInProcess } from '../support/towline.ts';

test('an admin can see which feeds and schedules will be removed with a user', async () => {
  const { server, ann } = await startInProcess();
  const bob = await server.addUser('bob');
  const feed = { pattern: '*.csv', every: '1h', owner: 'me' };
  await ann.call('addFeed', { body: { name: 'not his', ...feed } });
  await bob.call('addFeed', { body: { name: 'sales', ...feed } });
  await bob.call('addSchedule', {
    body: { name: 'eod', cron: distantCron(), timezone: 'UTC', url: 'http://127.0.0.1:9/a' },
  });
  const dependents = { feeds: ['sales'], schedules: ['eod'], connections: [], channels: [] };
  expect(await ann.call('userDependents', { id: bob.id })).toEqual(dependents);
  await expect(bob.call('userDependents', { id: ann.id })).rejects.toThrow('Only an admin');

  expect((await ann.fetch(`/users/${bob.id}`, { method: 'DELETE' })).status).toBe(204);
  expect(server.events.find(({ event }) => event === 'user.removed')).toMatchObject(dependents);
  await expect(ann.call('userDependents', { id: bob.id })).rejects.toThrow('no account');
});
