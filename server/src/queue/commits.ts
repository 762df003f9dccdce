// Records that a transfer is about to publish its file, or that the file was not published after all.

import { folderOf } from '@towline/shared';
import { sql as raw } from 'kysely';
import { compileOnce, padToPowerOfTwo } from '../db/compile-once.ts';
import { isClaimedBy, isCommitting } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import { commitOf, stepColumns } from '../db/transfer-row.ts';
import { crashPoint } from '../lib/crash-points.ts';
import type { BeginCommitResult, Commit, Job } from '../model/job.ts';
import { TRANSITION_COLUMNS, transition } from '../model/transition.ts';
import { ledgerEntry, withdrawFromLedger, writeLedger } from './ledger.ts';
import { applyInBulk, type RowUpdate, updateRows } from './row-updates.ts';
import type { QueueContext } from './transaction.ts';

const selectStates = compileOnce((sql, { ids }: { ids: string[] }) =>
  sql
    .selectFrom('transfers')
    .select(['seq', 'claim_token', 'folder', ...TRANSITION_COLUMNS])
    .where('id', 'in', ids),
);

const selectPublishing = compileOnce((sql, { ownerId }: { ownerId: string }) =>
  sql
    .selectFrom('transfers')
    .select(['id', 'destination_id', 'commit_intent'])
    .where(isCommitting)
    .where('owner_id', '=', ownerId)
    .where(raw<boolean>`(step = 'publish' or status = 'committing')`),
);

/** The key is in lower case, because some disks and servers ignore case. */
function pathKeyOf(destinationId: string, path = ''): string {
  return `${destinationId} ${path.toLowerCase()}`;
}

/**
 * Returns the paths that are about to be published, by transfer id. Without hard links, and on some servers, a rename
 * overwrites its target. Only this check then stops two transfers from publishing the same path.
 */
async function reservedPaths(sql: Sql, ownerId: string): Promise<Map<string, string>> {
  const { rows } = await selectPublishing(sql, { ownerId });
  return new Map(rows.map((row) => [row.id, pathKeyOf(row.destination_id, commitOf(row)?.path)]));
}

/**
 * After this point, a cancel is too late. A commit is refused if a cancel, a pause, another claim or another transfer
 * with the same business key came first. The change is not announced, because the outcome follows within moments.
 */
export async function beginCommits(
  { database, clock }: QueueContext,
  take: () => [Job, Commit][],
): Promise<BeginCommitResult[]> {
  const results = await database.write(async (sql) => {
    const byOwner = new Map<string, Map<string, string>>();
    const { rows } = await selectStates(sql, { ids: padToPowerOfTwo(take().map(([job]) => job.id)) });
    const updates: RowUpdate[] = [];
    async function begin(job: Job, commit: Commit): Promise<BeginCommitResult> {
      const [isHome, pathKey] = [job.destination.kind === 'home', pathKeyOf(job.destination.id, commit.path)];
      // Another transfer's ledger entry cannot stop a file that is already published.
      if (!job.resend && !commit.isPublished && (await ledgerEntry(sql, job))) return 'refused';
      const reserved = byOwner.get(job.owner.id) ?? (await reservedPaths(sql, job.owner.id));
      byOwner.set(job.owner.id, reserved);
      // Skip the check for a delivery that is already committing, because two such deliveries would wait for each
      // other.
      if (isHome || !(job.commit || commit.isPublished))
        for (const [id, other] of reserved) if (other === pathKey && id !== job.id) return 'taken';
      // A delivery keeps its checkpoint, in case it must be sent again.
      const columns = isHome
        ? { ...stepColumns('home', null, commit), bytes: commit.size, total_bytes: commit.size }
        : { commit_intent: toJson(commit) };
      const row = rows.find(({ claim_token }) => claim_token === job.token);
      const next = row && transition(row, { type: 'begin_commit' }, clock.now());
      if (!next) return 'refused';
      if (isHome && row.folder !== job.folder && row.folder !== folderOf(commit.wanted)) return { movedTo: row.folder };
      updates.push({ seq: row.seq, ...next.changes, ...columns });
      reserved.set(job.id, pathKey);
      if (!commit.isPublished) await writeLedger(sql, job, commit, null);
      return 'begun';
    }
    const results: BeginCommitResult[] = [];
    for (const [job, commit] of take()) results.push(await begin(job, commit));
    await updateRows(sql, updates);
    if (updates.length > 0) crashPoint('before commit of committing');
    return results;
  });
  if (results.includes('begun')) crashPoint('after commit of committing');
  return results;
}

/** Call this when publishing was rejected, so that no file has become visible. */
export function withdrawCommit({ database, clock }: QueueContext, job: Job): Promise<void> {
  return database.write(async (sql) => {
    await applyInBulk(sql, isClaimedBy(job), { type: 'withdraw_commit' }, clock.now());
    await sql
      .updateTable('transfers')
      .set(stepColumns(job.destination.kind, job.step === 'deliver' ? job.checkpoint : null, null))
      .where(isClaimedBy(job))
      .execute();
    await withdrawFromLedger(sql, job);
  });
}
