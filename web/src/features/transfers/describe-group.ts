import { type Failure, formatDuration, formatLocation, type Group } from '@towline/shared';
import { ArrowDown, Ban, Check, Clock, ListTree, Pause, RotateCw, TriangleAlert } from 'lucide-react';
import { formatBytes, formatCount, formatDateTime, formatSpeed } from '../../ui/format.ts';
import type { DisplayState } from '../../ui/transfer-state.ts';
import { describeDueTime, describeWait, explainCancellation } from './describe.ts';

/**
 * Whether files are failing and no data arrives. While a site refuses connections, some file is nearly always making
 * an attempt, so the number of running files does not show this. `bytesPerSecond` is null if the speed is unknown.
 */
function isStalled({ retryError, bytes, files }: Group, bytesPerSecond: number | null): boolean {
  return retryError !== null && (files.running === 0 || (bytesPerSecond ?? bytes) === 0);
}

export function groupDisplayState(group: Group, bytesPerSecond: number | null = null): DisplayState {
  const { status, paused, files, cancelReason, error, mode, waitingFor } = group;
  if (status === 'done') return { label: 'Done', tone: 'good', icon: Check };
  if (status === 'failed') return { label: 'Failed', tone: 'bad', icon: TriangleAlert };
  if (status === 'cancelled') return { label: 'Cancelled', tone: 'idle', icon: Ban };
  if (cancelReason) return { label: 'Cancelling', tone: 'idle', icon: Ban };
  if (paused) return { label: 'Paused', tone: 'idle', icon: Pause };
  if (status === 'listing') return { label: 'Listing files', tone: error ? 'warn' : 'busy', icon: ListTree };
  if (isStalled(group, bytesPerSecond)) return { label: 'Waiting to retry', tone: 'warn', icon: RotateCw };
  if (files.running > 0 || mode === 'immediate') return { label: 'Downloading', tone: 'busy', icon: ArrowDown };
  return { label: waitingFor?.reason === 'start_time' ? 'Scheduled' : 'Queued', tone: 'idle', icon: Clock };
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

function describeFileCounts(group: Group): (string | false)[] {
  const { files, status, isScheduled } = group;
  const existing = files.skipped > 0 && `${files.skipped.toLocaleString()} already there`;
  if (existing && (status === 'done' || status === 'failed'))
    return [files.done > 0 ? `${files.done.toLocaleString()} new` : 'Nothing new', existing];
  if (status === 'done') return [formatCount(files.total, isScheduled ? 'new file' : 'file')];
  const finished = `${countFinishedFiles(group).toLocaleString()} of ${formatCount(files.total, 'file')}`;
  return [files.total > 0 && (status === 'failed' ? `${finished} saved` : finished), existing];
}

/** Returns the short details for a group's status line. `bytesPerSecond` is null if the speed is unknown or stale. */
export function groupDetails(group: Group, bytesPerSecond: number | null, now = Date.now()): string[] {
  const { files, bytes, totalBytes, destination, folder, endedAt, paused, waitingFor, leftOutCount, nextAttemptAt } =
    group;
  const speed = !endedAt && !paused && bytesPerSecond;
  const wait = waitingFor?.reason !== 'group' && describeWait(waitingFor);
  const isRetrying = isStalled(group, bytesPerSecond);
  const showsDueTime = !wait && (isRetrying || waitingFor?.reason === 'start_time');
  return [
    ...describeFileCounts(group),
    leftOutCount > 0 && `${leftOutCount.toLocaleString()} left out`,
    totalBytes && !endedAt ? `${formatBytes(bytes)} of ${formatBytes(totalBytes)}` : bytes > 0 && formatBytes(bytes),
    speed && formatSpeed(speed),
    speed && totalBytes && totalBytes > bytes && `${formatDuration(((totalBytes - bytes) / speed) * 1000)} left`,
    wait,
    showsDueTime && nextAttemptAt && describeDueTime(isRetrying ? 'Next attempt' : 'Starts', nextAttemptAt, now),
    files.failed > 0 && `${files.failed.toLocaleString()} failed`,
    `to ${formatLocation(destination, folder)}`,
    endedAt && formatDateTime(endedAt),
  ].flatMap((detail) => detail || []);
}

/** Returns the listing's error, or else the error of the first failed file. */
function failureOf({ error, firstFailure }: Group): Failure | null {
  return error ?? firstFailure?.error ?? null;
}

/** Whether the site has refused access without asking for a user name and password. */
function needsCookie(group: Group): boolean {
  return group.loginSite !== null && !failureOf(group)?.loginSite;
}

/** Returns the failure whose message the row of a failed group shows. The row offers the fix for this failure. */
export function shownFailureOf(group: Group): Failure | null {
  if (group.status !== 'failed' || group.cancelReason || needsCookie(group)) return null;
  return failureOf(group);
}

export function explainGroupState(group: Group, bytesPerSecond: number | null): string | null {
  const { error, cancelReason, status, retryError, paused, firstFailure, loginSite } = group;
  if (cancelReason) return explainCancellation(cancelReason);
  if (needsCookie(group))
    return `${loginSite} refused access. If the site needs a login, or your login has expired, enter a new cookie.`;
  if (error) return `${error.message}${status === 'listing' ? ' Towline will try again.' : ''}`;
  if (!paused && isStalled(group, bytesPerSecond)) return retryError?.message ?? null;
  return firstFailure && `${firstFailure.name}: ${firstFailure.error.message}`;
}
