import { mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import BetterSqlite from 'better-sqlite3';
import { Kysely, SqliteDialect, sql } from 'kysely';
import { openPostgres } from '../../server/src/db/postgres/postgres.ts';
import { SkippingClock } from '../support/clock.ts';
import { startHook } from '../support/inbox.ts';
import { PARTNERS } from '../support/partners.ts';
import { onEnd, until } from '../support/scope.ts';
import { startInProcess } from '../support/towline.ts';

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;

/** Skips the integrity check and the migrations, which take longer than most waits. */
async function readSqlite(path, work) {
  const database = new BetterSqlite(path, { fileMustExist: true });
  return work({ read: new Kysely({ dialect: new SqliteDialect({ database }) }) }).finally(() => database.close());
}

/** Starts a server whose clock begins at `time`. */
export async function startAt(time, settings = {}) {
  const clock = new SkippingClock(Date.parse(time));
  const { server, ann } = await startInProcess(settings, { clock });

  const opened = new Map();
  /**
   * On PostgreSQL the database stays open, because opening it takes longer than most waits. SQLite is reopened each
   * time, because a test may replace its file.
   */
  function withDatabase(work) {
    const url = server.settings.TOWLINE_DATABASE_URL;
    if (!url) return readSqlite(join(server.dataDir, 'towline.db'), work);
    if (!opened.has(url))
      opened.set(
        url,
        openPostgres(url, { idleTimeoutMs: MINUTE, queryTimeoutMs: 0 }).then(
          (database) => onEnd(() => database.close()) ?? database,
        ),
      );
    return opened.get(url).then(work);
  }

  /** Moves the clock, and waits until every feed has been checked since the new time. */
  async function skipTo(later) {
    const time = new Date(later).getTime();
    clock.skipTo(time);
    const isBehind = (feed) => feed.or([feed('look_at', '<=', time), feed('looked_at', '>', clock.now())]);
    await withDatabase(({ read }) =>
      until(
        'the checker',
        async () => !(await read.selectFrom('feeds').select('id').where(isBehind).executeTakeFirst()),
        {
          everyMs: 3,
        },
      ),
    );
  }

  /** Moves the clock in small steps until Towline is idle. */
  function rest() {
    const from = clock.now();
    const busy = (now) => sql`
      select 1 from feeds where look_at <= ${from} or looked_at > ${now} or retiming is not null
      union all select 1 from schedules where due_at <= ${now} or timed_at > ${now}
      union all select 1 from runs where look_at <= ${now}
      union all select 1 from clock_mark where at > ${now}
      union all select 1 from transfers where ended_at is null and hold is null and (due_at <= ${now} or outdated is not null)
      union all select 1 from outbox join channels on id = channel_id where failing is null`;
    return withDatabase(({ read }) =>
      until(
        'Towline to rest',
        async () => (await busy(clock.now()).execute(read)).rows.length === 0 || clock.skip(250),
        {
          everyMs: 2,
        },
      ),
    );
  }

  /** Adds a webhook channel. `types()` returns the types of the messages that it has received. */
  async function channel(name, more) {
    const hook = await startHook();
    const { id } = await ann.call('addChannel', { body: { name, type: 'webhook', url: hook.url, ...more } });
    return Object.assign(hook, { id, types: () => hook.messages().map(({ type }) => type) });
  }

  /** Adds a connection to a new folder. `rename` changes the connection's name. */
  async function partner(name) {
    const folder = await PARTNERS.folder();
    const { id } = await ann.call('addConnection', { body: { name, ...folder.settings() } });
    const rename = (to) => ann.call('changeConnection', { id, body: { name: to, ...folder.settings() } });
    return { ...folder, id, rename };
  }

  /** Writes a file to the user's home, with a modification time from the server's clock. */
  function put(path, content = 'store,amount\n', at = clock.now()) {
    const file = join(ann.home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
    utimesSync(file, at / 1000, at / 1000);
  }

  /** Moves the clock so that the feed checker sees the current files, and again so that they settle. */
  async function settle() {
    for (const seconds of [61, 61]) await skipTo(clock.now() + seconds * 1000);
  }

  const alerts = async (type) =>
    (await ann.call('listAlerts')).items.filter((alert) => !type || alert.type === type).reverse();
  const grid = async (days) => (await ann.call('status', { query: { days } })).feeds[0].days.join(' ');
  return { server, ann, clock, skipTo, rest, channel, partner, put, settle, alerts, grid };
}

/** 1 June 2027 is a Tuesday. */
export const at = (day, time) => `2027-06-${String(day).padStart(2, '0')}T${time}:00Z`;
export const DAILY = { cron: '0 6 * * *', timezone: 'UTC' };

/**
 * Starts a server with a feed that was added just after midnight on 1 June. `prepare` runs before the feed is added,
 * and its result is returned as `given`.
 */
export async function startWithFeed(feed, prepare = () => {}) {
  const world = await startAt(at(1, '00:30'));
  world.put('in/README');
  const given = await prepare(world);
  let body = { name: 'sales', folder: 'in', pattern: '*.csv*', owner: 'Finance', ...feed };
  const { id } = await world.ann.call('addFeed', { body });
  await world.skipTo(world.clock.now());
  const read = () => world.ann.call('getFeed', { id });
  const state = async () => (await read()).status;
  const types = async () => (await world.alerts()).map(({ type }) => type.slice('feed.'.length));
  /** Returns each missed deadline as `DD hh:mm`. */
  const missed = async () => (await world.alerts('feed.missing')).map(({ title }) => /-(\d\d \S+) /.exec(title)[1]);
  const edit = (changes) => {
    body = { ...body, ...changes };
    return world.ann.call('changeFeed', { id, body });
  };
  async function arrive(time, path) {
    await world.skipTo(time);
    world.put(path);
    await world.settle();
  }
  return { ...world, given, id, read, state, types, missed, edit, arrive };
}
