// Moves a connection, channel, feed or schedule to another owner, together with everything that belongs to it.

import { inBatches } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { keepChannelsAfterMove } from '../alerts/raising/fallback-channels.ts';
import { refreshDoneSubscription } from '../alerts/raising/raise-alert.ts';
import { type Author, audit } from '../db/audit.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { ROWS_PER_BATCH } from '../db/delete-in-batches.ts';
import { KIND_BY_TABLE, type OwnedTable, ownerRow } from '../db/resource-names.ts';
import { TimeSlice } from '../lib/time-slice.ts';
import { applyInBulk } from './apply-in-bulk.ts';
import { GroupTally } from './group-counts.ts';
import { inheritKeys } from './ledger.ts';
import { changeOwner } from './owners.ts';

export interface Movable {
  id: string;
  name: string;
  owner_id: string;
}

/** Visits an owner's transfers in ranges of `seq`, because a single statement would block the event loop on SQLite. */
async function forEachSeqRange(
  sql: Sql,
  ownerId: string,
  work: (range: RawBuilder<boolean>) => Promise<unknown>,
): Promise<void> {
  const slice = new TimeSlice();
  const ownerSeqs = sql.selectFrom('transfers').select('seq').where('owner_id', '=', ownerId).orderBy('seq');
  for (let after: number | undefined = 0; after !== undefined; ) {
    const last: { seq: number } | undefined = await ownerSeqs
      .where('seq', '>', after)
      .limit(1)
      .offset(ROWS_PER_BATCH / 4)
      .executeTakeFirst();
    await work(raw`owner_id = ${ownerId} and seq > ${after} and seq <= ${last?.seq ?? Number.MAX_SAFE_INTEGER}`);
    await slice.next();
    after = last?.seq;
  }
}

/** A group has a single owner, so transfers that now have another owner leave their group. */
async function detachMovedTransfers(sql: Sql, ownerId: string, now: number): Promise<void> {
  const mixedGroups = sql
    .selectFrom('groups')
    .select('id')
    .where('owner_id', '=', ownerId)
    .where('destination_id', 'is', null);
  const isLeaving = raw<boolean>`group_id in ${mixedGroups} and owner_id != ${ownerId}`;
  const tally = new GroupTally();
  for (const row of await sql.selectFrom('transfers').selectAll().where(isLeaving).execute())
    tally.recordChange(row, { ...row, group_id: null });
  await applyInBulk(sql, isLeaving, { type: 'background', reason: 'user' }, now);
  await sql.updateTable('transfers').set({ group_id: null }).where(isLeaving).execute();
  await tally.apply(sql, now);
}

async function moveDeliveries(
  sql: Sql,
  { id, name, owner_id: fromId }: Movable,
  owner_id: string,
  now: number,
): Promise<void> {
  await forEachSeqRange(sql, fromId, (range) => changeOwner(sql, raw`${range} and destination_id = ${id}`, owner_id));
  await sql.updateTable('groups').set({ owner_id }).where('destination_id', '=', id).execute();
  await detachMovedTransfers(sql, fromId, now);
  const former = await sql
    .updateTable('former_connections')
    .set({ owner_id })
    .where('heir_id', '=', id)
    .returning('id')
    .execute();
  await sql
    .updateTable('ledger')
    .set({ owner_id })
    .where('connection_id', 'in', [id, ...former.map((row) => row.id)])
    .execute();
  await inheritKeys(sql, { id, name, owner_id });
}

/** The transfers that a feed or schedule requested continue with the new owner's rights, under the same keys. */
async function moveRequestedTransfers(
  sql: Sql,
  transferIds: RawBuilder<string>,
  fromId: string,
  toId: string,
): Promise<void> {
  const transfers = await sql
    .selectFrom('transfers')
    .select(['seq', 'group_id'])
    .where('id', 'in', transferIds)
    .where('asker_id', '=', fromId)
    .execute();
  const slice = new TimeSlice();
  for (const batch of inBatches(transfers, ROWS_PER_STATEMENT)) {
    await sql
      .updateTable('transfers')
      .set({ sender_id: toId, asker_id: toId, sent_by: null })
      .where(
        'seq',
        'in',
        batch.map(({ seq }) => seq),
      )
      .execute();
    await sql
      .updateTable('groups')
      .set({ sender_id: toId })
      .where(
        'id',
        'in',
        batch.map(({ group_id }) => group_id ?? ''),
      )
      .execute();
    await slice.next();
  }
}

async function moveDependents(
  sql: Sql,
  table: OwnedTable,
  resource: Movable,
  toId: string,
  now: number,
): Promise<void> {
  const { id, owner_id: fromId } = resource;
  switch (table) {
    case 'connections':
      return moveDeliveries(sql, resource, toId, now);
    case 'channels':
      for (const ownerId of [fromId, toId]) await refreshDoneSubscription(sql, ownerId);
      return;
    case 'feeds':
      return moveRequestedTransfers(sql, raw`(select forward_id from arrivals where feed_id = ${id})`, fromId, toId);
    case 'schedules':
      return moveRequestedTransfers(
        sql,
        raw`(select transfer_id from run_files where schedule_id = ${id})`,
        fromId,
        toId,
      );
  }
}

/** `name` must not be in use at the new owner. The move is recorded in the audit trail for both owners. */
export async function moveResource(
  sql: Sql,
  author: Author,
  table: OwnedTable,
  resource: Movable,
  toId: string,
  name: string,
): Promise<void> {
  if (resource.owner_id === toId) return;
  await sql.updateTable(table).set({ owner_id: toId, name }).where('id', '=', resource.id).execute();
  // A new revision restarts any work that was prepared for the old owner.
  if (table === 'feeds' || table === 'schedules')
    await sql.updateTable(table).set({ revision: raw`revision + 1` }).where('id', '=', resource.id).execute();
  await sql
    .updateTable('alerts')
    .set({ owner_id: toId })
    .where('owner_id', '=', resource.owner_id)
    .where('subject_id', '=', resource.id)
    .execute();
  await moveDependents(sql, table, { ...resource, name }, toId, author.at);
  if (table !== 'channels') await keepChannelsAfterMove(sql, resource, toId);
  const [from, to] = [await ownerRow(sql, resource.owner_id), await ownerRow(sql, toId)];
  const detail = [from, to].map(({ name, is_team }) => (is_team ? `the team ${name}` : name)).join(' to ');
  for (const { id } of from.is_team && to.is_team ? [from, to] : [from.is_team ? from : to])
    await audit(
      sql,
      author,
      `${KIND_BY_TABLE[table]}.moved`,
      { id: resource.id, name, owner_id: id },
      `From ${detail}.`,
    );
}
