import { sql as raw } from 'kysely';
import { expect, test } from 'vitest';
import { up } from '../../server/src/db/migrations/015-accounts.ts';
import { PASSWORD } from '../support/account.ts';
import { tempFolder } from '../support/scope.ts';
import { withTeam } from '../support/team.ts';
import { ON_POSTGRES } from '../support/towline.ts';

test('the upgrade keeps roles that came from groups, expires password sessions with such roles, and resets an unusable default location', async () => {
  const { server, ann, bob, teamId, setRole } = await withTeam({ bob: 'manager' });
  const cat = await server.addUser('cat', { admin: true });
  for (const user of [ann, cat]) {
    await user.call('addConnection', { body: { name: 'media', type: 'folder', root: tempFolder() } });
    await user.call('changeDefaultLocation', { body: { destination: 'media', folder: '' } });
  }
  for (const user of [bob, cat]) await user.call('login', { body: { name: user.name, password: PASSWORD } });
  const earlierState = [
    'drop table group_roles',
    'alter table identities drop column in_admin_group',
    'alter table audit drop column subject_id',
    `insert into identities (issuer, subject, name, user_id) values ('https://auth.example', '7', 'bob', '${bob.id}')`,
    `update memberships set given_role = null where user_id = '${bob.id}'`,
    `update users set admin = 0 where id = '${cat.id}'`,
  ];
  await server.withDatabase((database) =>
    database.write(async (sql) => {
      for (const statement of earlierState) await raw.raw(statement).execute(sql);
      await up(sql, ON_POSTGRES ? 'postgres' : 'sqlite');
    }),
  );

  expect([await ann.call('getDefaultLocation'), await cat.call('getDefaultLocation')]).toMatchObject([
    { destination: 'media' },
    { destination: null },
  ]);
  await setRole('bob', 'viewer');
  expect((await ann.call('getTeam', { id: teamId })).members[1]).toEqual({
    name: 'bob',
    role: 'viewer',
    byGroup: true,
  });
  server.clock.skip(25 * 3_600_000);
  expect([(await bob.call('listSessions')).items.length, (await cat.call('listSessions')).items.length]).toEqual([
    0, 1,
  ]);
});
