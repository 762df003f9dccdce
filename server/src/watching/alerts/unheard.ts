// Finds the feeds and schedules whose alarms would reach no channel.

import { inBatches } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../../db/database.ts';
import { hasRecipient } from '../../db/recipients.ts';
import type { Use } from '../../db/uses.ts';

type Thing = Omit<Use, 'isAllowed'>;

async function listUnheard(sql: Sql, condition = raw<boolean>`true`): Promise<Thing[]> {
  const { rows } = await raw<Thing>`select things.*, users.name as owner from (
      select 'feed' as kind, id, name, owner_id from feeds union all select 'schedule', id, name, owner_id from schedules
    ) as things join users on users.id = owner_id
    where ${condition} and not ${hasRecipient}
    order by things.name`.execute(sql);
  return rows;
}

/** Of these feeds or schedules, the ids of those that nobody would hear about. */
export async function unheardAmong(sql: Sql, things: { id: string }[]): Promise<Set<string>> {
  const unheard = new Set<string>();
  for (const batch of inBatches(things, ROWS_PER_STATEMENT))
    for (const { id } of await listUnheard(sql, raw`things.id in (${raw.join(batch.map(({ id }) => id))})`))
      unheard.add(id);
  return unheard;
}

/** Runs `change`, and resolves to the feeds and schedules that have lost their last channel by it. */
export async function silencedBy(sql: Sql, change: () => Promise<unknown>): Promise<Thing[]> {
  const before = new Set((await listUnheard(sql)).map(({ id }) => id));
  await change();
  return (await listUnheard(sql)).filter(({ id }) => !before.has(id));
}
