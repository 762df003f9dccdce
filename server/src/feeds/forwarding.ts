import { hasDate, joinPath } from '@towline/shared';
import type { SelectQueryBuilder } from 'kysely';
import type { Sql } from '../db/database.ts';
import { referenceIn, withName } from '../db/resource-names.ts';
import type { Schema, TransferRow } from '../db/schema.ts';
import { sourceOf } from '../db/transfer-row.ts';
import type { ArrivalRow, FeedRow } from '../db/watch-schema.ts';
import { locationOf } from '../model/location.ts';
import { type AutomatedRequest, type AutomatedRequests, markOutdated } from '../queue/automated-requests.ts';
import type { Transaction } from '../queue/transaction.ts';
import type { CreditedFile } from './deadline-evaluator.ts';
import { FeedRules } from './feed-rules.ts';

export type NamedFeed = FeedRow & { connection_name: string | null; forward_to_name: string | null };

/** Selects feeds together with the current names of their connections. */
export function selectFeeds(sql: Sql): SelectQueryBuilder<Schema, 'feeds', NamedFeed> {
  return sql
    .selectFrom('feeds')
    .selectAll()
    .select([
      referenceIn('connections', 'feeds.connection_id', 'feeds.owner_id').as('connection_name'),
      referenceIn('connections', 'feeds.forward_to_id', 'feeds.owner_id').as('forward_to_name'),
    ]);
}

function buildForwardRequest(
  feed: NamedFeed,
  rules: FeedRules,
  file: Pick<ArrivalRow, 'at' | 'due_at'>,
  source: AutomatedRequest['source'],
): AutomatedRequest | null {
  const { forwardFolder } = rules.settings;
  if (forwardFolder === undefined) return null;
  return {
    ownerId: feed.owner_id,
    source,
    destination: locationOf(feed.forward_to_id, feed.owner_id, feed.forward_to_name),
    folder: rules.fill(forwardFolder, (rules.everyMs === null && file.due_at) || file.at),
  };
}

/**
 * Queues the transfer that forwards an arrived file, and resolves to its id. Resolves to null if the file is not
 * forwarded.
 */
export async function forwardArrival(
  transaction: Transaction,
  requests: AutomatedRequests,
  { feed, rules }: { feed: NamedFeed; rules: FeedRules },
  file: CreditedFile,
): Promise<string | null> {
  const { folder } = rules.settings;
  const from = locationOf(feed.connection_id, feed.owner_id, feed.connection_name);
  const request = buildForwardRequest(feed, rules, file, {
    kind: 'file',
    from,
    path: joinPath(hasDate(folder) ? '' : folder, file.name),
  });
  if (!request || file.size === 0 || file.at < feed.since) return null;
  return (
    await requests.submit(transaction, request, { key: `${feed.id} ${file.name} ${file.stamp}`, askedAt: file.at })
  ).id;
}

export function markForwardsOutdated(
  transaction: Transaction,
  feedId: string,
  reason: 'changed' | 'withdrawn',
): Promise<void> {
  return markOutdated(
    transaction,
    transaction.sql.selectFrom('arrivals').select('forward_id').where('feed_id', '=', feedId),
    reason,
  );
}

/**
 * Builds a new request for an outdated forwarding transfer: the same file, sent to the feed's current forwarding
 * destination.
 */
export async function reviseForwardRequest({ sql }: Transaction, row: TransferRow): Promise<AutomatedRequest | null> {
  const arrival = await sql.selectFrom('arrivals').selectAll().where('forward_id', '=', row.id).executeTakeFirst();
  const source = sourceOf(row);
  if (!arrival || source.kind !== 'file') return null;
  const feed = await selectFeeds(sql).where('id', '=', arrival.feed_id).executeTakeFirstOrThrow();
  // A file that has already been fetched can still be forwarded after its source connection has been removed.
  const from = (await withName(sql, source.location)) ?? { ...source.location, name: '' };
  return buildForwardRequest(feed, FeedRules.of(feed), arrival, { kind: 'file', from, path: source.path });
}
