// Gives a connection, channel, feed or schedule another owner, with all that belongs to it.

import { inBatches } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { type Author, audit } from '../db/audit.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { ROWS_PER_STEP } from '../db/delete-in-steps.ts';
import { keepHeardAfterMove } from '../db/fallback-channels.ts';
import { KIND_IN, type OwnedTable, ownerRow } from '../db/named.ts';
import { noteWhoHearsOfDone } from '../db/raise-alert.ts';
import { TimeSlice } from '../lib/time-slice.ts';
import { GroupTally } from './group-counts.ts';
import { inheritKeys } from './ledger.ts';
import { changeOwner } from './owners.ts';
import { applyInBulk } from './row-updates.ts';

export interface Movable {
  id: string;
  name: string;
  owner_id: string;
}

/** Goes through an owner's transfers in stretches, since one statement would hold up the event loop on SQLite. */
async function inStretches(
  sql: Sql,
  ownerId: string,
  work: (stretch: RawBuilder<boolean>) => Promise<unknown>,
): Promise<void> {
  const slice = new TimeSlice();
  const own = sql.selectFrom('transfers').select('seq').where('owner_id', '=', ownerId).orderBy('seq');
  for (let after: number | undefined = 0; after !== undefined; ) {
    const last: { seq: number } | undefined = await own
      .where('seq', '>', after)
      .limit(1)
      .offset(ROWS_PER_STEP / 4)
      .executeTakeFirst();
    await work(raw`owner_id = ${ownerId} and seq > ${after} and seq <= ${last?.seq ?? Number.MAX_SAFE_INTEGER}`);
    await slice.next();
    after = last?.seq;
  }
}

/** A group has one owner, so the transfers that have got another leave it. */
async function leaveGroupsOf(sql: Sql, ownerId: string, now: number): Promise<void> {
  const mixed = sql
    .selectFrom('groups')
    .select('id')
    .where('owner_id', '=', ownerId)
    .where('destination_id', 'is', null);
  const isLeaving = raw<boolean>`group_id in ${mixed} and owner_id != ${ownerId}`;
  const tally = new GroupTally();
  for (const row of await sql.selectFrom('transfers').selectAll().where(isLeaving).execute())
    tally.note(row, { ...row, group_id: null });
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
  await inStretches(sql, fromId, (stretch) => changeOwner(sql, raw`${stretch} and destination_id = ${id}`, owner_id));
  await sql.updateTable('groups').set({ owner_id }).where('destination_id', '=', id).execute();
  await leaveGroupsOf(sql, fromId, now);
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

/** What a feed or schedule has ordered goes on with its new owner's rights, and under the same keys. */
async function moveOrders(sql: Sql, ordered: RawBuilder<string>, fromId: string, toId: string): Promise<void> {
  const transfers = await sql
    .selectFrom('transfers')
    .select(['seq', 'group_id'])
    .where('id', 'in', ordered)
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

async function moveParts(sql: Sql, table: OwnedTable, thing: Movable, toId: string, now: number): Promise<void> {
  const { id, owner_id: fromId } = thing;
  switch (table) {
    case 'connections':
      return moveDeliveries(sql, thing, toId, now);
    case 'channels':
      for (const ownerId of [fromId, toId]) await noteWhoHearsOfDone(sql, ownerId);
      return;
    case 'feeds':
      return moveOrders(sql, raw`(select forward_id from arrivals where feed_id = ${id})`, fromId, toId);
    case 'schedules':
      return moveOrders(sql, raw`(select transfer_id from run_files where schedule_id = ${id})`, fromId, toId);
  }
}

/** `name` must be free at the new owner. Both owners get a line in the audit trail. */
export async function move(
  sql: Sql,
  author: Author,
  table: OwnedTable,
  thing: Movable,
  toId: string,
  name: string,
): Promise<void> {
  if (thing.owner_id === toId) return;
  await sql.updateTable(table).set({ owner_id: toId, name }).where('id', '=', thing.id).execute();
  // Work that was prepared for its old owner begins again.
  if (table === 'feeds' || table === 'schedules')
    await sql.updateTable(table).set({ revision: raw`revision + 1` }).where('id', '=', thing.id).execute();
  await sql
    .updateTable('alerts')
    .set({ owner_id: toId })
    .where('owner_id', '=', thing.owner_id)
    .where('subject_id', '=', thing.id)
    .execute();
  await moveParts(sql, table, { ...thing, name }, toId, author.at);
  if (table !== 'channels') await keepHeardAfterMove(sql, thing, toId);
  const [from, to] = [await ownerRow(sql, thing.owner_id), await ownerRow(sql, toId)];
  const detail = [from, to].map(({ name, is_team }) => (is_team ? `the team ${name}` : name)).join(' to ');
  for (const { id } of from.is_team && to.is_team ? [from, to] : [from.is_team ? from : to])
    await audit(sql, author, `${KIND_IN[table]}.moved`, { id: thing.id, name, owner_id: id }, `From ${detail}.`);
}
