import { inBatches, nameOf, toAnyDateGlob } from '@towline/shared';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { ArrivalRow } from '../db/watch-schema.ts';
import { matcherOf } from '../lib/glob.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import type { AutomatedRequests } from '../queue/automated-requests.ts';
import { type QueueContext, StaleRevisionError, type Transaction, transactAtRevision } from '../queue/transaction.ts';
import { MAX_EARLY_MS } from './credit-by-name.ts';
import { applyRetiming } from './deadline-changes.ts';
import { type ArrivedFile, type CreditedFile, DeadlineEvaluator } from './deadline-evaluator.ts';
import { raiseFeedAlert } from './feed-alerts.ts';
import { FeedDeadlines } from './feed-deadlines.ts';
import { type FeedScan, findNewFiles, type NewFiles } from './feed-files.ts';
import type { FeedRules } from './feed-rules.ts';
import { forwardArrival, type NamedFeed } from './forwarding.ts';

/** The limit is lower for forwarded files, because forwarding takes several extra queries for each file. */
const FILES_PER_TRANSACTION = { counted: ROWS_PER_STATEMENT, forwarded: 20 };
const MAX_RECOUNTED = 1000;
/**
 * The next check of a large folder waits this many times the duration of the last check, unless a deadline comes first.
 */
const LARGE_FOLDER_DELAY_FACTOR = 4;

export interface FeedCheckDependencies {
  queue: QueueContext;
  requests: AutomatedRequests;
  shutdown: AbortSignal;
}

/**
 * Applies the result of one check to a feed. However many files were found, each transaction is short and leaves the
 * feed consistent.
 */
export class FeedCheck {
  readonly #deps: FeedCheckDependencies;
  readonly #feed: NamedFeed;
  readonly #rules: FeedRules;

  constructor(deps: FeedCheckDependencies, feed: NamedFeed, rules: FeedRules) {
    this.#deps = deps;
    this.#feed = { ...feed };
    this.#rules = rules;
  }

