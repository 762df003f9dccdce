// Removes a channel, or moves it to another owner. The user must confirm the change if alerts would be lost.

import { type FieldProblem, Problem } from '@towline/shared';
import { sql as raw } from 'kysely';
import { type Actor, ownersFor } from '../accounts/can.ts';
import type { Sql } from '../db/database.ts';
import { mayUse } from '../db/usage-rights.ts';
import { checkUsesStillAllowed, describeUses, type Use, usesOf } from '../db/uses.ts';
import type { ChannelRow } from '../db/watch-schema.ts';
import { moveResource } from '../queue/move-resource.ts';
import { findSilencedByChange } from './without-recipients.ts';

export interface Confirmations {
  discardWaiting: boolean;
  leaveUnheard: boolean;
}

interface AlertLosses {
  discarded: number;
  silenced: Omit<Use, 'isAllowed'>[];
}

/**
 * Throws if a loss has not been confirmed. In each entry of `errors`, `field` is the missing query parameter and
 * `detail` is a sentence that the page can show.
 */
function checkConfirmed(
  user: Actor,
  { name }: ChannelRow,
  { discarded, silenced }: AlertLosses,
  confirmations: Confirmations,
): void {
  const errors: FieldProblem[] = [];
  if (silenced.length > 0 && !confirmations.leaveUnheard) {
    const names = describeUses(silenced, ownersFor(user, 'see')).join('; ');
    const detail = `"${name}" is the only channel for ${names}. Unless you add another channel, nobody will be notified of their failures.`;
    errors.push({ field: 'leaveUnheard', detail });
  }
  if (discarded > 0 && !confirmations.discardWaiting) {
    const detail = `${discarded} of your alerts ${discarded === 1 ? 'has' : 'have'} not been sent to "${name}" yet. Unsent alerts will be discarded.`;
    errors.push({ field: 'discardWaiting', detail });
  }
  if (errors.length === 0) return;
  const parameters = errors.map(({ field }) => `${field}=true`).join('&');
  const details = errors.map(({ detail }) => detail).join(' ');
  throw new Problem('wrong_state', `${details} Confirm with ?${parameters}.`, errors);
}

export async function removeChannel(
  sql: Sql,
  user: Actor,
  row: ChannelRow,
  confirmations: Confirmations,
): Promise<void> {
  const usedBy = describeUses(await usesOf(sql, 'channels', row.id), ownersFor(user, 'see')).join('; ');
  if (usedBy)
    throw new Problem('wrong_state', `"${row.name}" is used by ${usedBy}. Select other channels for them first.`);
  const { numDeletedRows } = await sql.deleteFrom('outbox').where('channel_id', '=', row.id).executeTakeFirstOrThrow();
  const silenced = await findSilencedByChange(sql, () => sql.deleteFrom('channels').where('id', '=', row.id).execute());
  checkConfirmed(user, row, { discarded: Number(numDeletedRows), silenced }, confirmations);
}

/**
 * Discards the channel's waiting messages that its new owner may not see, except the messages of feeds that name the
 * channel. Resolves to the number of discarded messages. The channel no longer counts as notified of those outages, so
 * other channels receive the alarms.
 */
async function discardHiddenMessages(sql: Sql, channelId: string, newOwnerId: string): Promise<number> {
  const hiddenAlerts = raw`from alerts where not ${mayUse(newOwnerId, 'owner_id')}
    and coalesce(subject_id, '') not in (select feed_id from feed_channels where channel_id = ${channelId})`;
  await raw`delete from outage_channels
    where channel_id = ${channelId} and exists (select 1 ${hiddenAlerts} and subject_id = outage_channels.subject_id)`.execute(
    sql,
  );
  const { numAffectedRows } = await raw`delete from outbox
    where channel_id = ${channelId} and exists (select 1 ${hiddenAlerts} and id = alert_id)`.execute(sql);
  return Number(numAffectedRows);
}

export async function moveChannel(
  sql: Sql,
  user: Actor,
  row: ChannelRow,
  { ownerId, name }: { ownerId: string; name: string },
  confirmations: Confirmations,
): Promise<void> {
  const uses = await usesOf(sql, 'channels', row.id);
  const silenced = await findSilencedByChange(sql, async () => {
    await moveResource(sql, user, 'channels', row, ownerId, name);
    await checkUsesStillAllowed(sql, 'channels', row, uses, ownersFor(user, 'see'));
  });
  checkConfirmed(user, row, { discarded: await discardHiddenMessages(sql, row.id, ownerId), silenced }, confirmations);
}
