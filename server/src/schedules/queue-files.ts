// The last step of a run's intake: creating the transfers for the settled files, and their group.

import { inBatches } from '@towline/shared';
import { toJson } from '../db/json.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import { type AutomatedRequest, requestForListedFile } from '../queue/automated-requests.ts';
import { addGroup } from '../queue/enqueue.ts';
import { changeGroup, findGroup } from '../queue/group-actions.ts';
import { recordLeftOut } from '../queue/left-out.ts';
import { hashOf } from '../queue/run-files.ts';
import type { Transaction } from '../queue/transaction.ts';
import type { NewFile, SourceListing } from './new-files.ts';
import { previousCopyFinder } from './previous-copy.ts';
import type { Run } from './run.ts';
import { fileRequest, targetOf } from './run-requests.ts';
import type { SettleResult } from './settling.ts';
import { followedSourceHash } from './stored-schedule.ts';

const FILES_PER_TRANSACTION = 20;
const SEE_SCHEDULE = 'See the Schedules page for whether a later listing was complete.';

/**
 * If several listed files have the same path, each gets the first free number at the destination, instead of a number
 * from its position in the listing.
 */
function followedFileRequest(
  file: NewFile,
  { sharedPaths }: SourceListing,
  target: Omit<AutomatedRequest, 'source'>,
): AutomatedRequest {
  const path = file.unnumberedPath ?? file.path;
  return sharedPaths.has(path)
    ? requestForListedFile({ ...file, path }, { ...target, ifExists: 'keep_both' })
    : requestForListedFile(file, target);
}

/**
 * Records the listing's result on the group. The group fails together with its run, so that an incomplete listing is
 * not shown as done.
 */
async function recordListing(transaction: Transaction, groupId: string, listing: SourceListing): Promise<void> {
  const { report, problem } = listing;
  await recordLeftOut(transaction, groupId, report);
  const failure = problem && report.failure;
  const error = failure && toJson({ ...failure, message: `${failure.message} ${SEE_SCHEDULE}` });
  // The done alert is sent when a group ends, so a recovered group is reopened in order to end again.
  const hasRecovered = !error && Boolean((await findGroup(transaction.sql, groupId))?.error);
  await changeGroup(transaction, groupId, { error, ...(hasRecovered && { ended_at: null }) });
}

/**
 * Queues the settled files. Files of a followed source keep their paths and stay in date order, and several new files
 * form one group. Other files are queued in name order.
 */
export async function queueFiles(
  run: Run,
  listing: SourceListing,
  { settled: files, nextCheck }: SettleResult,
): Promise<void> {
  const [{ schedule, occurrence }, { kind }] = [run, listing];
  const [{ id, name, owner_id, destination_id }, { follow }] = [schedule, occurrence.settings];
  const target = targetOf(schedule, occurrence);
  const groupId = hashOf(`${id} ${run.row.due_at} ${destination_id ?? owner_id} ${followedSourceHash(schedule)}`, 16);
  // A run that lists its source again may already have created its group.
  const hasGroup = follow && (await findGroup(run.deps.queue.database.read, groupId)) !== undefined;
  const hasSeveralFiles = files.filter(({ hasFailed }) => !hasFailed).length > 1;
  const isGroup = hasGroup || (follow && kind !== 'range' && hasSeveralFiles);
  const group = { id: groupId, name, sender_id: owner_id, destination_id, folder: target.folder };
  // A link of a range may have no file yet, which is not a failure.
  const pollOptions = kind === 'range' && { pollUntil: { until: 0, everyMs: 0 } };
  const previousCopyOf = previousCopyFinder(run);
  async function buildRequest(file: NewFile): Promise<AutomatedRequest> {
    if (!follow && file.source.kind === 'file') return fileRequest(schedule, occurrence, file.source.path);
    const options = { ...target.options, previousCopy: await previousCopyOf(file) };
    const membership = { groupId: isGroup && !file.hasFailed ? groupId : null };
    return followedFileRequest(file, listing, { ...target, ...pollOptions, ...membership, options });
  }
  const updateGroup = (): Promise<void> => run.write((transaction) => recordListing(transaction, groupId, listing));
  if (hasGroup && listing.problem) await updateGroup();
  const ordered = follow ? files : files.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  for (const batch of inBatches(ordered, FILES_PER_TRANSACTION)) {
    await yieldIfBusy();
    const requests = await Promise.all(batch.map(async (file) => ({ file, order: await buildRequest(file) })));
    await run.write(async (transaction) => {
      for (const { file, order: request } of requests) {
        const isAdded =
          request.groupId && (await addGroup(transaction, { ...group, mode: 'background', is_scheduled: 1 }));
        if (isAdded) await recordListing(transaction, groupId, listing);
        await run.queueFile(transaction, request, file.key, file.age);
      }
    });
  }
  // An earlier listing's error is kept until all files are queued. Otherwise the group would be reported as done too
  // early.
  if (hasGroup && !listing.problem && !nextCheck) await updateGroup();
}
