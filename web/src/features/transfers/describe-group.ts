import { formatDuration, type Group, type WaitReason } from '@towline/shared';
import { ArrowDown, Ban, Check, Clock, ListTree, Pause, TriangleAlert } from 'lucide-react';
import { formatBytes, formatCount, formatMoment, formatSpeed } from '../../ui/format.ts';
import type { TransferState } from '../../ui/transfer-state.ts';
import { waitInWords, whyCancelled } from './describe.ts';

/** A file's row shows these as a time. */
const TIMED_WAITS: Partial<Record<WaitReason, string>> = {
  start_time: 'Waiting for its start time',
  retry: 'Waiting to retry a file',
};

export function stateOfGroup({ status, paused, files, cancelReason, error, mode }: Group): TransferState {
  if (status === 'done') return { word: 'Done', tone: 'good', icon: Check };
  if (status === 'failed') return { word: 'Failed', tone: 'bad', icon: TriangleAlert };
  if (status === 'cancelled') return { word: 'Cancelled', tone: 'idle', icon: Ban };
  if (cancelReason) return { word: 'Cancelling', tone: 'idle', icon: Ban };
  if (paused) return { word: 'Paused', tone: 'idle', icon: Pause };
  if (status === 'listing') return { word: 'Listing', tone: error ? 'warn' : 'busy', icon: ListTree };
  if (files.running > 0 || mode === 'immediate') return { word: 'Downloading', tone: 'busy', icon: ArrowDown };
  return { word: 'Waiting', tone: 'idle', icon: Clock };
}

export function filesInHand({ files }: Group): number {
  return files.done + files.skipped;
}

/** By bytes where all sizes are known, and otherwise by files. */
export function fractionOfGroup(group: Group): number | null {
  const { bytes, totalBytes, files, status } = group;
  if (status === 'listing') return null;
  return totalBytes ? bytes / totalBytes : filesInHand(group) / files.total;
}

/** `bytesPerSecond` is null if it is not known, or stale. */
export function factsOfGroup(group: Group, bytesPerSecond: number | null): string[] {
  const { status, files, bytes, totalBytes, destination, folder, endedAt, paused, waitingFor, leftOutCount } = group;
  const speed = !endedAt && !paused && bytesPerSecond;
  const isWhole = status === 'done';
  return [
    files.total > 0 &&
      (isWhole
        ? formatCount(files.total, 'file')
        : `${filesInHand(group).toLocaleString()} of ${formatCount(files.total, 'file')}`),
    leftOutCount > 0 && `${leftOutCount.toLocaleString()} left out`,
    totalBytes && !endedAt ? `${formatBytes(bytes)} of ${formatBytes(totalBytes)}` : bytes > 0 && formatBytes(bytes),
    speed && formatSpeed(speed),
    speed && totalBytes && totalBytes > bytes && `${formatDuration(((totalBytes - bytes) / speed) * 1000)} left`,
    waitingFor && waitingFor.reason !== 'group' && (TIMED_WAITS[waitingFor.reason] ?? waitInWords(waitingFor)),
    files.failed > 0 && `${files.failed.toLocaleString()} failed`,
    files.skipped > 0 && `${files.skipped.toLocaleString()} there already`,
    destination ? `to ${[destination, folder].filter(Boolean).join('/')}` : folder && `in ${folder}`,
    endedAt && formatMoment(endedAt),
  ].flatMap((fact) => fact || []);
}

export function explanationOfGroup({ error, cancelReason, status }: Group): string | null {
  if (cancelReason && cancelReason !== 'user') return whyCancelled(cancelReason);
  return error && !cancelReason ? `${error.message}${status === 'listing' ? ' Towline will try again.' : ''}` : null;
}
