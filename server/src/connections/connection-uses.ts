// Handles the resources that use a connection when the connection is removed.

import { OPEN_STATUSES } from '@towline/shared';
import { type Actor, can, ownersFor } from '../accounts/can.ts';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import { audit } from '../db/audit.ts';
import type { Sql } from '../db/database.ts';
import { deleteInBatches } from '../db/delete-in-batches.ts';
import { fromJson } from '../db/json.ts';
import { formatNameList, labelOfKind } from '../db/resource-names.ts';
import type { ConnectionRow } from '../db/schema.ts';
import { storedFeedSchema } from '../db/stored-settings.ts';
import { describeUses, type Use } from '../db/uses.ts';

/**
 * Returns descriptions of everything that still needs the connection. Another user's default location is not included,
 * because it simply reverts to that user's home.
 */
export async function describeBlockers(sql: Sql, user: Actor, { id }: ConnectionRow, uses: Use[]): Promise<string[]> {
  const transfers = await sql
    .selectFrom('transfers')
    .select(['name', 'owner_id'])
    .where('owner_id', 'in', sql.selectFrom('users').select('id'))
    .where('status', 'in', OPEN_STATUSES)
    .where((row) => row.or([row('source_id', '=', id), row('destination_id', '=', id)]))
    .execute();
  const visible = transfers.filter((row) => can(user, 'see', row));
  const isDefault = await sql
    .selectFrom('default_locations')
    .select('folder')
    .where('connection_id', '=', id)
    .where('owner_id', '=', user.id)
    .executeTakeFirst();
  return [
    isDefault ? 'your default location (Settings > Downloads)' : '',
    ...describeUses(uses, ownersFor(user, 'see')),
    formatNameList('unfinished transfer', visible),
    visible.length < transfers.length ? "another member's unfinished download" : '',
  ].filter(Boolean);
}

/**
 * Removes a feed or schedule that uses the connection. A feed that only forwards to the connection is kept, without
 * forwarding. The owner is notified in both cases.
 */
export async function endUse(sql: Sql, user: Actor, { id, name }: ConnectionRow, use: Use): Promise<void> {
  const feed = await sql
    .selectFrom('feeds')
    .selectAll()
    .where('id', '=', use.id)
    .where('forward_to_id', '=', id)
    .executeTakeFirst();
  const isKept = feed && feed.connection_id !== id;
  if (isKept) {
    const settings = JSON.stringify({ ...fromJson(feed.settings, storedFeedSchema), forwardFolder: undefined });
    await sql
      .updateTable('feeds')
      .set({ settings, forward_to_id: null, revision: feed.revision + 1 })
      .where('id', '=', use.id)
      .execute();
  } else {
    await deleteInBatches(sql, use.kind, use.id);
  }
  await audit(
    sql,
    user,
    `${use.kind}.${isKept ? 'changed' : 'removed'}`,
    use,
    `It belonged to ${use.owner} and used the connection "${name}".`,
  );
  await raiseAlert(sql, user.at, {
    ownerId: use.owner_id,
    type: use.kind === 'feed' ? 'feed.closed' : 'schedule.failed',
    subject: use.name,
    title: `Your ${labelOfKind(use.kind)} ${use.name} ${isKept ? 'is no longer forwarded' : 'has been removed'}`,
    body: `It used the connection "${name}". You had lost access to that connection, and the connection has now been removed.`,
  });
}
