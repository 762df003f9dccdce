import type { Commit } from '../core/destination.ts';
import type { Committing, Job } from '../core/job.ts';
import { compileOnce } from '../db/compile-once.ts';
import { isClaimedBy, isCommitting, isUndisturbed } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { fromJson, toJson } from '../db/schema.ts';
import type { QueueContext, RowChanges } from './context.ts';
import { ledgerEntry, withdrawFromLedger, writeLedger } from './ledger.ts';

const updateUndisturbed = compileOnce((sql, { id, token, ...changes }: RowChanges & Pick<Job, 'id' | 'token'>) =>
  sql.updateTable('transfers').set(changes).where(isClaimedBy({ id, token })).where(isUndisturbed),
);

const othersCommitting = compileOnce((sql, { id, userId }: { id: string; userId: string }) =>
  sql
    .selectFrom('transfers')
    .select('commit_intent')
    .where(isCommitting)
    .where('user_id', '=', userId)
    .where('id', '!=', id)
    .where('destination_id', 'is', null),
);

/** On a disk without hard links, nothing else keeps two transfers from one path. Some disks also ignore case. */
async function isSpokenFor(sql: Sql, job: Job, path: string): Promise<boolean> {
  const { rows } = await othersCommitting(sql, { id: job.id, userId: job.user.id });
  return rows.some((row) => fromJson<Commit>(row.commit_intent)?.path.toLowerCase() === path.toLowerCase());
}

/**
 * The point after which a cancel comes too late. Refused if a cancel, a pause, another claim or another transfer with
 * the same business key came first. It is not announced, since the outcome follows within moments.
 */
export function beginCommit({ database }: QueueContext, job: Job, commit: Commit): Promise<Committing> {
  // A delivery keeps its staged copy, in case it must be sent again.
  const staged = job.destinationId ? {} : { checkpoint: null, bytes: commit.size, total_bytes: commit.size };
  return database.write(async (sql) => {
    // What is published already is past being stopped by another's key.
    if (!job.resend && !commit.isPublished && (await ledgerEntry(sql, job))) return 'refused';
    if (!job.destinationId && (await isSpokenFor(sql, job, commit.path))) return 'taken';
    const changes = { status: 'committing', commit_intent: toJson(commit), ...staged } as const;
    const { numAffectedRows } = await updateUndisturbed(sql, { id: job.id, token: job.token, ...changes });
    if (!numAffectedRows) return 'refused';
    if (!commit.isPublished) await writeLedger(sql, job, commit, null);
    return 'begun';
  });
}

/** The publishing was refused, so nothing has become visible. */
export function withdrawCommit({ database }: QueueContext, job: Job): Promise<void> {
  return database.write(async (sql) => {
    await sql
      .updateTable('transfers')
      .set({ status: 'running', commit_intent: null })
      .where(isClaimedBy(job))
      .execute();
    await withdrawFromLedger(sql, job);
  });
}
