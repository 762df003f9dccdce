import type { Failure } from '@towline/shared';
import { toJson } from '../db/json.ts';
import { raiseAlert } from '../db/raise-alert.ts';
import type { ConnectionRow } from '../db/schema.ts';
import { failureOf } from '../db/transfer-row.ts';
import { retry } from './actions.ts';
import { type QueueContext, transact } from './transaction.ts';

/** Stops every claim that needs the connection. If its settings have changed since they were refused, it is left alone. */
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
      'connection held',
    );
}

/** Lets its transfers go on now, and with them the one that failed on the refused login, which keeps its place in line. */
export async function releaseConnection(context: QueueContext, connectionId: string): Promise<void> {
  const needing = context.database.read
    .selectFrom('transfers')
    .where((row) => row.or([row('source_id', '=', connectionId), row('destination_id', '=', connectionId)]));
  const failed = await needing
    .select(['id', 'error'])
    .where('status', '=', 'failed')
    .where('dismissed', '=', 0)
    .execute();
  await retry(
    context,
    failed.filter((row) => failureOf(row)?.code === 'auth_failed').map(({ id }) => id),
  );

  const waiting = await needing.select('id').where('status', '=', 'queued').where('error', 'is not', null).execute();
  await transact(context, async (transaction) => {
    await transaction.sql.updateTable('connections').set({ held: null }).where('id', '=', connectionId).execute();
    for (const { id } of waiting)
      await transaction.sql.updateTable('transfers').set({ due_at: 0 }).where('id', '=', id).execute();
  });
  await context.changes.announceRoom();
}
