import { type Failure, inBatches } from '@towline/shared';
import { sql as raw } from 'kysely';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import { isQueued } from '../db/conditions.ts';
import { ROWS_PER_STATEMENT } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import type { ConnectionRow } from '../db/schema.ts';
import { retry } from '../queue/actions.ts';
import { applyInBulk } from '../queue/apply-in-bulk.ts';
import { type QueueContext, transact } from '../queue/transaction.ts';

/**
 * Puts a connection on hold, which blocks every claim that needs it. Does nothing if its settings have changed since
 * the login was rejected.
 */
export async function holdConnection(
  context: QueueContext,
  connection: ConnectionRow,
  reason: Failure,
  { isReported = false } = {},
): Promise<void> {
  const { id, name, owner_id: ownerId, secrets } = connection;
  const isNew = await transact(context, async ({ sql, now }) => {
    const { numUpdatedRows } = await sql
      .updateTable('connections')
      .set({ held: toJson(reason) })
      .where('id', '=', id)
      .where('secrets', '=', secrets)
      .where('held', 'is', null)
      .executeTakeFirstOrThrow();
    if (numUpdatedRows > 0 && !isReported)
      await raiseAlert(sql, now, {
        ownerId,
        type: 'connection.held',
        causeId: id,
        subject: name,
        title: `Connection ${name} is on hold`,
        body: reason.message,
      });
    return numUpdatedRows > 0;
  });
  if (isNew)
    context.log.warn(
      { event: 'connection.held', connection: connection.id, user: connection.owner_id },
      'connection put on hold',
    );
}

/**
 * Ends the hold, so that waiting transfers continue immediately. A transfer that failed on the rejected login is
 * retried, and keeps its queue position.
 */
export async function releaseConnection(context: QueueContext, connectionId: string): Promise<void> {
  const transfers = context.database.read
    .selectFrom('transfers')
    .select('id')
    .where((row) => row.or([row('source_id', '=', connectionId), row('destination_id', '=', connectionId)]));
  const refused = await transfers
    .where('status', '=', 'failed')
    .where('dismissed', '=', 0)
    .where('error_code', '=', 'auth_failed')
    .execute();
  await retry(
    context,
    refused.map(({ id }) => id),
  );

  // No index serves this query, so it must not run under the write lock.
  const waiting = await transfers.where(isQueued).where('error', 'is not', null).execute();
  await transact(context, async ({ sql, now }) => {
    await sql.updateTable('connections').set({ held: null }).where('id', '=', connectionId).execute();
    for (const batch of inBatches(waiting, ROWS_PER_STATEMENT))
      await applyInBulk(sql, raw`id in (${raw.join(batch.map(({ id }) => id))})`, { type: 'end_retry_delay' }, now);
  });
  await context.changes.announceCapacity();
}
