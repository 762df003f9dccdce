import { joinPath, onAnyDate } from '@towline/shared';
import { SECOND } from '../core/clock.ts';
import type { Listing, Places } from '../core/places.ts';
import type { RemoteEntry } from '../core/remote.ts';
import { candidatesIn, type Sightings, settle, stampOf } from '../core/settling.ts';
import { SideTasks } from '../core/side-tasks.ts';
import { fromJson, toJson } from '../db/schema.ts';
import type { FeedRow } from '../db/watch-schema.ts';
import type { QueueContext } from '../queue/context.ts';
import { FeedRules } from './feed-rules.ts';
import { type Arrived, Verdict } from './verdict.ts';

/** A transfer's end is stamped a moment before it can be read. */
const TRANSFER_OVERLAP_MS = 60 * SECOND;
const OVERDUE_MS = 60 * SECOND;

interface Watched {
  row: FeedRow;
  rules: FeedRules;
}

/** Looks at feeds and judges their deadlines. It knows nothing of schedules, so it alerts whatever became of them. */
export class FeedChecker {
  readonly #queue: QueueContext;
  readonly #places: Places;
  readonly tasks: SideTasks;

  constructor(queue: QueueContext, places: Places, closing: AbortSignal) {
    this.#queue = queue;
    this.#places = places;
    this.tasks = new SideTasks(queue.log, closing);
  }

  /** No feed is overdue for a look, as some are just after a start. */
  async hasCaughtUp(): Promise<boolean> {
    const overdueBefore = this.#queue.clock.now() - OVERDUE_MS;
    return !(await this.#queue.database.read
      .selectFrom('feeds')
      .select('id')
      .where('look_at', '<', overdueBefore)
      .executeTakeFirst());
  }

