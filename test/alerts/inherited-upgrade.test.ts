import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { up } from '../../server/src/db/migrations/016-alerts.ts';
import { at, DAILY, startAt } from '../scenarios/setup.ts';

test("the upgrade marks channels from an earlier hand-over as inherited, and leaves the successor's own channels unchanged", async () => {
  const { ann, server, channel } = await startAt(at(1, '00:30'));
  const bob = await server.addUser('bob');
  await channel('hers', { events: ['schedule.failed'] });
  const add = (name) => bob.call('addChannel', { body: { name, type: 'slack', url: server.url } });
  const [phone] = [await add('phone'), await add('slack')];
  const schedule = await bob.call('addSchedule', { body: { ...DAILY, name: 'nightly', url: `${server.url}/a` } });
  await ann.call('removeUser', { id: bob.id, query: { handToUser: 'ann' } });
  await ann.call('changeChannel', { id: phone.id, body: { name: 'renamed' } });

  const links = await server.withDatabase((database) =>
    database.write(async (db) => {
      // Recreate the state in which the previous release left a hand-over.
      for (const statement of [
        'drop index alerts_by_subject',
        'drop table outage_channels',
        'drop table fallback_channels',
        'alter table channels drop column inherited',
        `update channels set events = '["schedule.nothing","schedule.failed"]' where name = 'renamed'`,
      ])
        await sql.raw(statement).execute(db);
      await up(db, server.settings.TOWLINE_DATABASE_URL ? 'postgres' : 'sqlite');
      return db.selectFrom('fallback_channels').selectAll().execute();
    }),
  );
  expect(links).toEqual([{ subject_id: schedule.id, channel_id: phone.id }]);
  expect((await ann.call('listChannels')).items).toMatchObject([
    { name: 'hers', inherited: false, events: ['schedule.failed'] },
    { name: 'renamed', inherited: true },
    { name: 'slack', inherited: true },
  ]);
});
