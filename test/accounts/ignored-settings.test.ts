// An account or server setting either takes effect or is refused. It is never silently ignored.
import { expect, test } from 'vitest';
import { readConfig, unknownSettings } from '../../server/src/app/config.ts';
import { startInProcess } from '../support/towline.ts';

const insertRow = (server, table, row) =>
  server.withDatabase((database) => database.write((sql) => sql.insertInto(table).values(row).execute()));

test("setting a team's groups requires single sign-on, but a team with stored groups can still be edited", async () => {
  const { server, ann } = await startInProcess();
  const { id } = await ann.call('addTeam', { body: { name: 'ops', groups: { viewer: '' } } });
  const change = (body) => ann.call('changeTeam', { id, body });
  await expect(change({ groups: { viewer: 'desk' } })).rejects.toThrow('single sign-on');
  await insertRow(server, 'team_groups', { team_id: id, role: 'viewer', name: 'desk' });
  expect(await change({ name: 'pay', groups: { viewer: 'desk' } })).toMatchObject({ name: 'pay' });
});

test('a speed period that earlier periods fully cover is refused, unless it is already stored', async () => {
  const { server, ann } = await startInProcess();
  const periods = (...ranges) => ranges.map(([from, to]) => ({ from, to, bytesPerSecond: 5000 }));
  const save = (speedPeriods) => ann.call('changeSettings', { body: { speedPeriods } });
  const hidden = periods(['22:00', '03:00'], ['03:00', '06:00'], ['23:00', '05:00']);
  await expect(save(hidden)).rejects.toThrow('from 23:00 to 05:00 would never apply');
  await save(periods(['08:00', '12:00'], ['13:00', '18:00'], ['09:00', '17:00']));
  await server.withDatabase((database) => database.write((sql) => sql.deleteFrom('settings').execute()));
  await insertRow(server, 'settings', { name: 'speedPeriods', value: JSON.stringify(hidden) });
  const stored = await ann.call('settings');
  expect(await ann.call('changeSettings', { body: stored })).toEqual(stored);
});

test('a misspelled successor or filter parameter, a reversed date range and a missing password are refused', async () => {
  const { server, ann } = await startInProcess();
  const bob = await server.addUser('bob');
  const replies = [
    await ann.fetch(`/users/${bob.id}?handTo=ann`, { method: 'DELETE' }),
    await ann.fetch('/audit?user=bob'),
    await ann.fetch('/audit?since=2027-02-01T00:00:00Z&before=2027-01-01T00:00:00Z'),
    await ann.fetch('/users', { method: 'POST', body: '{"name":"cat"}' }),
  ];
  expect(await Promise.all(replies.map(async (reply) => (await reply.json()).code))).toEqual(
    Array(4).fill('invalid_input'),
  );
});

test('creating a token again with the same idempotency key applies the new label', async () => {
  const { ann } = await startInProcess();
  for (const label of ['old', 'new'])
    await ann.fetch('/account/tokens', {
      method: 'POST',
      headers: { 'idempotency-key': 'k' },
      body: JSON.stringify({ label }),
    });
  expect((await ann.call('listTokens')).items.map(({ label }) => label).sort()).toEqual(['new', 'tests']);
});

const SSO = { TOWLINE_OIDC_ISSUER: 'https://auth.example', TOWLINE_OIDC_CLIENT_ID: 'a', TOWLINE_OIDC_GROUP: '*' };

test.each([
  [{ TOWLINE_OIDC_GROUP: 'staff' }, 'TOWLINE_OIDC_ISSUER is missing'],
  [{ TOWLINE_OIDC_CLIENT_SECRET: 'x' }, 'TOWLINE_OIDC_ISSUER is missing'],
  [{ ...SSO, TOWLINE_OIDC_ADMIN_GROUP: '*' }, 'name of one group'],
  [{ TOWLINE_SECRET_KEY: 'k'.repeat(40), TOWLINE_SECRET_KEY_FILE: 'key' }, 'Set only one'],
])('the environment %j is refused', (settings, reason) => {
  expect(() => readConfig(settings)).toThrow(reason);
});

test('misspelled environment variables are reported as unknown', () => {
  const names = 'PORT URL TOKEN ALLOWED_HOSTS SERVICE_HOST PORT_8420_TCP'.split(' ');
  expect(unknownSettings(Object.fromEntries(names.map((name) => [`TOWLINE_${name}`, '1'])))).toEqual([
    'TOWLINE_ALLOWED_HOSTS',
  ]);
});
