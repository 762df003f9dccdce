// Tests migration 017 on schedules whose transfers have been cleared from the history. test/upgrade covers schedules
// that still have their transfers.
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { up } from '../../server/src/db/migrations/017-schedules.ts';
import { anchors, sendPage } from '../support/indexes.ts';
import { startPodcast, startScheduling } from './schedule-setup.ts';

const UNDO = [
  'drop table schedule_failures',
  ...['document', 'outage', 'empty_alarm'].map((column) => `alter table schedules drop column ${column}`),
  ...['first_due_at', 'position'].map((column) => `alter table run_files drop column ${column}`),
  `update run_files set saved = replace(saved, '"locationId":', '"connectionId":null,"unused":')`,
];

async function migrateAgain(server) {
  await server.stop();
  await server.withDatabase((database) =>
    database.write(async (db) => {
      for (const statement of UNDO) await sql.raw(statement).execute(db);
      await up(db, db.dialect);
    }),
  );
  await server.start();
}

async function followedBy(userName) {
  const [world, site] = [await startScheduling(), await startPodcast()];
  const user = userName === 'ann' ? world.ann : await world.server.addUser(userName);
  site.publish('one', '2026-01-01');
  const schedule = await world.add({ url: site.feed, follow: true, keepLast: 1 }, user);
  await schedule.run();
  await user.call('clearHistory');
  return { ...world, user, site, schedule };
}

test('a page instead of the RSS feed fails the run, and keepLast still counts the old files', async () => {
  const { server, ann, site, schedule } = await followedBy('ann');
  await migrateAgain(server);
  site.answer = (visit) => sendPage(visit, anchors('/jingle.mp3'));
  expect([await schedule.run(), ann.files()]).toEqual(['failed', ['2026-01-01 one.mp3']]);
  site.answer = null;
  site.publish('two', '2026-01-02');
  expect([await schedule.run(), ann.files()]).toEqual(['done', ['2026-01-02 two.mp3']]);
});

test("a file saved before a hand-over is not deleted from the successor's home", async () => {
  const { server, ann, user, site, schedule, put } = await followedBy('bob');
  put('2026-01-01 one.mp3', user.read('2026-01-01 one.mp3'));
  await ann.call('removeUser', { id: user.id, query: { handToUser: 'ann' } });
  schedule.account = ann;
  await migrateAgain(server);
  site.publish('two', '2026-01-02');
  expect([await schedule.run(), ann.files()]).toEqual(['done', ['2026-01-01 one.mp3', '2026-01-02 two.mp3']]);
});
