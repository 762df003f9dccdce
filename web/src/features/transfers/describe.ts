import {
  type CancelReason,
  type Delivery,
  formatDuration,
  hasEnded,
  type Transfer,
  type WaitingFor,
} from '@towline/shared';
import { formatBytes, formatDateTime, formatSpeed } from '../../ui/format.ts';

const MAX_COUNTDOWN_MS = 90 * 60_000;

export const CANCEL_REASONS: Record<CancelReason, string> = {
  user: '',
  tab_closed: 'Its tab was closed.',
  lease_expired: 'Its tab stopped answering.',
  left_team: 'Its sender may not use the team’s connections any more.',
};

/** Returns null if there is no reason, or if the user cancelled. */
export function explainCancellation(reason: CancelReason | null): string | null {
  if (!reason || reason === 'user') return null;
  return `${CANCEL_REASONS[reason]} ${reason === 'left_team' ? 'An operator’s Retry sends it.' : 'Retry goes on without the tab.'}`;
}

const DELIVERY_LABELS: Record<Delivery, string> = {
  sent: '',
  already_there: 'It was there already',
  sent_before: 'Its key was delivered before, so nothing was sent',
};

/**
 * During a delivery, replaces `bytes` with the bytes sent, so that the progress bar and the figures describe the
 * delivery.
 */
export function withCurrentPhaseBytes(transfer: Transfer): Transfer {
  return { ...transfer, bytes: transfer.sentBytes ?? transfer.bytes };
}

export function transferProgress({ bytes, totalBytes }: Transfer): number | null {
  return totalBytes ? bytes / totalBytes : null;
}

function describeBytes({ status, bytes, totalBytes }: Transfer): string {
  if (status === 'done' || (status !== 'running' && bytes === totalBytes)) return formatBytes(bytes);
  if (totalBytes === null) return bytes > 0 ? formatBytes(bytes) : '';
  return `${formatBytes(bytes)} of ${formatBytes(totalBytes)}`;
}

function describeSpeed({ bytes, totalBytes, bytesPerSecond, phase }: Transfer): string[] {
  if (phase === 'delivering' && !bytesPerSecond) return ['Waiting for the other side'];
  if (bytesPerSecond === null) return ['Contacting the site'];
  if (bytes === totalBytes) return ['Checking'];
  if (bytesPerSecond === 0) return ['Waiting for the site'];
  return [
    formatSpeed(bytesPerSecond),
    totalBytes === null ? '' : `${formatDuration(((totalBytes - bytes) / bytesPerSecond) * 1000)} left`,
  ];
}

/**
 * Describes what a transfer is waiting for. Returns an empty string if the row's state or next attempt time already
 * explains the wait.
 */
export function describeWait(waitingFor: WaitingFor | null): string {
  const connection = waitingFor?.connection ?? 'its connection';
  switch (waitingFor?.reason) {
    case 'earlier_delivery':
      return `Waiting for ${waitingFor.transfer?.name ?? 'an earlier file'} to be delivered first`;
    case 'connection_busy':
      return `Waiting for other transfers on ${connection}`;
    case 'connection_held':
      return `Waiting for ${connection}, which is on hold. See why under Connections`;
    case 'site_limit':
      return 'Waiting for other downloads from the same site';
    case 'site_paused':
      return 'Waiting because the site has asked for fewer requests';
    case 'node_limit':
      return 'Waiting for a free download slot on the server';
    case 'group':
      return 'Waiting for other files of its group';
    case 'changed_settings':
      return 'Waiting for the new settings of its schedule or feed';
    default:
      return '';
  }
}

function describeNextAttempt({ nextAttemptAt, startAt, paused, error, waitingFor }: Transfer, now: number): string {
  if (paused) return startAt ? `Set to start at ${formatDateTime(startAt)}` : '';
  if (describeWait(waitingFor)) return '';
  if (!nextAttemptAt) return error ? 'Next try as soon as its turn comes' : '';
  const waitMs = Date.parse(nextAttemptAt) - now;
  return `${error ? 'Next try' : 'Starts'} ${waitMs < MAX_COUNTDOWN_MS ? `in ${formatDuration(waitMs)}` : `at ${formatDateTime(nextAttemptAt)}`}`;
}

/**
 * Clears the start time and the next attempt time once the transfer is due. The server pushes no update when a transfer
 * becomes due but must still wait for a slot.
 */
export function clearElapsedTimes(transfer: Transfer, now: number): Transfer {
  const dueAt = transfer.nextAttemptAt ?? transfer.startAt;
  return dueAt && Date.parse(dueAt) <= now ? { ...transfer, nextAttemptAt: null, startAt: null } : transfer;
}

/** Returns the short details shown under a row's name. With `isStale`, speeds and waiting times are omitted. */
export function transferDetails(transfer: Transfer, now: number, isStale: boolean): string[] {
  const { status, paused, folder, verified, endedAt, bytes, destination, delivery } = transfer;
  const endedIncomplete = hasEnded(transfer) && status !== 'done';
  return [
    endedIncomplete ? (bytes > 0 ? `${describeBytes(transfer)} kept for a retry` : '') : describeBytes(transfer),
    ...(status === 'running' && !paused && !isStale ? describeSpeed(transfer) : []),
    status === 'queued' && !isStale ? describeNextAttempt(transfer, now) : '',
    verified ? 'Checksum matched' : '',
    destination ? `to ${[destination, folder].filter(Boolean).join('/')}` : '',
    status === 'done' && folder && !destination ? `in ${folder}` : '',
    transfer.sentBy ? `by ${transfer.sentBy}` : '',
    isStale ? '' : describeWait(transfer.waitingFor),
    delivery ? DELIVERY_LABELS[delivery] : '',
    endedAt ? formatDateTime(endedAt) : '',
  ].filter(Boolean);
}

/** Explains in a sentence or two why the transfer stopped or is waiting. Null if there is nothing to explain. */
export function explainTransferState({
  status,
  error,
  cancelReason,
  restored,
  destination,
  fileGone,
  lengthConfirmed,
}: Transfer): string | null {
  if (fileGone) return 'The file is gone: it has been deleted since, or changed or moved outside Towline.';
  if (lengthConfirmed === false) return 'The site gave no length, so Towline could not confirm that the file is whole.';
  if (status === 'cancelled') return explainCancellation(cancelReason);
  if (restored) {
    const restoreWarning = `It may have been ${destination ? 'delivered' : 'fetched'} after the backup that was restored.`;
    return status === 'failed' && error
      ? `${error.message} ${restoreWarning}`
      : `${restoreWarning} Resume it if not, or else cancel it.`;
  }
  if (!error) return null;
  return status === 'failed' && !error.permanent
    ? `${error.message} Towline has used up its tries; retry when the trouble has passed.`
    : error.message;
}
