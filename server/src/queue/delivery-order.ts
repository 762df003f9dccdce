// Decides which deliveries keep their order. If `maxAtOnce` is 1, all of a connection's deliveries do, except downloads
// to a library. A library is a connection where users keep their own files and no partner collects them.

import { type ConnectionSettings, isCollected, isNextcloud } from '@towline/shared';
import { sql as raw } from 'kysely';
import { compileOnce, limitOf } from '../db/compile-once.ts';
import { isDueDelivery } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import type { TransferRow } from '../db/schema.ts';

export function isLibrary(settings: ConnectionSettings): boolean {
  const isOwnStorage = settings.type === 'folder' || (settings.type === 'webdav' && isNextcloud(settings.url));
  return isOwnStorage && !isCollected(settings);
}

/**
 * Whether ordered deliveries may be uploaded under their temporary names while an earlier delivery is unfinished. A
 * temporary name without `{id}` could belong to two deliveries. A marker may make the partner collect the whole folder,
 * including the temporary files of later deliveries.
 */
export function overlapsDeliveries(settings: ConnectionSettings): boolean {
  if (settings.type !== 'sftp' || settings.maxAtOnce !== 1) return false;
  return !settings.direct && settings.marker === '' && settings.temporaryName.includes('{id}');
}

/**
 * 1 for a download: a link, or a file of a group that a user requested, unless the user gave it a business key. The
 * column `lane` and the index `transfers_to_deliver` contain the same expression.
 */
const isDownload = raw<number>`case
  when business_key is not null and ordered_by is null then 0
  when source_kind = 'link' or (group_id is not null and ordered_by is null) then 1
  else 0 end`;

/** Whether the transfer is a download that has been fetched and waits for its delivery. */
export function isInDownloadLane({ lane }: Pick<TransferRow, 'lane'>): boolean {
  return lane.startsWith('download ');
}

export type Delivery = Pick<TransferRow, 'id' | 'name' | 'owner_id' | 'sender_id' | 'rank' | 'seq'>;

const selectFirst = compileOnce(
  (sql, { connectionId, downloads, count }: { connectionId: string; downloads: number; count: number }) =>
    sql
      .selectFrom('transfers')
      .select(['id', 'name', 'owner_id', 'sender_id', 'rank', 'seq'])
      .where(isDueDelivery)
      .where('destination_id', '=', connectionId)
      .where(raw`(${isDownload})`, '=', downloads)
      .where(raw<boolean>`(step = 'deliver' or poll_until is null or (attempts <= 1 and error is null))`)
      .orderBy('rank')
      .orderBy('seq')
      .limit(limitOf(count)),
);

/**
 * Returns the first ordered deliveries of a connection. Each waits for those before it. A delivery keeps its queue position
 * while it is being fetched or waits for a retry. It does not while it is paused, scheduled for later, or polling for a
 * file that does not exist yet.
 */
export async function deliveriesInOrder(
  sql: Sql,
  connection: { id: string; isLibrary: boolean },
  count: number,
): Promise<Delivery[]> {
  const candidates: Delivery[] = [];
  for (const downloads of connection.isLibrary ? [0] : [0, 1])
    candidates.push(...(await selectFirst(sql, { connectionId: connection.id, downloads, count })).rows);
  return candidates.sort((a, b) => a.rank - b.rank || a.seq - b.seq).slice(0, count);
}
