import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { until } from '../support/scope.ts';
import { startProgram } from '../support/towline.ts';
import { percentile, report } from './measure.ts';

const FEEDS = 1000;
const FILES_EACH = 20;

export const feeds = {
  /** Measures from the start of a checker round in which all feeds are due, until the last result is stored. */
  async feeds() {
    const { server, ann } = await startProgram();
    const rows = Array.from({ length: FEEDS }, (_, number) => {
      mkdirSync(join(ann.home, `in/${number}`), { recursive: true });
      for (let file = 0; file < FILES_EACH; file += 1) writeFileSync(join(ann.home, `in/${number}/${file}.csv`), 'x');
      return `feed ${number},in/${number},*.csv,06:00 Europe/Berlin`;
    });
    await ann.call('importFeeds', {
      content: new Blob([['feed,folder,pattern,due_by', ...rows].join('\n')]),
      query: {},
    });

    const seconds = await server.withDatabase(async (database) => {
      const count = async (query) =>
        (await query.select(({ fn }) => fn.countAll().as('count')).executeTakeFirst()).count;
      await until(
        'every file to be counted',
        async () => (await count(database.read.selectFrom('arrivals'))) === FEEDS * FILES_EACH,
        { seconds: 120, everyMs: 500 },
      );
      const rounds = [];
      while (rounds.length < 5) {
        await database.write((sql) => sql.updateTable('feeds').set({ look_at: 0 }).execute());
        await until(
          'the round',
          async () => (await count(database.read.selectFrom('feeds').where('look_at', '=', 0))) === 0,
        );
        const { listed_at: beganAt } = await database.read
          .selectFrom('feeds')
          .select('listed_at')
          .orderBy('listed_at')
          .executeTakeFirst();
        rounds.push((Date.now() - beganAt) / 1000);
      }
      return percentile(rounds, 0.5);
    });
    report(
      `A checking round over 1,000 feeds, each with ${FILES_EACH} files in a folder of its own`,
      `${seconds.toFixed(2)} s`,
      seconds < 2,
      'under 2 s',
    );
  },
};
