import { hasDate, inBatches } from '@towline/shared';
import { z } from 'zod';
import { latestValidTime } from '../db/clock-mark.ts';
import { fromJson } from '../db/json.ts';
import { SECOND } from '../lib/clock.ts';
import { DatabaseUnavailableError } from '../lib/loop.ts';
import { SideTasks } from '../lib/side-tasks.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { type Location, locationOf } from '../model/location.ts';
import { INTERNAL_ERROR } from '../model/transfer-error.ts';
import { rewindFeed } from './deadline-changes.ts';
import { raiseFeedAlert } from './feed-alerts.ts';
import { FeedCheck, type FeedCheckDependencies } from './feed-check.ts';
import { type FeedScan, foldersToCheck, listFinishedTransfers, matchingFiles } from './feed-files.ts';
import { FeedRules } from './feed-rules.ts';
import { type NamedFeed, reviseForwardRequest, selectFeeds } from './forwarding.ts';
import type { FolderListing, ListFolders } from './list-folders.ts';

/** Reads only this setting, so that a feed whose other settings are damaged cannot stop the round. */
const watchSchema = z.object({ watch: z.string().optional() });

const OVERDUE_MS = 60 * SECOND;
const RETRY_AFTER_ERROR_MS = 10 * SECOND;
/**
 * `applied` is the number of feeds whose results share a database commit. `listed` is the number of feeds that are
 * listed with one login.
 */
const BATCH_SIZES = { applied: 25, listed: 250 };

interface WatchedFeed {
  feed: NamedFeed;
  rules: FeedRules;
  folders: string[];
}

async function collectFiles(
  { rules, folders }: WatchedFeed,
  listings: FolderListing[],
): Promise<Pick<FeedScan, 'files' | 'problem' | 'isComplete'>> {
  // A dated folder is created together with its first file, so its absence is not a problem.
  const isNormal = ({ problem, isAbsent }: FolderListing): boolean =>
    problem === null || (Boolean(isAbsent) && hasDate(rules.settings.folder));
  const files = [];
  for (const [index, { entries }] of listings.entries())
    files.push(await matchingFiles(rules, folders[index] ?? '', entries));
  return {
    files: files.flat(),
    problem: listings.find((listing) => !isNormal(listing))?.problem ?? null,
    isComplete: listings.every(({ problem, isAbsent }) => problem === null || isAbsent),
  };
}

/**
 * Checks feeds for new files and evaluates their deadlines. It is independent of schedules, so a missing file raises an
 * alert whatever happened to the schedule that should have fetched it.
 */
export class FeedChecker {
  readonly #deps: FeedCheckDependencies & { listFolders: ListFolders };
  readonly tasks: SideTasks;

  constructor(deps: FeedCheckDependencies & { listFolders: ListFolders }) {
    this.#deps = deps;
    this.tasks = new SideTasks(deps.queue.log, deps.shutdown);
  }

  /** Whether no feed is overdue for a check. Just after startup, some feeds are overdue. */
  async hasCaughtUp(): Promise<boolean> {
    const overdueBefore = this.#deps.queue.clock.now() - OVERDUE_MS;
    return !(await this.#deps.queue.database.read
      .selectFrom('feeds')
      .select('id')
      .where('look_at', '<', overdueBefore)
      .executeTakeFirst());
  }

