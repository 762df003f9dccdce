import { randomUUID } from 'node:crypto';
import {
  type Arrival,
  acknowledgementSchema,
  type Feed,
  type FeedSettings,
  inBatches,
  invalidField,
  Problem,
  type Status,
} from '@towline/shared';
import { type Action, type Actor, requirePermission, resolveOwner } from '../accounts/can.ts';
import { audit, describeChanges } from '../db/audit.ts';
import { checkClockIsNotBehind } from '../db/clock-mark.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { deleteInBatches } from '../db/delete-in-batches.ts';
import { fromJson } from '../db/json.ts';
import { checkNameIsFree, checkNamesUnambiguous, orNotFound } from '../db/resource-names.ts';
import type { FeedRow } from '../db/watch-schema.ts';
import { DAY, isoTime } from '../lib/clock.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { moveResource } from '../queue/move-resource.ts';
import { type QueueContext, type Transaction, transact } from '../queue/transaction.ts';
import { applyRetiming, setPause } from './deadline-changes.ts';
import { raiseFeedAlert } from './feed-alerts.ts';
import { checkCombinations } from './feed-combinations.ts';
import { FeedDeadlines } from './feed-deadlines.ts';
import { type FeedEdit, prepareDraft, referenceResolver, storeDrafts } from './feed-drafts.ts';
import { feedGrid, paddedDays, trimPadding } from './feed-grid.ts';
import { FeedRules } from './feed-rules.ts';
import { presentFeed, readFeeds, withChannels } from './feed-view.ts';
import { markForwardsOutdated, selectFeeds } from './forwarding.ts';

const MAX_PAUSE_MS = 366 * DAY;
const MAX_ARRIVALS_LISTED = 200;

async function loadFeedRow(sql: Sql, user: Actor, action: Action, id: string): Promise<FeedRow> {
  const row = await sql.selectFrom('feeds').selectAll().where('id', '=', id).executeTakeFirst();
  return requirePermission(user, action, row, 'feed');
}

async function moveFeed(
  sql: Sql,
  user: Actor,
  feed: FeedRow,
  newOwnerId: string,
  { name, channels, escalateTo, connection, forwardTo }: FeedSettings,
): Promise<void> {
  const places = { connection: [connection], forwardTo: [forwardTo?.destination] };
  await checkNamesUnambiguous(sql, 'connections', [feed.owner_id, newOwnerId], places);
  await checkNamesUnambiguous(sql, 'channels', [feed.owner_id, newOwnerId], { channels, escalateTo });
  await moveResource(sql, user, 'feeds', feed, newOwnerId, name);
}

async function storeAndAudit(transaction: Transaction, user: Actor, ownerId: string, edits: FeedEdit[]): Promise<void> {
  const { sql } = transaction;
  const read = async (): Promise<Map<string, FeedSettings>> => {
    const rows = await selectFeeds(sql)
      .where(
        'id',
        'in',
        edits.map(({ id }) => id),
      )
      .execute();
    return new Map((await withChannels(sql, rows)).map(({ row, settings }) => [row.id, settings]));
  };
  const before = await read();
  for (const { id, settings } of edits) checkCombinations(settings, before.get(id));
  await storeDrafts(transaction, ownerId, edits);
  for (const [id, settings] of await read()) {
    const [old, subject] = [before.get(id), { name: settings.name, owner_id: ownerId }];
    const detail = old && describeChanges(old, settings, Object.keys(settings));
    if (!old || detail) await audit(sql, user, old ? 'feed.changed' : 'feed.added', subject, detail);
  }
}

/** Stores and reads feeds, which describe the files that are expected to arrive. */
export class FeedStore {
  readonly #queue: QueueContext;

  constructor(queue: QueueContext) {
    this.#queue = queue;
  }

