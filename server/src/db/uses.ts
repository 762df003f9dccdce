// The feeds and schedules that use a connection or channel.

import { Problem } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import type { Sql } from './database.ts';
import { formatNameList, labelWithArticle } from './resource-names.ts';
import { deleteUnusableReferences, mayUse } from './usage-rights.ts';

export interface Use {
  kind: 'feed' | 'schedule';
  id: string;
  name: string;
  owner_id: string;
  owner: string;
  /** True if the owner of the feed or schedule may still use the connection or channel. */
  isAllowed: boolean;
}

export async function usesOf(sql: Sql, table: 'connections' | 'channels', id: string): Promise<Use[]> {
  const conditions: Partial<Record<Use['kind'], RawBuilder<boolean>>> =
    table === 'connections'
      ? { feed: raw`${id} in (connection_id, forward_to_id)`, schedule: raw`${id} in (source_id, destination_id)` }
      : { feed: raw`one.id in (select feed_id from feed_channels where channel_id = ${id})` };
  const uses: Use[] = [];
  for (const [kind, condition] of Object.entries(conditions)) {
    const { rows } =
      await raw<Use>`select ${raw.lit(kind)} as kind, one.id, one.name, one.owner_id, users.name as owner,
      ${mayUse(raw.ref('one.owner_id'), 'thing.owner_id')} as "isAllowed"
      from ${raw.table(`${kind}s`)} as one join users on users.id = one.owner_id, ${raw.table(table)} as thing
      where thing.id = ${id} and ${condition} order by one.name`.execute(sql);
    uses.push(...rows);
  }
  return uses;
}

/**
 * Describes the uses for a message. Only the feeds and schedules of the `visible` owners are named. Empty if there are
 * no uses.
 */
export function describeUses(uses: Omit<Use, 'isAllowed'>[], visible: string[]): string[] {
  const named = uses.filter(({ owner_id }) => visible.includes(owner_id));
  const others = new Set(
    uses.flatMap(({ kind, owner, owner_id }) =>
      visible.includes(owner_id) ? [] : `${labelWithArticle(kind)} of ${owner}`,
    ),
  );
  const ofKind = (kind: Use['kind']): string =>
    formatNameList(
      kind,
      named.filter((use) => use.kind === kind),
    );
  return [ofKind('feed'), ofKind('schedule'), ...others].filter(Boolean);
}

/** Throws if a move has made a connection or channel unusable for a feed or schedule that could use it `before`. */
export async function checkUsesStillAllowed(
  sql: Sql,
  table: 'connections' | 'channels',
  { id, name }: { id: string; name: string },
  before: Use[],
  visible: string[],
): Promise<void> {
  const allowed = new Set(before.flatMap((use) => (use.isAllowed ? use.id : [])));
  const brokenUses = (await usesOf(sql, table, id)).filter((use) => !use.isAllowed && allowed.has(use.id));
  if (brokenUses.length > 0)
    throw new Problem(
      'wrong_state',
      `"${name}" is used by ${describeUses(brokenUses, visible).join('; ')}, which would lose access to it after the move. Change or move them first.`,
    );
  await deleteUnusableReferences(sql);
}
