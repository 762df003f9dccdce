import { folderOf, nameOf, type Transfer } from '@towline/shared';
import type { TransferRow } from '../db/schema.ts';
import { failureOf, sourceOf } from '../db/transfer-row.ts';
import { isoTime } from '../lib/clock.ts';
import type { Progress } from '../model/job.ts';
import { isPaused, isRestored } from '../model/transition.ts';
import { currentPathOf } from '../queue/file-changes.ts';
import { waitReasonFromRow } from '../queue/waits.ts';

/** Converts a row for the API. `live` is the progress of the row's running attempt. */
export function presentTransfer(row: TransferRow, live: Progress | null, now: number): Transfer {
  const wait = waitReasonFromRow(row, now);
  const dueAt = row.status === 'queued' && row.due_at > now ? isoTime(row.due_at) : null;
  return {
    id: row.id,
    revision: row.revision,
    ownerId: row.owner_id,
    sentBy: row.sent_by,
    source: sourceOf(row).kind,
    url: row.url,
    group: row.group_id,
    mode: row.mode,
    status: row.status,
    paused: isPaused(row),
    restored: isRestored(row),
    resumable: live?.resumable ?? null,
    name: row.moved_to === null ? (live?.name ?? row.name) : nameOf(row.moved_to),
    destination: row.destination,
    folder: row.moved_to === null ? row.folder : folderOf(row.moved_to),
    phase: row.step === 'deliver' ? 'delivering' : 'fetching',
    sentBytes: live?.sentBytes ?? null,
    delivery: row.delivery,
    bytes: live?.bytes ?? row.bytes,
    totalBytes: live ? live.totalBytes : row.total_bytes,
    bytesPerSecond: live?.bytesPerSecond ?? null,
    connections: live?.connections ?? 0,
    path: currentPathOf(row),
    fileGone: row.file_gone === 1,
    webUrl: row.web_url,
    sha256: row.sha256,
    lengthConfirmed: row.length_confirmed === null ? null : row.length_confirmed === 1,
    verified: row.verified === 1,
    attempts: row.attempts,
    nextAttemptAt: row.hold ? null : dueAt,
    startAt: row.error || row.outdated ? null : dueAt,
    error: live?.connections ? null : failureOf(row),
    waitingFor: wait && {
      ...wait,
      connection: wait.reason === 'connection_held' && row.source_kind !== 'connection' ? row.destination : null,
      transfer: null,
    },
    cancelReason: row.cancel_reason,
    createdAt: isoTime(row.created_at),
    endedAt: isoTime(row.ended_at),
  };
}