  /** Starts a check of every feed that is due for one. Feeds with the same owner and connection share one login. */
  async round(): Promise<number | undefined> {
    const now = this.#deps.queue.clock.now();
    const due = await this.#deps.queue.database.read
      .selectFrom('feeds')
      .select(['id', 'owner_id', 'connection_id', 'settings'])
      .where((feed) => feed.or([feed('look_at', '<=', now), feed('looked_at', '>', now + SECOND)]))
      .execute();
    const groups = new Map<string, { ownerId: string; location: Location; ids: string[] }>();
    for (const { id, owner_id, connection_id, settings } of due) {
      const watchesTransfers = fromJson(settings, watchSchema).watch === 'transfers';
      const location = locationOf(connection_id, owner_id);
      const key = watchesTransfers ? `transfers of ${owner_id}` : `${owner_id} ${location.id}`;
      if (!groups.get(key)?.ids.push(id)) groups.set(key, { ownerId: owner_id, location, ids: [id] });
    }
    for (const [key, { ownerId, location, ids }] of groups)
      this.tasks.start(key, async () => {
        for (const batch of inBatches(ids, BATCH_SIZES.listed)) await this.#checkFeeds(ownerId, location, batch);
      });
    this.tasks.throwIfFailing(groups.keys());
    return (await this.#deps.requests.revise(reviseForwardRequest)) ? 0 : undefined;
  }

  async #checkFeeds(ownerId: string, location: Location, ids: string[]): Promise<void> {
    const { database, clock } = this.#deps.queue;
    const lookedAt = clock.now();
    const latest = await latestValidTime(database.read, lookedAt);
    if (latest === null) return;
    const group: WatchedFeed[] = [];
    for (const feed of await selectFeeds(database.read)
      .where('id', 'in', ids)
      .where('owner_id', '=', ownerId)
      .execute()) {
      await yieldIfBusy();
      await this.#withFeedErrorHandling(feed, lookedAt, async (rules) => {
        // A feed whose location has just been changed is left for the next round.
        const isAtLocation =
          rules.settings.watch === 'transfers' || locationOf(feed.connection_id, feed.owner_id).id === location.id;
        if (feed.looked_at > latest) await this.#rewind(feed.id);
        else if (isAtLocation)
          group.push({ feed, rules, folders: await foldersToCheck(database.read, feed, rules, lookedAt) });
      });
    }
    const startedAt = performance.now();
    const foldersToList = group.flatMap(({ rules, folders }) => (rules.settings.watch === 'folder' ? folders : []));
    const listings = await this.#deps.listFolders(ownerId, location, foldersToList);
    const listingMs = performance.now() - startedAt;

    for (const batch of inBatches(group, BATCH_SIZES.applied)) {
      const checks = batch.map((watched) => {
        const { feed, rules, folders } = watched;
        const listed = rules.settings.watch === 'folder' ? listings.splice(0, folders.length) : null;
        return this.#withFeedErrorHandling(feed, lookedAt, async () => {
          const feedListings =
            listed ?? (await Promise.all(folders.map((folder) => listFinishedTransfers(database.read, feed, folder))));
          await new FeedCheck(this.#deps, feed, rules).apply({
            ...(await collectFiles(watched, feedListings)),
            lookedAt,
            listedAt: Math.max(lookedAt, clock.now()),
            listingMs,
          });
        });
      });
      for (const result of await Promise.allSettled(checks)) if (result.status === 'rejected') throw result.reason;
    }
  }

  /**
   * Runs `work` for one feed. An error is recorded as that feed's problem, and the feed's deadlines are still evaluated
   * if possible.
   */
  async #withFeedErrorHandling(
    { id, settings }: NamedFeed,
    lookedAt: number,
    work: (rules: FeedRules) => Promise<void>,
  ): Promise<void> {
    const { database, log } = this.#deps.queue;
    const report = (err: unknown): void => {
      if (err instanceof DatabaseUnavailableError || this.#deps.shutdown.aborted) throw err;
      log.error({ err, feed: id }, 'checking an expected file failed');
    };
    const evaluateWithoutListing = async (): Promise<void> => {
      const feed = await selectFeeds(database.read).where('id', '=', id).executeTakeFirst();
      const emptyScan = {
        files: [],
        problem: INTERNAL_ERROR,
        isComplete: false,
        lookedAt,
        listedAt: lookedAt,
        listingMs: 0,
      };
      if (feed) await new FeedCheck(this.#deps, { ...feed, recount: 0 }, FeedRules.of(feed)).apply(emptyScan);
    };
    const recordProblem = (): Promise<unknown> =>
      database.write((sql) =>
        sql
          .updateTable('feeds')
          .set({ problem: INTERNAL_ERROR, is_met: 0, looked_at: lookedAt, look_at: lookedAt + RETRY_AFTER_ERROR_MS })
          .where('id', '=', id)
          .execute(),
      );
    try {
      await work(FeedRules.of({ settings }));
    } catch (error) {
      report(error);
      await evaluateWithoutListing().catch((secondError: unknown) => {
        report(secondError);
        return recordProblem();
      });
    }
  }

  #rewind(id: string): Promise<void> {
    const { database, clock } = this.#deps.queue;
    return database.write(async (sql) => {
      const feed = await sql.selectFrom('feeds').selectAll().where('id', '=', id).executeTakeFirst();
      if (!feed) return;
      const [rules, now] = [FeedRules.of(feed), clock.now()];
      const reason = "The alarm was raised because the server's clock was ahead. The deadline has not passed yet.";
      if (await rewindFeed(sql, feed, rules, now))
        await raiseFeedAlert(sql, { type: 'feed.closed', feed, reason }, rules, now);
    });
  }
}
