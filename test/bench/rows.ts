import { sql as raw } from 'kysely';
import { NO_NOTIFIER } from '../../server/src/db/notifier.ts';
import { indexNextBatch } from '../../server/src/db/search-index.ts';
import { systemClock } from '../../server/src/lib/clock.ts';
import { Changes } from '../../server/src/queue/changes.ts';
import { createJobQueue } from '../../server/src/queue/job-queue.ts';
import { newDatabase, runSql, startPostgres } from '../support/postgres.ts';
import { transferRow } from '../support/rows.ts';
import { startSite } from '../support/site.ts';
import { Program } from '../support/towline.ts';
import { percentile, report, secondsOf } from './measure.ts';

const SIZES = [100_000, 1_000_000];
const ROWS_PER_STATEMENT = 20_000;

/**
 * Inserts `count` transfers. Half of the rows are history, and one in fifty of those failed. The other half is a
 * worst-case queue. Its front, a tenth of all rows, is scheduled for next year. The remaining rows wait for one site
 * that is at its concurrency limit.
 */
function seed(server, user, site, count) {
  const [isHistory, isForLater] = [raw`n < ${raw.lit(count * 0.5)}`, raw`n < ${raw.lit(count * 0.6)}`];
  const row = transferRow(user, 0, {
    id: raw`'seed-' || n`,
    url: `${site.url}/a.mp3`,
    site: site.url,
    search_text: raw`'podcasts/episode-' || n || '.mp3 http://example.com/shows/episode-' || n || '.mp3'`,
    status: raw`case when not ${isHistory} then 'queued' when n % 50 = 0 then 'failed' else 'done' end`,
    ended_at: raw`case when ${isHistory} then ${raw.lit(Date.now())} end`,
    due_at: raw`case when not ${isHistory} and ${isForLater} then ${raw.lit(Date.now() + 365 * 86_400_000)} else 0 end`,
  });
  const values = Object.values(row).map((value) => (typeof value === 'object' ? value : raw.lit(value)));
  return server.withDatabase(async (database) => {
    for (let first = 0; first < count; first += ROWS_PER_STATEMENT) {
      const last = raw.lit(first + ROWS_PER_STATEMENT - 1);
      await database.write((sql) =>
        raw`with recursive numbers (n) as (select ${raw.lit(first)} union all select n + 1 from numbers where n < ${last})
          insert into transfers (${raw.join(Object.keys(row).map((name) => raw.ref(name)))})
          select ${raw.join(values)} from numbers`.execute(sql),
      );
    }
  });
}

/**
 * Runs the contenders alternately, and returns the median time of each in milliseconds. A contender resolves to the
 * seconds that it took.
 */
async function mediansMs(contenders, turns) {
  const times = contenders.map(() => []);
  for (let turn = 0; turn < turns; turn += 1)
    for (const [index, contender] of contenders.entries()) times[index].push(await contender());
  return times.map((each) => percentile(each, 0.5) * 1000);
}

/**
 * Returns a function that completes a running transfer and times the next claim. That claim fills the free slot and
 * then finds that nothing else may run.
 */
function claimTimer(database) {
  const log = { info() {}, warn() {}, error: console.error };
  const context = { database, clock: systemClock, log, changes: new Changes(NO_NOTIFIER) };
  const queue = createJobQueue(context, { maxBackground: 16, maxPerSite: 4, workerLeaseMs: 1 }, AbortSignal.abort());
  const claimant = { isOurs: () => true, hasReleasedSite: () => false, setSizeFor: () => 1, isPaused: () => false };
  const running = [];
  return async () => {
    const commit = { path: 'a.mp3', size: 1, sha256: '' };
    if (running.length > 0)
      await queue.finishMany([[running.shift(), { kind: 'done', commit, delivery: null, speeds: null }]]);
    const seconds = await secondsOf(async () =>
      running.push(...(await queue.claim(claimant)).sets.flatMap(({ jobs }) => jobs)),
    );
    if (running.length !== 4) throw new Error(`${running.length} are running, and not the site's 4.`);
    return seconds;
  };
}

async function measure(label, settingsFor, afterSeeding = () => {}) {
  const site = await startSite(() => {});
  const [servers, anns] = [[], []];
  for (const count of SIZES) {
    const server = new Program(await settingsFor());
    anns.push(await server.addUser('ann'));
    await seed(server, anns.at(-1), site, count);
    await server.withDatabase(async (database) => {
      while (await indexNextBatch(database));
    });
    await afterSeeding(server);
    servers.push(server);
  }
  const show = (work, [small, large], mostMs = 2 * small) =>
    report(
      `${label}, ${work}`,
      `${small.toFixed(1)} ms at 100,000 rows; ${large.toFixed(1)} ms at 1,000,000; ratio ${(large / small).toFixed(2)}`,
      large <= mostMs,
      mostMs && `at most ${mostMs.toFixed(1)} ms`,
    );

  await servers[0].withDatabase((small) =>
    servers[1].withDatabase(async (large) => show('a claim', await mediansMs([small, large].map(claimTimer), 200))),
  );
  for (const server of servers) await server.start();
  const calling = (name, query, turns = 50) =>
    mediansMs(
      anns.map((ann) => () => secondsOf(() => ann.call(name, { query }))),
      turns,
    );
  show('the first page', await calling('list', {}));
  show('a page of the oldest', await calling('list', { cursor: '1000' }));
  show('a page by status', await calling('list', { status: 'failed,cancelled' }));
  show('the overview', await calling('overview'));
  show('a search for a rare word', await calling('list', { search: 'episode-4242.' }, 7), 50);
  show('a search for a common word', await calling('list', { search: 'episode' }, 7), null);
}

export const rows = {
  'rows-sqlite': () => measure('SQLite', () => ({})),
  async 'rows-postgres'() {
    const postgres = await startPostgres({ durable: true });
    // Vacuum now, or autovacuum would start in the middle of the measurement.
    const vacuum = ({ settings }) => runSql(settings.TOWLINE_DATABASE_URL, 'vacuum analyze');
    await measure('PostgreSQL', async () => ({ TOWLINE_DATABASE_URL: await newDatabase(postgres.url) }), vacuum);
  },
};
