// Removes a channel or moves it to another owner. Any loss of alerts must be confirmed.

import { type FieldProblem, Problem } from '@towline/shared';
import { sql as raw } from 'kysely';
import { type Actor, ownersFor } from '../../access/can.ts';
import type { Sql } from '../../db/database.ts';
import { mayUse } from '../../db/usable.ts';
import { checkUsesStay, type Use, usesInWords, usesOf } from '../../db/uses.ts';
import type { ChannelRow } from '../../db/watch-schema.ts';
import { move } from '../../queue/moves.ts';
import { silencedBy } from './unheard.ts';

export interface Confirmations {
  discardWaiting: boolean;
  leaveUnheard: boolean;
}

interface Losses {
  discarded: number;
  silenced: Omit<Use, 'isAllowed'>[];
}

/** Each entry of `errors` has the missing parameter as its field, and a sentence that the page can show. */
function checkConfirmed(
  user: Actor,
  { name }: ChannelRow,
  { discarded, silenced }: Losses,
  given: Confirmations,
): void {
  const errors: FieldProblem[] = [];
  if (silenced.length > 0 && !given.leaveUnheard) {
    const names = usesInWords(silenced, ownersFor(user, 'see')).join('; ');
    const detail = `"${name}" is the only channel for ${names}. Unless another channel is added, nobody will be notified of problems there.`;
    errors.push({ field: 'leaveUnheard', detail });
  }
  if (discarded > 0 && !given.discardWaiting) {
    const detail = `"${name}" has yet to be sent ${discarded} of your alerts. The waiting messages will be discarded.`;
    errors.push({ field: 'discardWaiting', detail });
  }
  if (errors.length === 0) return;
  const parameters = errors.map(({ field }) => `${field}=true`).join('&');
  const details = errors.map(({ detail }) => detail).join(' ');
  throw new Problem('wrong_state', `${details} Confirm with ?${parameters}.`, errors);
}

export async function removeChannel(sql: Sql, user: Actor, row: ChannelRow, given: Confirmations): Promise<void> {
  const named = usesInWords(await usesOf(sql, 'channels', row.id), ownersFor(user, 'see')).join('; ');
  if (named) throw new Problem('wrong_state', `"${row.name}" is used by ${named}. Choose other channels there first.`);
  const { numDeletedRows } = await sql.deleteFrom('outbox').where('channel_id', '=', row.id).executeTakeFirstOrThrow();
  const silenced = await silencedBy(sql, () => sql.deleteFrom('channels').where('id', '=', row.id).execute());
  checkConfirmed(user, row, { discarded: Number(numDeletedRows), silenced }, given);
}

/**
 * Discards the channel's waiting messages that its new owner may not see, except those of feeds that name the channel.
 * Resolves to their number. The channel no longer counts as notified of those outages, so other channels get the alarms.
 */
async function discardHidden(sql: Sql, channelId: string, toId: string): Promise<number> {
  const hidden = raw`from alerts where not ${mayUse(toId, 'owner_id')}
    and coalesce(subject_id, '') not in (select feed_id from feed_channels where channel_id = ${channelId})`;
  await raw`delete from outage_channels
    where channel_id = ${channelId} and exists (select 1 ${hidden} and subject_id = outage_channels.subject_id)`.execute(
    sql,
  );
  const { numAffectedRows } = await raw`delete from outbox
    where channel_id = ${channelId} and exists (select 1 ${hidden} and id = alert_id)`.execute(sql);
  return Number(numAffectedRows);
}

export async function moveChannel(
  sql: Sql,
  user: Actor,
  row: ChannelRow,
  { ownerId, name }: { ownerId: string; name: string },
  given: Confirmations,
): Promise<void> {
  const uses = await usesOf(sql, 'channels', row.id);
  const silenced = await silencedBy(sql, async () => {
    await move(sql, user, 'channels', row, ownerId, name);
    await checkUsesStay(sql, 'channels', row, uses, ownersFor(user, 'see'));
  });
  checkConfirmed(user, row, { discarded: await discardHidden(sql, row.id, ownerId), silenced }, given);
}