  async apply(scan: FeedScan): Promise<void> {
    await this.#apply(scan).catch((error: unknown) => {
      if (!(error instanceof StaleRevisionError)) throw error;
    });
  }

  async #apply(scan: FeedScan): Promise<void> {
    const [{ database, clock }, feed, rules, { lookedAt }] = [this.#deps.queue, this.#feed, this.#rules, scan];
    const startedAt = performance.now();
    const discovered = await findNewFiles(database.read, feed, rules, scan);
    await this.#storeSightings(discovered);
    const recounted = feed.recount ? await this.#findUncreditedArrivals(lookedAt) : [];
    const files = [...recounted, ...discovered.settled].sort((a, b) => a.at - b.at);
    const record = await this.#readDeadlines(lookedAt, files.length > 0);
    applyRetiming(feed, record, rules);
    Object.assign(feed, { problem: scan.problem, looked_at: lookedAt });

    const evaluator = new DeadlineEvaluator(database.read, feed, record, rules, clock.now());
    const credited: CreditedFile[] = [];
    const flush = async (): Promise<void> => {
      await this.#write(async (transaction) => {
        await this.#storeArrivals(transaction, credited);
        await record.store(transaction.sql, feed);
        for (const event of evaluator.events) await raiseFeedAlert(transaction.sql, event, rules, transaction.now);
      });
      record.markStored(rules.everyMs === null);
      for (const list of [credited, evaluator.events]) list.length = 0;
    };

    // Do not evaluate a deadline while a file that arrived in time is still settling. If that file changes again, its
    // earlier arrival time no longer counts.
    const evaluateUntil = discovered.unsettled.reduce((until, file) => Math.min(until, file.arrived_at - 1), lookedAt);
    const perTransaction = FILES_PER_TRANSACTION[rules.settings.forwardFolder === undefined ? 'counted' : 'forwarded'];
    // Files and deadlines are processed in chronological order, which matters after downtime.
    for (const file of files) {
      await yieldIfBusy();
      if (!evaluator.advance(file.at, Math.min(file.at - 1, evaluateUntil))) return flush();
      if (credited.push(await evaluator.credit(file)) >= perTransaction) await flush();
    }
    if (!evaluator.advance(lookedAt, evaluateUntil)) return flush();
    evaluator.escalateIfDue();

    const largeFolderDelayMs = LARGE_FOLDER_DELAY_FACTOR * (scan.listingMs + performance.now() - startedAt);
    const deadlines = [
      feed.due_at === null ? [] : feed.due_at + rules.graceMs,
      record.open[0]?.deadline_at ?? [],
    ].flat();
    feed.look_at = Math.min(
      lookedAt +
        Math.max(
          rules.checkIntervalMs(feed.connection_id !== null),
          scan.files.length > ROWS_PER_STATEMENT ? largeFolderDelayMs : 0,
        ),
      discovered.unsettled.reduce(
        (soonest, { since }) => Math.min(soonest, since + rules.settleMs),
        Number.POSITIVE_INFINITY,
      ),
      ...deadlines.filter((at) => at > lookedAt),
    );
    Object.assign(feed, { recount: 0, ...(scan.isComplete && { listed_at: lookedAt }) });
    await flush();
  }

  /** Skips the database if there are no new files and no deadline to process, which is the case for most checks. */
  async #readDeadlines(now: number, hasFiles: boolean): Promise<FeedDeadlines> {
    const feed = this.#feed;
    const hasNothingPending = !hasFiles && !feed.retiming && (feed.open_deadline_at ?? feed.missed_due_at) === null;
    if (hasNothingPending && (feed.due_at ?? Number.POSITIVE_INFINITY) > now) return new FeedDeadlines(feed.id, []);
    const kind = this.#rules.isDated ? 'dated' : 'undated';
    return FeedDeadlines.read(this.#deps.queue.database.read, feed, now, hasFiles ? kind : undefined);
  }

  /**
   * Returns the recent arrivals that must be credited again, because they are credited to no due time, or to a due time
   * that their names no longer match.
   */
  async #findUncreditedArrivals(now: number): Promise<ArrivedFile[]> {
    const rows = await this.#deps.queue.database.read
      .selectFrom('arrivals')
      .select(['name', 'stamp', 'size', 'at', 'due_at'])
      .where('feed_id', '=', this.#feed.id)
      .where('at', '>', now - MAX_EARLY_MS)
      .orderBy('at', 'desc')
      .limit(MAX_RECOUNTED)
      .execute();
    const rules = this.#rules;
    const matches = matcherOf(toAnyDateGlob(rules.settings.pattern));
    const files: ArrivedFile[] = [];
    for (const { due_at: dueAt, ...file } of rows) {
      await yieldIfBusy();
      const isUncredited =
        dueAt === null || (rules.isDated && !matcherOf(rules.fill(rules.settings.pattern, dueAt))(nameOf(file.name)));
      if (isUncredited && matches(nameOf(file.name))) files.push({ ...file, isRecounted: true });
    }
    return files;
  }

  async #storeSightings({ changed, gone }: NewFiles): Promise<void> {
    for (const batch of inBatches(gone, ROWS_PER_STATEMENT))
      await this.#write(({ sql }) => this.#deleteSightings(sql, batch));
    for (const batch of inBatches(changed, ROWS_PER_STATEMENT))
      await this.#write(async ({ sql }) => {
        await this.#deleteSightings(
          sql,
          batch.map(({ name }) => name),
        );
        await sql
          .insertInto('sightings')
          .values(batch)
          .onConflict((conflict) => conflict.doNothing())
          .execute();
      });
  }

  async #deleteSightings(sql: Sql, names: string[]): Promise<void> {
    await sql.deleteFrom('sightings').where('feed_id', '=', this.#feed.id).where('name', 'in', names).execute();
  }

  /**
   * An arrival is stored and forwarded in one transaction, so a crash can neither lose nor duplicate the forwarded
   * copy.
   */
  async #storeArrivals(transaction: Transaction, files: CreditedFile[]): Promise<void> {
    if (files.length === 0) return;
    const [feed, rules] = [this.#feed, this.#rules];
    const rows = new Map<string, ArrivalRow>();
    for (const file of files) {
      const forward_id = file.isRecounted
        ? null
        : await forwardArrival(transaction, this.#deps.requests, { feed, rules }, file);
      const { name, stamp, size, at, due_at, late } = file;
      rows.set(`${name}/${stamp}`, { feed_id: feed.id, name, stamp, size, at, due_at, late, forward_id });
    }
    await transaction.sql
      .insertInto('arrivals')
      .values([...rows.values()])
      .onConflict((conflict) =>
        conflict
          .columns(['feed_id', 'name', 'stamp'])
          .doUpdateSet(({ ref }) => ({ due_at: ref('excluded.due_at'), late: ref('excluded.late') })),
      )
      .execute();
    await this.#deleteSightings(
      transaction.sql,
      files.map(({ name }) => name),
    );
  }

  #write(work: (transaction: Transaction) => Promise<void>): Promise<void> {
    return transactAtRevision(this.#deps, 'feeds', this.#feed, work);
  }
}
