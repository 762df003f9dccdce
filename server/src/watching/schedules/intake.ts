// Takes a run a step further. Files come in through one pipeline: list, filter, settle, queue.

import { hasDate, inBatches, type ListingKind, readDuration } from '@towline/shared';
import { z } from 'zod';
import { TransferError } from '../../core/transfer-error.ts';
import { ROWS_PER_STATEMENT, type Sql } from '../../db/database.ts';
import { fromJson, toJson } from '../../db/json.ts';
import { mapInSlices, pace } from '../../lib/time-slice.ts';
import { addGroup } from '../../queue/enqueue.ts';
import { changeGroup, findGroup } from '../../queue/group-actions.ts';
import { recordLeftOut } from '../../queue/left-out.ts';
import { listedOrder, type Order } from '../../queue/orders.ts';
import { hashOf } from '../../queue/run-files.ts';
import type { Transaction } from '../../queue/transaction.ts';
import { isServedByEarlierRun } from './earlier-run.ts';
import { ageOfLink } from './file-age.ts';
import { dropChoice, unlistedChoice } from './first-run-choice.ts';
import { checkDocument, wasIndex } from './followed-document.ts';
import { keepLast } from './keep-last.ts';
import { type ListingGuard, suspensionOf } from './listing-guard.ts';
import { describeLeftOut, recordAcceptance } from './listing-notes.ts';
import { firstReachOf, listSource, type NewFile, type Selection, type SourceListing, selectNew } from './new-files.ts';
import { previousCopyFinder } from './previous-copy.ts';
import type { Run } from './run.ts';
import { fileOrder, linkOrder, targetOf } from './run-orders.ts';
import { followedBy } from './stored-schedule.ts';

const FILES_PER_TRANSACTION = 20;
/** Of a larger backlog, the rest begin to settle when these have been taken. */
const MAX_SETTLING = 5000;
const MAX_UNSETTLED_NAMED = 5;
const SEE_SCHEDULE = 'The schedule under Status shows whether a later listing was complete.';
const CHOICE_UNLISTED = 'The source has none of the ticked files. Edit what the first run takes.';
const NO_LINKS = 'The link gives a page with no links to files. It may be a login page.';

/** When each waiting file was first seen, by the hash of its key. A key changes with the file's size and date. */
const sightingsSchema = z.record(z.string(), z.number());

interface Settling {
  settled: NewFile[];
  unsettled: NewFile[];
  /** What to store if the run must look again at the unsettled files. */
  nextLook: { sightings: string | null; look_at: number } | null;
}

/** A single link needs no listing. Its transfer finds out whether the file is there and has changed. */
async function queueLink(run: Run): Promise<void> {
  const occurrence = run.occurrence;
  const order = linkOrder(run.parts.box, run.schedule, occurrence);
  const [{ due_at: dueAt }, { rewinds }] = [run.row, run.schedule];
  await run.write(async (transaction) => {
    const own = await run.files(transaction.sql).select('file').where('file', 'like', `${dueAt}%`).executeTakeFirst();
    const file = own?.file ?? (rewinds > 0 ? `${dueAt}/${rewinds}` : String(dueAt));
    // A link with a date is one file for the ledger, also if its time comes twice.
    const inLedger = hasDate(occurrence.settings.url ?? '') ? String(dueAt) : file;
    await run.place(transaction, order, file, ageOfLink(run), inLedger);
    await run.change(transaction.sql, { link_hash: occurrence.sourceHash, left_out: null });
    await run.recordProblem(transaction, null);
    await run.takeStock(transaction);
  });
}