  async all(user: Actor): Promise<Feed[]> {
    const feeds: Feed[] = [];
    for await (const feed of readFeeds(this.#queue.database.read, user))
      feeds.push(presentFeed(user, feed, this.#queue.clock.now()));
    return feeds;
  }

  async allSettings(user: Actor, ownerId: string): Promise<FeedSettings[]> {
    const settings: FeedSettings[] = [];
    for await (const feed of readFeeds(this.#queue.database.read, user, { owner_id: ownerId }))
      settings.push(feed.settings);
    return settings;
  }

  async withId(user: Actor, id: string): Promise<Feed> {
    const { value } = await readFeeds(this.#queue.database.read, user, { id }).next();
    return presentFeed(user, orNotFound(value, 'feed'), this.#queue.clock.now());
  }

  /** Adds a new feed if `existingId` is null, and otherwise changes that feed. */
  async save(user: Actor, existingId: string | null, settings: FeedSettings): Promise<Feed> {
    const id = existingId ?? randomUUID();
    const draft = prepareDraft(settings, this.#queue.clock.now());
    await transact(this.#queue, async (transaction) => {
      const { sql, now } = transaction;
      const before = existingId === null ? undefined : await loadFeedRow(sql, user, 'manage', id);
      const ownerId = resolveOwner(user, 'manage', settings.team, before);
      await checkNameIsFree(sql, 'feeds', ownerId, settings.name, id);
      if (before && before.owner_id !== ownerId) await moveFeed(sql, user, before, ownerId, settings);
      await storeAndAudit(transaction, user, ownerId, [{ ...draft, id, before }]);
      if (before) await this.#changeDeadlines(sql, user, id, now, applyRetiming);
    });
    return this.withId(user, id);
  }

  /**
   * Returns a function that throws the error that saving a feed for this owner would throw. An import uses it to report
   * every invalid row.
   */
  async validatorFor(ownerId: string): Promise<(settings: FeedSettings, before: FeedSettings | undefined) => void> {
    const resolve = await referenceResolver(this.#queue.database.read, ownerId);
    return (settings, before) => {
      checkCombinations(settings, before);
      resolve(settings);
    };
  }

  /**
   * Adds or changes feeds by name, in one transaction. The deadlines of a changed feed are updated at its next check.
   */
  async saveAll(user: Actor, ownerId: string, list: FeedSettings[]): Promise<{ added: number; updated: number }> {
    const drafts: ReturnType<typeof prepareDraft>[] = [];
    for (const settings of list) {
      await yieldIfBusy();
      drafts.push(prepareDraft(settings, this.#queue.clock.now()));
    }
    return transact(this.#queue, async (transaction) => {
      const ownerFeeds = transaction.sql.selectFrom('feeds').selectAll().where('owner_id', '=', ownerId);
      let updated = 0;
      for (const batch of inBatches(drafts, ROWS_PER_STATEMENT)) {
        const rows = await ownerFeeds
          .where(
            'name',
            'in',
            batch.map(({ settings }) => settings.name),
          )
          .execute();
        const rowsByName = new Map(rows.map((row) => [row.name, row]));
        const edits = batch.map((draft) => {
          const before = rowsByName.get(draft.settings.name);
          return { ...draft, before, id: before?.id ?? randomUUID() };
        });
        await storeAndAudit(transaction, user, ownerId, edits);
        updated += rows.length;
      }
      return { added: list.length - updated, updated };
    });
  }

  remove(user: Actor, id: string): Promise<void> {
    return transact(this.#queue, async (transaction) => {
      const { sql, now } = transaction;
      const feed = await loadFeedRow(sql, user, 'manage', id);
      const reason = `${user.name} removed this expected file while it was still missing.`;
      if (feed.missing_since !== null)
        await raiseFeedAlert(sql, { type: 'feed.closed', feed, reason }, FeedRules.of(feed), now);
      await markForwardsOutdated(transaction, id, 'withdrawn');
      await deleteInBatches(sql, 'feed', id);
      await audit(sql, user, 'feed.removed', feed);
    });
  }

  /**
   * Pauses a feed until the given time, or resumes it if `until` is null. Every pause has an end, so that a feed cannot
   * stay paused by mistake.
   */
  async pause(user: Actor, id: string, until: number | null): Promise<Feed> {
    const now = this.#queue.clock.now();
    if (until !== null && (until <= now || until > now + MAX_PAUSE_MS))
      throw invalidField('until', 'The pause must end in the future, at most a year from now.');
    await this.#queue.database.write(async (sql) => {
      const before = await loadFeedRow(sql, user, 'operate', id);
      const isPaused = (before.paused_until ?? 0) > now;
      await this.#changeDeadlines(sql, user, id, now, (feed, record, rules) => {
        if (until !== null || isPaused) setPause(feed, record, rules, until ?? now, now);
      });
      if (until !== null && until !== before.paused_until)
        await audit(sql, user, 'feed.paused', before, `Until ${isoTime(until)}.`);
      if (until === null && isPaused) await audit(sql, user, 'feed.resumed', before);
    });
    return this.withId(user, id);
  }

  /**
   * Acknowledges the feed's current outage. A later acknowledgement replaces the earlier one. Repeating the same
   * acknowledgement does nothing.
   */
  async acknowledge(user: Actor, id: string, note: string): Promise<Feed> {
    await transact(this.#queue, async ({ sql, now }) => {
      const feed = await loadFeedRow(sql, user, 'operate', id);
      if (feed.missing_since === null)
        throw new Problem('wrong_state', `"${feed.name}" is not missing, so there is no alarm to acknowledge.`);
      const [before, by] = [fromJson(feed.acknowledged, acknowledgementSchema), user.name];
      if (before?.by === by && before.note === note) return;
      const acknowledged = JSON.stringify({ by, note, at: isoTime(now) });
      await sql
        .updateTable('feeds')
        .set({ acknowledged, revision: feed.revision + 1 })
        .where('id', '=', id)
        .execute();
      await raiseFeedAlert(sql, { type: 'feed.acknowledged', feed, by, note }, FeedRules.of(feed), now);
      await audit(sql, user, 'feed.acknowledged', feed, note);
    });
    return this.withId(user, id);
  }

  async grid(user: Actor, requestedDays: string[]): Promise<Pick<Status, 'days' | 'feeds'>> {
    const { database, clock } = this.#queue;
    const now = clock.now();
    const days = paddedDays(requestedDays, now);
    const rows: { feed: Status['feeds'][number]; today: string }[] = [];
    for await (const feed of readFeeds(database.read, user))
      rows.push({
        feed: { ...presentFeed(user, feed, now), days: await feedGrid(database.read, feed.row, feed.rules, days, now) },
        today: feed.rules.calendar.dayOf(now),
      });
    return trimPadding(requestedDays, days, rows);
  }

  async arrivals(user: Actor, id: string): Promise<Arrival[]> {
    const { read } = this.#queue.database;
    const { calendar, everyMs } = FeedRules.of(await loadFeedRow(read, user, 'see', id));
    const rows = await read
      .selectFrom('arrivals')
      .selectAll()
      .where('feed_id', '=', id)
      .orderBy('at', 'desc')
      .limit(MAX_ARRIVALS_LISTED)
      .execute();
    return rows.map(({ name, size, at, due_at, late }) => ({
      name,
      size,
      at: isoTime(at),
      day: due_at === null ? null : calendar.dayOf(everyMs === null ? due_at : at),
      late: late === 1,
    }));
  }

  async #changeDeadlines(sql: Sql, user: Actor, id: string, now: number, change: typeof applyRetiming): Promise<void> {
    await checkClockIsNotBehind(sql);
    const feed = await loadFeedRow(sql, user, 'operate', id);
    const record = await FeedDeadlines.read(sql, feed, now);
    change(feed, record, FeedRules.of(feed));
    await record.store(sql, { ...feed, look_at: 0, looked_at: Math.max(feed.looked_at, now) });
    await sql
      .updateTable('feeds')
      .set({ revision: feed.revision + 1 })
      .where('id', '=', id)
      .execute();
  }
}
