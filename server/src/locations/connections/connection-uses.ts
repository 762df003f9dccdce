// What becomes of the things that use a connection, when the connection is removed.

import { OPEN_STATUSES } from '@towline/shared';
import { type Actor, can, ownersFor } from '../../access/can.ts';
import { audit } from '../../db/audit.ts';
import type { Sql } from '../../db/database.ts';
import { deleteInSteps } from '../../db/delete-in-steps.ts';
import { fromJson } from '../../db/json.ts';
import { theNamed } from '../../db/named.ts';
import { raiseAlert } from '../../db/raise-alert.ts';
import type { ConnectionRow } from '../../db/schema.ts';
import { storedFeedSchema } from '../../db/stored-settings.ts';
import { type Use, usesInWords } from '../../db/uses.ts';

/** What still needs the connection, in words. Another user's default location simply goes back to their files. */
export async function needsOf(sql: Sql, user: Actor, { id }: ConnectionRow, uses: Use[]): Promise<string[]> {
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
    isDefault ? 'your default location, under Settings' : '',
    ...usesInWords(uses, ownersFor(user, 'see')),
    theNamed('unfinished transfer', visible),
    visible.length < transfers.length ? "a member's unfinished download" : '',
  ].filter(Boolean);
}

/** A feed that was only forwarded there goes on without that. Its owner is told either way. */
export async function endUse(sql: Sql, user: Actor, { id, name }: ConnectionRow, use: Use): Promise<void> {
  const feed = await sql
    .selectFrom('feeds')
    .selectAll()
    .where('id', '=', use.id)
    .where('forward_to_id', '=', id)
    .executeTakeFirst();
  const goesOn = feed && feed.connection_id !== id;
  if (goesOn) {
    const settings = JSON.stringify({ ...fromJson(feed.settings, storedFeedSchema), forwardFolder: undefined });
    await sql
      .updateTable('feeds')
      .set({ settings, forward_to_id: null, revision: feed.revision + 1 })
      .where('id', '=', use.id)
      .execute();
  } else {
    await deleteInSteps(sql, use.kind, use.id);
  }
  await audit(
    sql,
    user,
    `${use.kind}.${goesOn ? 'changed' : 'removed'}`,
    use,
    `It is ${use.owner}'s, and used "${name}".`,
  );
  await raiseAlert(sql, user.at, {
    ownerId: use.owner_id,
    type: use.kind === 'feed' ? 'feed.closed' : 'schedule.failed',
    subject: use.name,
    title: `Your ${use.kind} ${use.name} ${goesOn ? 'is forwarded no more' : 'has been removed'}`,
    body: `It used the connection "${name}", which you could not use any more, and which has now been removed.`,
  });
}