/** After an edit, the schedule's unfinished files count as taken until they have been revised or withdrawn. */
async function hasOutdatedFiles({ parts, schedule }: Run): Promise<boolean> {
  const first = await parts.queue.database.read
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

async function passOver(run: Run, keys: string[]): Promise<void> {
  const skipped = { schedule_id: run.schedule.id, transfer_id: '', status: 'skipped' } as const;
  for (const batch of inBatches(keys, ROWS_PER_STATEMENT))
    await run.write(({ sql }) =>
      sql
        .insertInto('run_files')
        .values(batch.map((file) => ({ ...skipped, file })))
        .execute(),
    );
}

/** Only a folder shows whether a file is still being written. The file's own date is not trusted for that. */
async function settle(run: Run, kind: ListingKind, files: NewFile[], waitsUntil: number): Promise<Settling> {
  const settleMs = kind === 'folder' ? readDuration(run.occurrence.settings.settle) : 0;
  if (settleMs === 0) return { settled: files, unsettled: [], nextLook: null };
  const [before, now] = [fromJson(run.row.sightings, sightingsSchema) ?? {}, run.parts.queue.clock.now()];
  const sightings: Record<string, number> = {};
  const [settled, unsettled]: [NewFile[], NewFile[]] = [[], []];
  await mapInSlices(files, (file) => {
    const id = hashOf(file.key);
    const since = Math.min(before[id] ?? now, now);
    if (now - since >= settleMs) settled.push(file);
    else if (unsettled.push(file) <= MAX_SETTLING) sightings[id] = since;
  });
  // A file that is seen for the first time gets its time to settle, even past the deadline.
  const seenCount = Object.keys(before).length;
  const isFirstSight = seenCount === 0 || (seenCount >= MAX_SETTLING && settled.length > 0);
  const looksAgain = unsettled.length > 0 && (now < waitsUntil || isFirstSight);
  return {
    settled,
    unsettled,
    nextLook: looksAgain ? { sightings: toJson(sightings), look_at: now + settleMs } : null,
  };
}

/** A file whose path is shared gets the first free number at the destination, and not that of its place in the listing. */
function followedOrder(file: NewFile, { sharedPaths }: SourceListing, target: Omit<Order, 'source'>): Order {
  const path = file.unnumberedPath ?? file.path;
  return sharedPaths.has(path)
    ? listedOrder({ ...file, path }, { ...target, ifExists: 'keep_both' })
    : listedOrder(file, target);
}

/** The group fails with its run, so that the group's row does not show an incomplete listing as done. */
async function recordListing(transaction: Transaction, groupId: string, listing: SourceListing): Promise<void> {
  const { report, problem } = listing;
  await recordLeftOut(transaction, groupId, report);
  const failure = problem && report.failure;
  const error = failure && toJson({ ...failure, message: `${failure.message} ${SEE_SCHEDULE}` });
  // The done alert is sent when a group ends, so a recovered group is made to end again.
  const hasRecovered = !error && Boolean((await findGroup(transaction.sql, groupId))?.error);
  await changeGroup(transaction, groupId, { error, ...(hasRecovered && { ended_at: null }) });
}

/** A followed source's files keep their paths and dates, and several new files are one group. Other files go by name. */
async function queueFiles(run: Run, listing: SourceListing, { settled: files, nextLook }: Settling): Promise<void> {
  const [{ schedule, occurrence }, { kind }] = [run, listing];
  const [{ id, name, owner_id, destination_id }, { follow }] = [schedule, occurrence.settings];
  const target = targetOf(schedule, occurrence);
  const groupId = hashOf(`${id} ${run.row.due_at} ${destination_id ?? owner_id} ${followedBy(schedule)}`, 16);
  // A run that lists again may have made its group already.
  const hasGroup = follow && (await findGroup(run.parts.queue.database.read, groupId)) !== undefined;
  const hasSeveralFiles = files.filter(({ hasFailed }) => !hasFailed).length > 1;
  const isGroup = hasGroup || (follow && kind !== 'range' && hasSeveralFiles);
  const group = { id: groupId, name, sender_id: owner_id, destination_id, folder: target.folder };
  // The links of a range may well have no file yet, which is no failure.
  const patience = kind === 'range' && { pollUntil: { until: 0, everyMs: 0 } };
  const previousCopyOf = previousCopyFinder(run);
  async function orderOf(file: NewFile): Promise<Order> {
    if (!follow && file.source.kind === 'file') return fileOrder(schedule, occurrence, file.source.path);
    const options = { ...target.options, previousCopy: await previousCopyOf(file) };
    const membership = { groupId: isGroup && !file.hasFailed ? groupId : null };
    return followedOrder(file, listing, { ...target, ...patience, ...membership, options });
  }
  const updateGroup = (): Promise<void> => run.write((transaction) => recordListing(transaction, groupId, listing));
  if (hasGroup && listing.problem) await updateGroup();
  const ordered = follow ? files : files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  for (const batch of inBatches(ordered, FILES_PER_TRANSACTION)) {
    await pace();
    const orders = await Promise.all(batch.map(async (file) => ({ file, order: await orderOf(file) })));
    await run.write(async (transaction) => {
      for (const { file, order } of orders) {
        const isAdded = order.groupId && (await addGroup(transaction, { ...group, mode: 'background' }));
        if (isAdded) await recordListing(transaction, groupId, listing);
        await run.place(transaction, order, file.key, file.age);
      }
    });
  }
  // An earlier listing's error stays until all files are queued. Otherwise the group would be done too early.
  if (hasGroup && !listing.problem && !nextLook) await updateGroup();
}

/** A file that failed before, and is not there to be asked for again, no longer belongs to this run. */
async function dropFailed(run: Run, sql: Sql, askedAgain: NewFile[]): Promise<void> {
  const keys = new Set(askedAgain.map(({ key }) => key));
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
 * Applies `keepLast` before the run's result is written, so that a run which cannot delete fails without first
 * recovering. It is applied again for a transfer that ended in between.
 */
async function conclude(run: Run, writeResult: (transaction: Transaction) => Promise<unknown>): Promise<void> {
  await keepLast(run);
  await run.write(writeResult);
  await keepLast(run);
}

/** Lists the source and selects its new files. Resolves to null if that has failed, which is recorded in the run. */
async function findNewFiles(run: Run): Promise<{ listing: SourceListing; selection: Selection } | null> {
  const fail = (problem: string, reason?: string): Promise<null> => run.cannotList(problem, reason).then(() => null);
  const listing = await listSource(run, wasIndex(run.schedule)).catch((error: unknown) => {
    if (!(error instanceof TransferError) || run.parts.closing.aborted) throw error;
    return error;
  });
  if (listing instanceof TransferError) return fail(listing.message);
  if (listing.kind === 'page' && listing.files.length === 0) return fail(listing.report.failure?.message ?? NO_LINKS);
  // The choice was made for other files, so it must not pass over all of these.
  if (!listing.problem && unlistedChoice(run, listing.files).isAll) return fail(CHOICE_UNLISTED);
  const selection = await selectNew(run, listing);
  const change = await checkDocument(run, listing, selection);
  return change ? fail(change, 'changed') : { listing, selection };
}

async function takeInFiles(run: Run, guard: ListingGuard): Promise<void> {
  const { parts, schedule, occurrence } = run;
  const { follow, askEvery } = occurrence.settings;
  if (await hasOutdatedFiles(run)) return;
  const suspension = suspensionOf(run);
  if (suspension) return run.failListing(suspension, 'interrupted');
  const found = await guard.watch(run, () => findNewFiles(run));
  await recordAcceptance(run, found?.listing);
  if (!found) return;
  const { listing, selection } = found;
  const [{ kind, problem }, { wanted, passedOver }] = [listing, selection];
  const isFirstRun = follow && schedule.followed !== followedBy(schedule);
  // A choice of files holds until a complete listing has been taken in.
  const hasChoice = isFirstRun && typeof occurrence.settings.firstRun === 'object';
  // A part of a listing does not show which files are the latest, and the unseen files would later be taken as new.
  if (problem && isFirstRun && !hasChoice && Number.isFinite(firstReachOf(run, kind)))
    return run.cannotList(problem.message);
  await passOver(run, passedOver);
  if (hasChoice && schedule.choice_applied_at === null)
    await run.changeSchedule({ choice_applied_at: run.row.asked_at });
  if (isFirstRun && !hasChoice) await run.changeSchedule({ followed: followedBy(schedule) });
  if (!problem && schedule.listed_before_upgrade !== null) await run.changeSchedule({ listed_before_upgrade: null });
  const left_out = describeLeftOut(run, listing, selection);
  if (left_out !== run.row.left_out) await run.write(({ sql }) => run.change(sql, { left_out }));

  // A run that follows takes what is there, and waits for no late file.
  const waitsUntil = follow ? 0 : occurrence.deadlineAt;
  const settling = await settle(run, kind, wanted, waitsUntil);
  await queueFiles(run, listing, settling);
  const { settled, unsettled, nextLook } = settling;
  if (nextLook) return run.write(({ sql }) => run.change(sql, { ...nextLook, note: null }));
  if (hasChoice && !problem) await dropChoice(run, kind);
  // The run is still due, so the next round lists again.
  if (listing.hasMore && settled.some(({ hasFailed }) => !hasFailed)) return;

  const names = unsettled.slice(0, MAX_UNSETTLED_NAMED).map(({ path }) => path);
  const note =
    problem?.message ??
    (names.length > 0 ? `Still being written, and left for a later run: ${names.join(', ')}.` : null);
  if (run.row.backfill) await run.write(({ sql }) => dropFailed(run, sql, settled));
  const hasFiles = await run.files(parts.queue.database.read).select('file').limit(1).executeTakeFirst();
  const now = parts.queue.clock.now();
  if (problem && (!hasFiles || (problem.isTransient && now < occurrence.deadlineAt)))
    return run.cannotList(problem.message);
  if (!hasFiles && now < waitsUntil) {
    const look_at = Math.min(now + readDuration(askEvery), waitsUntil);
    return run.write(({ sql }) => run.change(sql, { look_at, sightings: null, note }));
  }
  await conclude(run, async (transaction) => {
    const { sql } = transaction;
    if (!note) await sql.updateTable('schedules').set({ unlisted_since: null }).where('id', '=', schedule.id).execute();
    await run.change(sql, { link_hash: occurrence.sourceHash });
    await run.recordProblem(transaction, problem?.message ?? null);
    if (hasFiles) return run.takeStock(transaction, note);
    if (follow || (await isServedByEarlierRun(sql, run))) return run.end(transaction, 'unchanged', note);
    return run.end(transaction, 'nothing', note ?? `No new file matched ${occurrence.source}.`);
  });
}

export function advance(run: Run, guard: ListingGuard): Promise<void> {
  if (run.row.state === 'fetching') return conclude(run, (transaction) => run.takeStock(transaction));
  return run.schedule.source_id === null && !run.occurrence.settings.follow ? queueLink(run) : takeInFiles(run, guard);
}
