// Advances a run by one step. All files pass through one pipeline: list, filter, settle, queue.

import { hasDate, inBatches, readDuration } from '@towline/shared';
import { ROWS_PER_STATEMENT, type Sql } from '../db/database.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { Transaction } from '../queue/transaction.ts';
import { isServedByEarlierRun } from './earlier-run.ts';
import { ageOfLink } from './file-age.ts';
import { dropChoice, findUnlistedChoices } from './first-run-choice.ts';
import { checkDocument, wasIndex } from './followed-document.ts';
import { keepLast } from './keep-last.ts';
import { type ListingGuard, suspensionReasonOf } from './listing-guard.ts';
import { describeLeftOut, recordAcceptance } from './listing-notes.ts';
import {
  firstRunLimitOf,
  listSource,
  type NewFile,
  type Selection,
  type SourceListing,
  selectNew,
} from './new-files.ts';
import { queueFiles } from './queue-files.ts';
import type { Run } from './run.ts';
import { linkRequest } from './run-requests.ts';
import { settle } from './settling.ts';
import { followedSourceHash } from './stored-schedule.ts';

const MAX_UNSETTLED_NAMED = 5;
const CHOICE_UNLISTED =
  'None of the selected files exist at the source. Edit the schedule and choose what the first run downloads.';
const NO_LINKS = 'The link returns a page with no links to files. It may be a login page.';

/** Queues a single link, which needs no listing. The transfer finds out whether the file exists and has changed. */
async function queueLink(run: Run): Promise<void> {
  const occurrence = run.occurrence;
  const request = linkRequest(run.deps.box, run.schedule, occurrence);
  const [{ due_at: dueAt }, { rewinds }] = [run.row, run.schedule];
  await run.write(async (transaction) => {
    const existing = await run
      .files(transaction.sql)
      .select('file')
      .where('file', 'like', `${dueAt}%`)
      .executeTakeFirst();
    const file = existing?.file ?? (rewinds > 0 ? `${dueAt}/${rewinds}` : String(dueAt));
    // A link with a date has one ledger key, even if its due time occurs twice because the clock went back.
    const ledgerKey = hasDate(occurrence.settings.url ?? '') ? String(dueAt) : file;
    await run.queueFile(transaction, request, file, ageOfLink(run), ledgerKey);
    await run.change(transaction.sql, { link_hash: occurrence.sourceHash, left_out: null });
    await run.recordProblem(transaction, null);
    await run.updateFromTransfers(transaction);
  });
}

/**
 * Whether an edit has left outdated transfers. Their files count as taken until the transfers have been revised or
 * withdrawn.
 */
async function hasOutdatedFiles({ deps, schedule }: Run): Promise<boolean> {
  const first = await deps.queue.database.read
    .selectFrom('run_files')
    .innerJoin('transfers', 'transfers.id', 'transfer_id')
    .select('transfer_id')
    .where('schedule_id', '=', schedule.id)
    .where('run_files.status', '=', 'open')
    .where('outdated', 'is not', null)
    .limit(1)
    .executeTakeFirst();
  return first !== undefined;
}

async function markSkipped(run: Run, keys: string[]): Promise<void> {
  const skipped = { schedule_id: run.schedule.id, transfer_id: '', status: 'skipped' } as const;
  for (const batch of inBatches(keys, ROWS_PER_STATEMENT))
    await run.write(({ sql }) =>
      sql
        .insertInto('run_files')
        .values(batch.map((file) => ({ ...skipped, file })))
        .execute(),
    );
}

/** Removes from the run the files that failed earlier and are no longer available to be requested again. */
async function dropFailedFiles(run: Run, sql: Sql, retriedFiles: NewFile[]): Promise<void> {
  const keys = new Set(retriedFiles.map(({ key }) => key));
  const failed = await run.files(sql).select('file').where('status', '=', 'failed').execute();
  for (const files of inBatches(
    failed.flatMap(({ file }) => (keys.has(file) ? [] : file)),
    ROWS_PER_STATEMENT,
  ))
    await sql
      .deleteFrom('run_files')
      .where('schedule_id', '=', run.schedule.id)
      .where('due_at', '=', run.row.due_at)
      .where('file', 'in', files)
      .execute();
}

/**
 * Applies `keepLast` before writing the run's result, so that a run that cannot delete files fails without first
 * reporting a recovery. Applies it again afterwards, in case a transfer ended in between.
 */
async function finishRun(run: Run, writeResult: (transaction: Transaction) => Promise<unknown>): Promise<void> {
  await keepLast(run);
  await run.write(writeResult);
  await keepLast(run);
}

