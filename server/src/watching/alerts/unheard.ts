// Finds the feeds and schedules whose alarms would reach no channel.

import { Problem, type User } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ownersFor } from '../../access/can.ts';
import type { Sql } from '../../db/database.ts';
import { wouldBeHeard } from '../../db/recipients.ts';
import { type Use, usesInWords } from '../../db/uses.ts';
import type { ChannelRow } from '../../db/watch-schema.ts';
import { pace } from '../../lib/time-slice.ts';

/** Of these feeds or schedules, the ids of those that nobody would hear about. */
export async function unheardAmong(sql: Sql, things: { id: string; owner_id: string }[]): Promise<Set<string>> {
  const unheard = new Set<string>();
  // Every type of alarm has the same fallbacks, so one type stands for all.
  const type = 'transfer.failed';
  for (const ownerId of new Set(things.map(({ owner_id }) => owner_id))) {
    if (await wouldBeHeard(sql, { ownerId, type })) continue;
    const links = await sql
      .selectFrom('fallback_channels')
      .select('subject_id as id')
      .union(sql.selectFrom('feed_channels').select('feed_id as id'))
      .execute();
    const linked = new Set(links.map(({ id }) => id));
    for (const { id } of things.filter(({ owner_id }) => owner_id === ownerId)) {
      await pace();
      if (!linked.has(id) || !(await wouldBeHeard(sql, { ownerId, type, subjectId: id }))) unheard.add(id);
    }
  }
  return unheard;
}

/** Removes or moves a channel with `change`, and throws if a feed or schedule has lost its last channel by that. */
export async function checkStaysHeard(
  sql: Sql,
  user: User,
  channel: ChannelRow,
  change: () => Promise<unknown>,
): Promise<void> {
  const { rows: served } = await raw<Omit<Use, 'isAllowed'>>`select things.*, users.name as owner from (
      select 'feed' as kind, id, name, owner_id from feeds union all select 'schedule', id, name, owner_id from schedules
    ) as things join users on users.id = owner_id
    where owner_id = ${channel.owner_id}
      or things.id in (select subject_id from fallback_channels where channel_id = ${channel.id})
    order by things.name`.execute(sql);
  const before = await unheardAmong(sql, served);
  await change();
  const after = await unheardAmong(sql, served);
  const silenced = served.filter(({ id }) => after.has(id) && !before.has(id));
  if (silenced.length === 0) return;
  const names = usesInWords(silenced, ownersFor(user, 'see')).join('; ');
  throw new Problem(
    'wrong_state',
    `"${channel.name}" is the only channel for ${names}. Add another channel first, or confirm with leaveUnheard.`,
  );
}
