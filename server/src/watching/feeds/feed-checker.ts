import { hasDate, inBatches } from '@towline/shared';
import { z } from 'zod';
import { type Location, locationOf } from '../../core/location.ts';
import { INTERNAL_ERROR } from '../../core/transfer-error.ts';
import { latestTrueTime } from '../../db/clock-mark.ts';
import { fromJson } from '../../db/json.ts';
import { SECOND } from '../../lib/clock.ts';
import { DatabaseUnavailable } from '../../lib/loop.ts';
import { SideTasks } from '../../lib/side-tasks.ts';
import { pace } from '../../lib/time-slice.ts';
import type { ListFolders, Listing } from '../list-folders.ts';
import { rewind } from './deadline-changes.ts';
import { raiseFeedAlert } from './feed-alerts.ts';
import { filesIn, finishedTransfers, foldersOf, type Seen } from './feed-files.ts';
import { FeedRules } from './feed-rules.ts';
import { type NamedFeed, revisedForward, selectFeeds } from './forwarding.ts';
import { Look, type LookParts } from './look.ts';

/** Reads only this setting, so that a feed whose other settings are damaged cannot stop the round. */
const watchSchema = z.object({ watch: z.string().optional() });

const OVERDUE_MS = 60 * SECOND;
const AFTER_ERROR_MS = 10 * SECOND;
/** So many feeds' verdicts share a commit, and so many feeds a login. */
const FEEDS_AT_ONCE = { applied: 25, listed: 250 };

interface Watched {
  feed: NamedFeed;
  rules: FeedRules;
  folders: string[];
}

async function seenIn(
  { rules, folders }: Watched,
  listings: Listing[],
): Promise<Pick<Seen, 'files' | 'problem' | 'isWhole'>> {
  // A day's folder is made with its first file.
  const isNormal = ({ problem, isAbsent }: Listing): boolean =>
    problem === null || (Boolean(isAbsent) && hasDate(rules.settings.folder));
  const files = [];
  for (const [index, { entries }] of listings.entries())
    files.push(await filesIn(rules, folders[index] ?? '', entries));
  return {
    files: files.flat(),
    problem: listings.find((listing) => !isNormal(listing))?.problem ?? null,
    isWhole: listings.every(({ problem, isAbsent }) => problem === null || isAbsent),
  };
}

/** Looks at feeds and judges their deadlines. It knows nothing of schedules, so it alerts whatever became of them. */
export class FeedChecker {
  readonly #parts: LookParts & { listFolders: ListFolders };
  readonly tasks: SideTasks;

  constructor(parts: LookParts & { listFolders: ListFolders }) {
    this.#parts = parts;
    this.tasks = new SideTasks(parts.queue.log, parts.closing);
  }

  /** No feed is overdue for a look, as some are just after a start. */
  async hasCaughtUp(): Promise<boolean> {
    const overdueBefore = this.#parts.queue.clock.now() - OVERDUE_MS;
    return !(await this.#parts.queue.database.read
      .selectFrom('feeds')
      .select('id')
      .where('look_at', '<', overdueBefore)
      .executeTakeFirst());
  }

  /** Starts a look at every feed that is due one. An owner's on one connection share a login. */
  async round(): Promise<number | undefined> {
    const now = this.#parts.queue.clock.now();
    const due = await this.#parts.queue.database.read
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
        for (const batch of inBatches(ids, FEEDS_AT_ONCE.listed)) await this.#lookAt(ownerId, location, batch);
      });
    this.tasks.check(groups.keys());
    return (await this.#parts.orders.revise(revisedForward)) ? 0 : undefined;
  }

  async #lookAt(ownerId: string, location: Location, ids: string[]): Promise<void> {
    const { database, clock } = this.#parts.queue;
    const lookedAt = clock.now();
    const latest = await latestTrueTime(database.read, lookedAt);
    if (latest === null) return;
    const group: Watched[] = [];
    for (const feed of await selectFeeds(database.read)
      .where('id', 'in', ids)
      .where('owner_id', '=', ownerId)
      .execute()) {
      await pace();
      await this.#asItsProblem(feed, lookedAt, async (rules) => {
        // One that has just been pointed elsewhere is left to the next round.
        const isHere =
          rules.settings.watch === 'transfers' || locationOf(feed.connection_id, feed.owner_id).id === location.id;
        if (feed.looked_at > latest) await this.#rewind(feed.id);
        else if (isHere) group.push({ feed, rules, folders: await foldersOf(database.read, feed, rules, lookedAt) });
      });
    }
    const beganAt = performance.now();
    const wanted = group.flatMap(({ rules, folders }) => (rules.settings.watch === 'folder' ? folders : []));
    const listings = await this.#parts.listFolders(ownerId, location, wanted);
    const listingMs = performance.now() - beganAt;

    for (const batch of inBatches(group, FEEDS_AT_ONCE.applied)) {
      const looks = batch.map((watched) => {
        const { feed, rules, folders } = watched;
        const listed = rules.settings.watch === 'folder' ? listings.splice(0, folders.length) : null;
        return this.#asItsProblem(feed, lookedAt, async () => {
          const own =
            listed ?? (await Promise.all(folders.map((folder) => finishedTransfers(database.read, feed, folder))));
          await new Look(this.#parts, feed, rules).apply({
            ...(await seenIn(watched, own)),
            lookedAt,
            listedAt: Math.max(lookedAt, clock.now()),
            listingMs,
          });
        });
      });
      for (const result of await Promise.allSettled(looks)) if (result.status === 'rejected') throw result.reason;
    }
  }

  /** An error in one feed's look is shown on that feed, whose deadlines are judged all the same if they can be. */
  async #asItsProblem(
    { id, settings }: NamedFeed,
    lookedAt: number,
    work: (rules: FeedRules) => Promise<void>,
  ): Promise<void> {
    const { database, log } = this.#parts.queue;
    const report = (err: unknown): void => {
      if (err instanceof DatabaseUnavailable || this.#parts.closing.aborted) throw err;
      log.error({ err, feed: id }, 'a look at a feed failed');
    };
    const judgeUnseen = async (): Promise<void> => {
      const feed = await selectFeeds(database.read).where('id', '=', id).executeTakeFirst();
      const unseen = { files: [], problem: INTERNAL_ERROR, isWhole: false, lookedAt, listedAt: lookedAt, listingMs: 0 };
      if (feed) await new Look(this.#parts, { ...feed, recount: 0 }, FeedRules.of(feed)).apply(unseen);
    };
    const noteProblem = (): Promise<unknown> =>
      database.write((sql) =>
        sql
          .updateTable('feeds')
          .set({ problem: INTERNAL_ERROR, is_met: 0, looked_at: lookedAt, look_at: lookedAt + AFTER_ERROR_MS })
          .where('id', '=', id)
          .execute(),
      );
    try {
      await work(FeedRules.of({ settings }));
    } catch (error) {
      report(error);
      await judgeUnseen().catch((second: unknown) => {
        report(second);
        return noteProblem();
      });
    }
  }

  #rewind(id: string): Promise<void> {
    const { database, clock } = this.#parts.queue;
    return database.write(async (sql) => {
      const feed = await sql.selectFrom('feeds').selectAll().where('id', '=', id).executeTakeFirst();
      if (!feed) return;
      const [rules, now] = [FeedRules.of(feed), clock.now()];
      const reason = "The server's clock was ahead, and that deadline has not passed yet.";
      if (await rewind(sql, feed, rules, now))
        await raiseFeedAlert(sql, { type: 'feed.closed', feed, reason }, rules, now);
    });
  }
}
