// Decides who owns a transfer. A transfer belongs to the owner of its destination, so that a connection has one ledger
// and one delivery order for all senders. It runs with its sender's rights.

import { type RawBuilder, sql as raw } from 'kysely';
import type { Sql } from '../db/database.ts';
import { checkMayUse, mayUse, suspendedError } from '../db/usage-rights.ts';
import { type Job, sourceConnectionOf } from '../model/job.ts';
import { TransferError } from '../model/transfer-error.ts';

export interface Ownership {
  owner_id: string;
  sent_by: string | null;
  /** The connection's name. */
  destination?: string;
}

/**
 * Returns the ownership of a transfer from this sender to a connection, or to the sender's home if `connectionId` is
 * null. If the sender may not use the connection, the sender stays the owner and the transfer later fails.
 */
export async function ownershipAt(sql: Sql, senderId: string, connectionId: string | null): Promise<Ownership> {
  const row =
    connectionId !== null &&
    (await sql
      .selectFrom('connections')
      .select(['owner_id', 'name as destination', mayUse(senderId, 'owner_id').as('isUsable')])
      .select(raw<string>`(select name from users where id = ${senderId})`.as('sender'))
      .where('id', '=', connectionId)
      .executeTakeFirst());
  if (!row) return { owner_id: senderId, sent_by: null };
  const belongsToTeam = row.isUsable && row.owner_id !== senderId;
  return {
    destination: row.destination,
    owner_id: belongsToTeam ? row.owner_id : senderId,
    sent_by: belongsToTeam ? row.sender : null,
  };
}

/** Changes the owner of the transfers that match the condition. */
export async function changeOwner(sql: Sql, condition: RawBuilder<boolean>, toId: string): Promise<void> {
  const sender = raw<string>`(select name from users where id = sender_id and is_team = 0)`;
  await sql
    .updateTable('transfers')
    .set({ owner_id: toId, revision: raw`revision + 1` })
    .set({ sent_by: raw`case when sender_id != ${toId} then coalesce(sent_by, ${sender}) end` })
    .where(raw<boolean>`${condition} and owner_id != ${toId}`)
    .execute();
}

/**
 * Checks the sender's rights before each attempt. A job that may already have been published is allowed, so that it can
 * determine its outcome.
 */
export async function checkSenderRights(sql: Sql, job: Job): Promise<void> {
  if (job.commit) return;
  if (job.owner.isSuspended) throw suspendedError();
  const { senderId, source, destination, step } = job;
  if (step === 'fetch' && source.kind === 'file' && source.location.kind === 'home' && source.location.id !== senderId)
    throw new TransferError(
      'permanent',
      'not_permitted',
      "The file is in another user's files, so only that user can send it.",
    );
  const needed = [step === 'fetch' && sourceConnectionOf(source), destination.kind === 'connection' && destination.id];
  await checkMayUse(
    sql,
    senderId,
    needed.flatMap((id) => id || []),
  );
}
