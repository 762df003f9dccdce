// Records that a transfer is about to make its file visible, or that it has not done so after all.

import { folderOf } from '@towline/shared';
import { sql as raw } from 'kysely';
import type { Commit, Committing, Job } from '../core/job.ts';
import { TRANSITION_COLUMNS, transition } from '../core/transition.ts';
import { compileOnce, padded } from '../db/compile-once.ts';
import { isClaimedBy, isCommitting } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import { commitOf, stepColumns } from '../db/transfer-row.ts';
import { crashPoint } from '../lib/crash-points.ts';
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

/** Some disks and servers ignore case. */
function placeOf(destinationId: string, path = ''): string {
  return `${destinationId} ${path.toLowerCase()}`;
}

/** By transfer. Where a rename overwrites, as without hard links and on some servers, nothing else keeps two from one path. */
async function placesSpokenFor(sql: Sql, ownerId: string): Promise<Map<string, string>> {
  const { rows } = await selectPublishing(sql, { ownerId });
  return new Map(rows.map((row) => [row.id, placeOf(row.destination_id, commitOf(row)?.path)]));
}

/**
 * The point after which a cancel comes too late. Refused if a cancel, a pause, another claim or another transfer with
 * the same business key came first. It is not announced, since the outcome follows within moments.
 */
export async function beginCommits(
  { database, clock }: QueueContext,
  take: () => [Job, Commit][],
): Promise<Committing[]> {
  const results = await database.write(async (sql) => {
    const byOwner = new Map<string, Map<string, string>>();
    const { rows } = await selectStates(sql, { ids: padded(take().map(([job]) => job.id)) });
    const updates: RowUpdate[] = [];
    async function begin(job: Job, commit: Commit): Promise<Committing> {
      const [isHome, place] = [job.destination.kind === 'home', placeOf(job.destination.id, commit.path)];
      // What is published already is past being stopped by another's key.
      if (!job.resend && !commit.isPublished && (await ledgerEntry(sql, job))) return 'refused';
      const spokenFor = byOwner.get(job.owner.id) ?? (await placesSpokenFor(sql, job.owner.id));
      byOwner.set(job.owner.id, spokenFor);
      // Two deliveries that are committing already would wait for each other.
      if (isHome || !(job.commit || commit.isPublished))
        for (const [id, other] of spokenFor) if (other === place && id !== job.id) return 'taken';
      // A delivery keeps its checkpoint, in case it must be sent again.
      const columns = isHome
        ? { ...stepColumns('home', null, commit), bytes: commit.size, total_bytes: commit.size }
        : { commit_intent: toJson(commit) };
      const row = rows.find(({ claim_token }) => claim_token === job.token);
      const next = row && transition(row, { type: 'begin_commit' }, clock.now());
      if (!next) return 'refused';
      if (isHome && row.folder !== job.folder && row.folder !== folderOf(commit.wanted)) return { movedTo: row.folder };
      updates.push({ seq: row.seq, ...next.changes, ...columns });
      spokenFor.set(job.id, place);
      if (!commit.isPublished) await writeLedger(sql, job, commit, null);
      return 'begun';
    }
    const results: Committing[] = [];
    for (const [job, commit] of take()) results.push(await begin(job, commit));
    await updateRows(sql, updates);
    if (updates.length > 0) crashPoint('before commit of committing');
    return results;
  });
  if (results.includes('begun')) crashPoint('after commit of committing');
  return results;
}

/** The publishing was refused, so nothing has become visible. */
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
