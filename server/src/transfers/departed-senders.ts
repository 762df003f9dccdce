// Handles a team's transfers when their sender loses the right to send for the team.

import { inBatches, OPEN_STATUSES, type User } from '@towline/shared';
import { sql as raw } from 'kysely';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import { ownerRow } from '../db/resource-names.ts';
import { isSuspended, mayUse } from '../db/usage-rights.ts';
import { cancelRow } from '../queue/actions.ts';
import { cancelListingChanges, changeGroup } from '../queue/group-actions.ts';
import { changeEach, IDS_PER_TRANSACTION, type QueueContext, transact } from '../queue/transaction.ts';

type Member = Pick<User, 'id' | 'name'>;

const MAX_NAMED = 10;

/**
 * Cancels the user's work for the team, keeps its bytes, and alerts the team. A transfer that this misses, for example
 * after a crash, fails at its next attempt.
 */
export async function cancelTeamWork(queue: QueueContext, user: Member, teamId: string): Promise<void> {
  await transact(queue, async (transaction) => {
    const userGroups = transaction.sql
      .selectFrom('groups')
      .selectAll()
      .where('owner_id', '=', teamId)
      .where('sender_id', '=', user.id);
    for (const group of await userGroups.where('list_at', 'is not', null).execute())
      await changeGroup(transaction, group.id, { ...cancelListingChanges(group), cancel_reason: 'left_team' });
  });
  const fetchesFromTeam = raw<boolean>`step = 'fetch' and source_id in (select id from connections where owner_id = ${teamId})`;
  const open = await queue.database.read
    .selectFrom('transfers')
    .select(['id', 'name', 'owner_id', 'seq', 'source_kind', 'step'])
    .where('owner_id', 'in', [teamId, user.id])
    .where('status', 'in', OPEN_STATUSES)
    .where('sender_id', '=', user.id)
    .where('cancel_reason', 'is', null)
    .where(raw<boolean>`(owner_id = ${teamId} or ${fetchesFromTeam})`)
    .execute();
  for (const batch of inBatches(
    open.sort((a, b) => a.seq - b.seq),
    IDS_PER_TRANSACTION,
  ))
    await changeEach(
      queue,
      batch.map(({ id }) => id),
      (transaction, row) => cancelRow(transaction, row, 'left_team'),
    );

  // An interrupted upload leaves nothing to retry.
  const names = open.flatMap(({ name, owner_id, source_kind, step }) =>
    owner_id === teamId && !(source_kind === 'upload' && step === 'fetch') ? name : [],
  );
  if (names.length === 0) return;
  await queue.database.write(async (sql) => {
    const team = await ownerRow(sql, teamId);
    await raiseAlert(sql, queue.clock.now(), {
      ownerId: teamId,
      type: 'transfer.failed',
      subject: user.name,
      title: `${names.length} of ${user.name}'s transfers cancelled`,
      body: [
        `${user.name} is no longer allowed to send files for the team ${team.name}. An operator of the team can retry these transfers.`,
        ...names.slice(0, MAX_NAMED),
      ].join('\n'),
    });
  });
}

/**
 * Call before a retry. Makes the user the sender of those team transfers and groups in `ids` whose sender may no longer
 * send. Anything that still has to be fetched or listed with the old sender's login is left unchanged, so it fails
 * again.
 */
export async function adoptOrphanedTransfers({ database }: QueueContext, user: User, ids: string[]): Promise<void> {
  if (user.teams.length === 0) return;
  const isOrphaned = raw<boolean>`(not ${mayUse(raw.ref('sender_id'), 'owner_id')} or ${isSuspended(raw.ref('sender_id'))})`;
  await database.write(async (sql) => {
    const transfers = sql
      .updateTable('transfers')
      .set({ sender_id: user.id, sent_by: user.name })
      .where(isOrphaned)
      .where('status', 'in', ['failed', 'cancelled'])
      .where(raw<boolean>`(step != 'fetch' or secrets is null)`);
    for (const column of ['id', 'group_id'] as const) await transfers.where(column, 'in', ids).execute();
    await sql
      .updateTable('groups')
      .set({ sender_id: user.id })
      .where('id', 'in', ids)
      .where(isOrphaned)
      .where('id', 'not in', sql.selectFrom('listings').select('id').where('secrets', 'is not', null))
      .execute();
  });
}