/** Lists the source and selects its new files. On failure, records the problem in the run and resolves to null. */
async function findNewFiles(run: Run): Promise<{ listing: SourceListing; selection: Selection } | null> {
  const fail = (problem: string, reason?: string): Promise<null> =>
    run.retryOrFailListing(problem, reason).then(() => null);
  const listing = await listSource(run, wasIndex(run.schedule)).catch((error: unknown) => {
    if (!(error instanceof TransferError) || run.deps.shutdown.aborted) throw error;
    return error;
  });
  if (listing instanceof TransferError) return fail(listing.message);
  if (listing.kind === 'page' && listing.files.length === 0) return fail(listing.report.failure?.message ?? NO_LINKS);
  // None of the selected files is listed. The choice was made for other files, so it must not cause all of these files
  // to be skipped.
  if (!listing.problem && findUnlistedChoices(run, listing.files).isAll) return fail(CHOICE_UNLISTED);
  const selection = await selectNew(run, listing);
  const change = await checkDocument(run, listing, selection);
  return change ? fail(change, 'changed') : { listing, selection };
}

async function ingestFiles(run: Run, guard: ListingGuard): Promise<void> {
  const { deps, schedule, occurrence } = run;
  const { follow, askEvery } = occurrence.settings;
  if (await hasOutdatedFiles(run)) return;
  const suspension = suspensionReasonOf(run);
  if (suspension) return run.failListing(suspension, 'interrupted');
  const result = await guard.watch(run, () => findNewFiles(run));
  await recordAcceptance(run, result?.listing);
  if (!result) return;
  const { listing, selection } = result;
  const [{ kind, problem }, { wanted, skippedKeys }] = [listing, selection];
  const isFirstRun = follow && schedule.followed !== followedSourceHash(schedule);
  // A choice of files applies until a complete listing has been processed.
  const hasChoice = isFirstRun && typeof occurrence.settings.firstRun === 'object';
  // A partial listing does not show which files are the newest, and the unseen files would later be taken as new.
  if (problem && isFirstRun && !hasChoice && Number.isFinite(firstRunLimitOf(run, kind)))
    return run.retryOrFailListing(problem.message);
  await markSkipped(run, skippedKeys);
  if (hasChoice && schedule.choice_applied_at === null)
    await run.changeSchedule({ choice_applied_at: run.row.asked_at });
  if (isFirstRun && !hasChoice) await run.changeSchedule({ followed: followedSourceHash(schedule) });
  if (!problem && schedule.listed_before_upgrade !== null) await run.changeSchedule({ listed_before_upgrade: null });
  const left_out = describeLeftOut(run, listing, selection);
  if (left_out !== run.row.left_out) await run.write(({ sql }) => run.change(sql, { left_out }));

  // A schedule that follows a source takes the files that are there, and does not wait for late files.
  const waitsUntil = follow ? 0 : occurrence.deadlineAt;
  const settling = await settle(run, kind, wanted, waitsUntil);
  await queueFiles(run, listing, settling);
  const { settled, unsettled, nextCheck } = settling;
  if (nextCheck) return run.write(({ sql }) => run.change(sql, { ...nextCheck, note: null }));
  if (hasChoice && !problem) await dropChoice(run, kind);
  // The run is still due, so the next round lists the source again.
  if (listing.hasMore && settled.some(({ hasFailed }) => !hasFailed)) return;

  const names = unsettled.slice(0, MAX_UNSETTLED_NAMED).map(({ path }) => path);
  const note =
    problem?.message ??
    (names.length > 0
      ? `These files are still being written and will be downloaded by a later run: ${names.join(', ')}.`
      : null);
  if (run.row.backfill) await run.write(({ sql }) => dropFailedFiles(run, sql, settled));
  const hasFiles = await run.files(deps.queue.database.read).select('file').limit(1).executeTakeFirst();
  const now = deps.queue.clock.now();
  if (problem && (!hasFiles || (problem.isTransient && now < occurrence.deadlineAt)))
    return run.retryOrFailListing(problem.message);
  if (!hasFiles && now < waitsUntil) {
    const look_at = Math.min(now + readDuration(askEvery), waitsUntil);
    return run.write(({ sql }) => run.change(sql, { look_at, sightings: null, note }));
  }
  await finishRun(run, async (transaction) => {
    const { sql } = transaction;
    if (!note) await sql.updateTable('schedules').set({ unlisted_since: null }).where('id', '=', schedule.id).execute();
    await run.change(sql, { link_hash: occurrence.sourceHash });
    await run.recordProblem(transaction, problem?.message ?? null);
    if (hasFiles) return run.updateFromTransfers(transaction, note);
    if (follow || (await isServedByEarlierRun(sql, run))) return run.end(transaction, 'unchanged', note);
    return run.end(transaction, 'nothing', note ?? `No new file matched ${occurrence.displaySource}.`);
  });
}

export function advanceRun(run: Run, guard: ListingGuard): Promise<void> {
  if (run.row.state === 'fetching') return finishRun(run, (transaction) => run.updateFromTransfers(transaction));
  return run.schedule.source_id === null && !run.occurrence.settings.follow ? queueLink(run) : ingestFiles(run, guard);
}
