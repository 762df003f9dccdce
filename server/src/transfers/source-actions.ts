// Deletes or moves the sources of fetched files. Each action is queued in the transaction that records the copy as
// done.
import { createHash } from 'node:crypto';
import { joinPath, nameOf } from '@towline/shared';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import type { SourceActionRow } from '../db/schema.ts';
import type { Locations } from '../files/locations.ts';
import { backoff } from '../lib/backoff.ts';
import { numberedName } from '../model/file-name.ts';
import { digestOf, type Remote } from '../model/remote.ts';
import { stampOf } from '../model/remote-path.ts';
import type { Removal, RemoveFile } from '../model/removal.ts';
import { TransferError } from '../model/transfer-error.ts';
import type { QueueContext } from '../queue/transaction.ts';

const ACTIONS_PER_LOGIN = 200;

type FailedAction = SourceActionRow & { error: TransferError };

export interface SourceActionDependencies {
  queue: QueueContext;
  locations: Locations;
  removeFile: RemoveFile;
  sourceRetryDelaysMs: readonly number[];
  shutdown: AbortSignal;
}

/** A file with the same name, size and date may be the partner's next file, so the content is compared too. */
async function isUnchanged(
  remote: Remote,
  { path, stamp, sha256 }: SourceActionRow,
  signal: AbortSignal,
): Promise<boolean> {
  const entry = await remote.stat(path, signal);
  if (entry?.kind !== 'file' || stampOf(entry) !== stamp) return false;
  const bytes = await remote.read(path, { start: 0, end: entry.size }, signal);
  if ((await digestOf(bytes, createHash('sha256'))) !== sha256) return false;
  const after = await remote.stat(path, signal);
  return after !== null && stampOf(after) === stamp;
}

async function moveInto(remote: Remote, path: string, folder: string, signal: AbortSignal): Promise<void> {
  for (let number = 0; ; number += 1) {
    const target = joinPath(folder, numberedName(nameOf(path), number));
    if (target === path) return;
    if (!(await remote.stat(target, signal))) return remote.move(path, target, signal);
  }
}

function removalOf(remote: Remote, action: SourceActionRow, signal: AbortSignal): Removal {
  const { user_id, connection_id, path, move_to } = action;
  return {
    userId: user_id,
    location: { kind: 'connection', id: connection_id },
    path,
    reason: move_to === null ? 'after_fetch' : 'moved',
    isIntended: () => isUnchanged(remote, action, signal),
    perform: () => (move_to === null ? remote.remove(path, signal) : moveInto(remote, path, move_to, signal)),
  };
}

/** Sets the next attempt of each action. The actions that have no attempt left are deleted, and reported in one alert. */
function recordFailures(
  { queue, sourceRetryDelaysMs }: SourceActionDependencies,
  id: string,
  failures: FailedAction[],
): Promise<void> {
  // The actions share their jitter, so that they come due together and share a login again.
  const [now, random] = [queue.clock.now(), Math.random()];
  return queue.database.write(async (sql) => {
    const abandoned: FailedAction[] = [];
    for (const failure of failures) {
      const { transfer_id, tries, error } = failure;
      const delayMs = error.kind === 'permanent' ? undefined : sourceRetryDelaysMs[tries];
      if (delayMs === undefined) abandoned.push(failure);
      else
        await sql
          .updateTable('source_actions')
          .set({ tries: tries + 1, due_at: now + backoff(delayMs, error.details.retryAfterMs ?? 0, random) })
          .where('transfer_id', '=', transfer_id)
          .execute();
    }
    const [first] = abandoned;
    const connection = await sql.selectFrom('connections').selectAll().where('id', '=', id).executeTakeFirst();
    if (!first || !connection) return;
    const ids = abandoned.map(({ transfer_id }) => transfer_id);
    await sql.deleteFrom('source_actions').where('transfer_id', 'in', ids).execute();
    const subject = nameOf(first.path) + (ids.length > 1 ? ` and ${ids.length - 1} more` : '');
    const title = `Downloaded, but not ${first.move_to === null ? 'deleted' : 'moved'} on ${connection.name}: ${subject}`;
    const alert = { ownerId: connection.owner_id, senderId: first.user_id, causeId: id, subject, title };
    await raiseAlert(sql, now, { ...alert, type: 'transfer.failed', body: first.error.message });
  });
}

/** Carries out the due actions of the connection `id` with one login. */
export async function runSourceActions(deps: SourceActionDependencies, id: string): Promise<void> {
  const { queue, locations, removeFile, shutdown } = deps;
  const asFailure = (error: unknown): TransferError => {
    if (!(error instanceof TransferError) || shutdown.aborted) throw error;
    return error;
  };
  const due = queue.database.read.selectFrom('source_actions').selectAll().where('due_at', '<=', queue.clock.now());
  const actions = await due.where('connection_id', '=', id).limit(ACTIONS_PER_LOGIN).execute();
  const remote = await locations.open({ kind: 'connection', id }, shutdown).catch(asFailure);
  if (remote instanceof TransferError) {
    const failures = actions.map((action) => ({ ...action, error: remote }));
    return recordFailures(deps, id, failures);
  }
  const failures: FailedAction[] = [];
  try {
    for (const action of actions) {
      const error = await removeFile(removalOf(remote, action, shutdown)).then(() => null, asFailure);
      if (error) failures.push({ ...action, error });
      else
        await queue.database.write((sql) =>
          sql.deleteFrom('source_actions').where('transfer_id', '=', action.transfer_id).execute(),
        );
      // The session may be broken, which must not count as a failure of the remaining actions.
      if (error && error.kind !== 'permanent') break;
    }
  } finally {
    remote.close();
  }
  if (failures.length > 0) await recordFailures(deps, id, failures);
}