  /** Starts a look at every feed that is due one. Those on one connection share a login. */
  async round(): Promise<void> {
    const rows = await this.#queue.database.read
      .selectFrom('feeds')
      .selectAll()
      .where('look_at', '<=', this.#queue.clock.now())
      .execute();
    const groups = new Map<string, Watched[]>();
    for (const row of rows) {
      const rules = FeedRules.of(row);
      const key = JSON.stringify([row.user_id, rules.settings.watch, rules.settings.connection ?? null]);
      if (!groups.get(key)?.push({ row, rules })) groups.set(key, [{ row, rules }]);
    }
    for (const [key, group] of groups) this.tasks.start(key, () => this.#look(group));
    this.tasks.check(groups.keys());
  }

  async #look(group: Watched[]): Promise<void> {
    // Taken first: a file that comes during the listing may be missed, so only deadlines before it are judged.
    const lookedAt = this.#queue.clock.now();
    const places = group.map(({ row, rules: { settings } }) => ({
      userId: row.user_id,
      connection: settings.connection ?? null,
      folder: settings.folder,
    }));
    const listings = await (group[0]?.rules.settings.watch === 'transfers'
      ? Promise.all(group.map((feed) => this.#finishedTransfers(feed)))
      : this.#places.list(places));
    const results = await Promise.allSettled(
      group.map((feed, index) => this.#apply(feed, listings[index] as Listing, lookedAt)),
    );
    for (const result of results) if (result.status === 'rejected') throw result.reason;
  }

  /** What Towline itself has put in the folder, which holds even if it was collected at once. */
  async #finishedTransfers({ row, rules: { settings } }: Watched): Promise<Listing> {
    const transfers = await this.#queue.database.read
      .selectFrom('transfers')
      .select(['id', 'name', 'bytes', 'ended_at', 'destination', 'delivery'])
      .where('ended_at', '>=', (row.listed_at ?? row.since) - TRANSFER_OVERLAP_MS)
      .where('user_id', '=', row.user_id)
      .where('status', '=', 'done')
      .where('folder', '=', settings.folder)
      .execute();
    const ours = transfers.filter(
      ({ destination, delivery }) => destination === (settings.connection ?? null) && (delivery ?? 'sent') === 'sent',
    );
    return {
      entries: ours.map(({ id, name, bytes, ended_at }) => ({
        name,
        kind: 'file',
        size: bytes,
        modifiedAt: ended_at,
        version: id,
      })),
    };
  }

  async #apply({ row, rules }: Watched, listing: Listing, lookedAt: number): Promise<void> {
    const { database, clock } = this.#queue;
    const before = fromJson<Sightings>(row.sightings) ?? {};
    const fresh = 'entries' in listing ? await this.#uncounted(row, rules, listing.entries) : [];
    const { settled, sightings } = settle(fresh, before, lookedAt, rules.settleMs);
    // A file's own date is believed only as far as the listings bear it out.
    const arrivedAt = (file: RemoteEntry): number => {
      const seen = before[file.name]?.stamp === stampOf(file) ? before[file.name] : undefined;
      const earliest = rules.settings.watch === 'transfers' ? 0 : (row.listed_at ?? 0);
      return seen?.arrivedAt ?? Math.min(Math.max(file.modifiedAt ?? lookedAt, earliest), lookedAt);
    };
    for (const file of fresh) Object.assign(sightings[file.name] ?? {}, { arrivedAt: arrivedAt(file) });
    const arrivals = settled
      .map((file): Arrived => ({ name: file.name, stamp: stampOf(file), size: file.size, at: arrivedAt(file) }))
      .sort((a, b) => a.at - b.at);
    const problem = 'problem' in listing ? listing.problem : null;
    await this.#forward(row, rules, arrivals);

    // A file that came in time and is only settling gets its chance. If it grows, it is no longer in time.
    const settling = Object.values(sightings);
    const judgeUntil = Math.min(lookedAt, ...settling.map(({ arrivedAt: at = lookedAt }) => at - 1));
    await database.write(async (sql) => {
      const feed = await sql
        .selectFrom('feeds')
        .selectAll()
        .where('id', '=', row.id)
        .where('revision', '=', row.revision)
        .where('look_at', '=', row.look_at)
        .executeTakeFirst();
      if (!feed) return;
      Object.assign(feed, {
        problem,
        sightings: toJson(settling.length > 0 ? sightings : null),
        ...(('entries' in listing || listing.isAbsent) && { listed_at: lookedAt }),
      });
      const verdict = new Verdict(sql, feed, rules, clock.now());
      for (const file of arrivals) {
        // In the order that things happened, which matters after downtime.
        await verdict.judge(Math.min(file.at - 1, judgeUntil));
        await verdict.credit(file);
      }
      await verdict.judge(judgeUntil);
      await verdict.escalateIfDue();

      const deadline =
        feed.due_at === null
          ? []
          : [feed.due_at + rules.graceMs].filter((at) => at > lookedAt || settling.length === 0);
      const look_at = Math.min(
        lookedAt + rules.lookEveryMs,
        ...deadline,
        ...settling.map(({ since }) => since + rules.settleMs),
      );
      const { id, user_id: _owner, name: _name, settings: _settings, ...state } = feed;
      await sql
        .updateTable('feeds')
        .set({ ...state, look_at })
        .where('id', '=', id)
        .execute();
    });
  }

  async #uncounted(row: FeedRow, { settings }: FeedRules, entries: RemoteEntry[]): Promise<RemoteEntry[]> {
    const isBigEnough = ({ size }: RemoteEntry): boolean =>
      size >= settings.minBytes || (size === 0 && settings.emptyMeansNothingToday);
    const files = candidatesIn(
      entries,
      onAnyDate(settings.pattern),
      settings.watch === 'folder' ? settings.marker : '',
    ).filter(isBigEnough);
    if (files.length === 0) return [];
    const counted = await this.#queue.database.read
      .selectFrom('arrivals')
      .select(['name', 'stamp'])
      .where('feed_id', '=', row.id)
      .execute();
    const known = new Set(counted.map(({ name, stamp }) => `${name}/${stamp}`));
    return files.filter((file) => !known.has(`${file.name}/${stampOf(file)}`));
  }

  /** Before the arrival is recorded, and under a key, so that a crash neither loses a copy nor makes two. */
  async #forward(row: FeedRow, { settings }: FeedRules, arrivals: Arrived[]): Promise<void> {
    const { forwardTo, connection = null, folder } = settings;
    if (!forwardTo) return;
    for (const { name, stamp } of arrivals.filter(({ size, at }) => size > 0 && at >= row.since)) {
      await this.#places.fetch(
        row.user_id,
        { kind: 'file', from: connection, path: joinPath(folder, name) },
        forwardTo,
        `feed ${row.id} ${name} ${stamp}`,
      );
    }
  }
}
