// Finds the feeds and schedules whose alarms would reach no channel.

import { inBatches } from '@towline/shared';
import { sql as raw } from 'kysely';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import type { Use } from '../db/uses.ts';
import { hasRecipient } from './raising/recipients.ts';

type AlarmSubject = Omit<Use, 'isAllowed'>;

async function listWithoutRecipients(sql: Sql, condition = raw<boolean>`true`): Promise<AlarmSubject[]> {
  const { rows } = await raw<AlarmSubject>`select things.*, users.name as owner from (
      select 'feed' as kind, id, name, owner_id from feeds union all select 'schedule', id, name, owner_id from schedules
    ) as things join users on users.id = owner_id
    where ${condition} and not ${hasRecipient}
    order by things.name`.execute(sql);
  return rows;
}

/** Returns the ids of the given feeds or schedules whose alarms would reach no channel. */
export async function findIdsWithoutRecipients(sql: Sql, subjects: { id: string }[]): Promise<Set<string>> {
  const ids = new Set<string>();
  for (const batch of inBatches(subjects, ROWS_PER_STATEMENT))
    for (const { id } of await listWithoutRecipients(sql, raw`things.id in (${raw.join(batch.map(({ id }) => id))})`))
      ids.add(id);
  return ids;
}

/** Runs `change`, and resolves to the feeds and schedules that lost their last channel as a result. */
export async function findSilencedByChange(sql: Sql, change: () => Promise<unknown>): Promise<AlarmSubject[]> {
  const before = new Set((await listWithoutRecipients(sql)).map(({ id }) => id));
  await change();
  return (await listWithoutRecipients(sql)).filter(({ id }) => !before.has(id));
}
