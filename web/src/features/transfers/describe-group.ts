import { formatDuration, type Group, type WaitReason } from '@towline/shared';
import { ArrowDown, Ban, Check, Clock, ListTree, Pause, TriangleAlert } from 'lucide-react';
import { formatBytes, formatCount, formatDateTime, formatSpeed } from '../../ui/format.ts';
import type { DisplayState } from '../../ui/transfer-state.ts';
import { describeWait, explainCancellation } from './describe.ts';

/** Texts for the wait reasons that a single file's row shows as a time instead. */
const TIMED_WAIT_LABELS: Partial<Record<WaitReason, string>> = {
  start_time: 'Waiting for its start time',
  retry: 'Waiting to retry a file',
};

export function groupDisplayState({ status, paused, files, cancelReason, error, mode }: Group): DisplayState {
  if (status === 'done') return { label: 'Done', tone: 'good', icon: Check };
  if (status === 'failed') return { label: 'Failed', tone: 'bad', icon: TriangleAlert };
  if (status === 'cancelled') return { label: 'Cancelled', tone: 'idle', icon: Ban };
  if (cancelReason) return { label: 'Cancelling', tone: 'idle', icon: Ban };
  if (paused) return { label: 'Paused', tone: 'idle', icon: Pause };
  if (status === 'listing') return { label: 'Listing', tone: error ? 'warn' : 'busy', icon: ListTree };
  if (files.running > 0 || mode === 'immediate') return { label: 'Downloading', tone: 'busy', icon: ArrowDown };
  return { label: 'Waiting', tone: 'idle', icon: Clock };
}

export function countFinishedFiles({ files }: Group): number {
  return files.done + files.skipped;
}

/**
 * Returns the progress from 0 to 1, by bytes if all sizes are known and otherwise by files. Null while the group is
 * being listed.
 */
export function groupProgress(group: Group): number | null {
  const { bytes, totalBytes, files, status } = group;
  if (status === 'listing') return null;
  return totalBytes ? bytes / totalBytes : countFinishedFiles(group) / files.total;
}

/** Returns the short details for a group's status line. `bytesPerSecond` is null if the speed is unknown or stale. */
export function groupDetails(group: Group, bytesPerSecond: number | null): string[] {
  const { status, files, bytes, totalBytes, destination, folder, endedAt, paused, waitingFor, leftOutCount } = group;
  const speed = !endedAt && !paused && bytesPerSecond;
  const isDone = status === 'done';
  return [
    files.total > 0 &&
      (isDone
        ? formatCount(files.total, 'file')
        : `${countFinishedFiles(group).toLocaleString()} of ${formatCount(files.total, 'file')}`),
    leftOutCount > 0 && `${leftOutCount.toLocaleString()} left out`,
    totalBytes && !endedAt ? `${formatBytes(bytes)} of ${formatBytes(totalBytes)}` : bytes > 0 && formatBytes(bytes),
    speed && formatSpeed(speed),
    speed && totalBytes && totalBytes > bytes && `${formatDuration(((totalBytes - bytes) / speed) * 1000)} left`,
    waitingFor && waitingFor.reason !== 'group' && (TIMED_WAIT_LABELS[waitingFor.reason] ?? describeWait(waitingFor)),
    files.failed > 0 && `${files.failed.toLocaleString()} failed`,
    files.skipped > 0 && `${files.skipped.toLocaleString()} there already`,
    destination ? `to ${[destination, folder].filter(Boolean).join('/')}` : folder && `in ${folder}`,
    endedAt && formatDateTime(endedAt),
  ].flatMap((detail) => detail || []);
}

export function explainGroupState({ error, cancelReason, status }: Group): string | null {
  if (cancelReason && cancelReason !== 'user') return explainCancellation(cancelReason);
  return error && !cancelReason ? `${error.message}${status === 'listing' ? ' Towline will try again.' : ''}` : null;
}
