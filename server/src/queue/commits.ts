// Records that a transfer is about to publish its file, or that the file was not published after all.

import { folderOf } from '@towline/shared';
import { sql as raw } from 'kysely';
import { compileOnce } from '../db/compile-once.ts';
import { isClaimedBy, isCommitting } from '../db/conditions.ts';
import type { Sql } from '../db/database.ts';
import { toJson } from '../db/json.ts';
import type { TransferRow } from '../db/schema.ts';
import { commitOf, stepColumns } from '../db/transfer-row.ts';
import type { Commit, Job } from '../model/job.ts';
import type { BeginCommitResult } from '../model/job-queue.ts';
import { isReserved, transition } from '../model/transition.ts';
import { applyInBulk } from './apply-in-bulk.ts';
import { rowsHeldBy, startEventsOf } from './claim-rows.ts';
import { ledgerEntry, withdrawFromLedger, writeLedger } from './ledger.ts';
import { type QueueContext, type RowEvents, transact } from './transaction.ts';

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

/** The transfers that are about to publish each path. */
type PublishersByPath = Map<string, { id: string; sha256: string | undefined }[]>;

/**
 * Returns the paths that are about to be published. Without hard links, and on some servers, a rename
 * overwrites its target. Only this check then stops two transfers from publishing the same path.
 */
async function publishersByPath(sql: Sql, ownerId: string): Promise<PublishersByPath> {
  const publishers: PublishersByPath = new Map();
  for (const row of (await selectPublishing(sql, { ownerId })).rows) {
    const { path, sha256 } = commitOf(row) ?? {};
    const pathKey = pathKeyOf(row.destination_id, path);
    publishers.set(pathKey, [...(publishers.get(pathKey) ?? []), { id: row.id, sha256 }]);
  }
  return publishers;
}

/**
 * After this point, a cancel is too late. A commit is refused if a cancel, a pause, another claim or another transfer
 * with the same business key came first. The change is not announced, because the outcome follows within moments.
 */
export function beginMany(context: QueueContext, commits: [Job, Commit][]): Promise<BeginCommitResult[]> {
  return transact(context, async (transaction) => {
    const { sql, now } = transaction;
    const rows = await rowsHeldBy(
      transaction,
      commits.map(([job]) => job),
    );
    const publishersByOwner = new Map<string, PublishersByPath>();
    const begun: RowEvents[] = [];
    async function begin(job: Job, commit: Commit, row: TransferRow): Promise<BeginCommitResult> {
      const [isHome, pathKey] = [job.destination.kind === 'home', pathKeyOf(job.destination.id, commit.path)];
      // Another transfer's ledger entry cannot stop a file that is already published.
      if (!job.resend && !commit.isPublished && (await ledgerEntry(sql, job))) return 'refused';
      const publishers = publishersByOwner.get(job.owner.id) ?? (await publishersByPath(sql, job.owner.id));
      publishersByOwner.set(job.owner.id, publishers);
      const holders = publishers.get(pathKey) ?? [];
      // Skip the check for a delivery that is already committing, because two such deliveries would wait for each
      // other.
      const other = (isHome || !(job.commit || commit.isPublished)) && holders.find(({ id }) => id !== job.id);
      if (other) return isHome && other.sha256 === commit.sha256 ? 'taken_by_same' : 'taken';
      // A reserved transfer has not been asked to stop, because any such request would have ended its reservation.
      if (!isReserved(row) && !transition(row, { type: 'begin_commit' }, now)) return 'refused';
      if (isHome && row.folder !== job.folder && row.folder !== folderOf(commit.wanted)) return { movedTo: row.folder };
      // A delivery keeps its checkpoint, in case it must be sent again.
      const changes = isHome
        ? { ...stepColumns('home', null, commit), bytes: commit.size, total_bytes: commit.size }
        : { commit_intent: toJson(commit) };
      begun.push({ row, events: [...startEventsOf(row, job), { type: 'begin_commit' }], changes });
      publishers.set(pathKey, [...holders, { id: job.id, sha256: commit.sha256 }]);
      if (!commit.isPublished) await writeLedger(sql, job, commit, null);
      return 'begun';
    }
    const results: BeginCommitResult[] = [];
    for (const [index, [job, commit]] of commits.entries())
      results.push(rows[index] ? await begin(job, commit, rows[index]) : 'refused');
    await transaction.applyMany(begun, { announced: false });
    return results;
  });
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
