import {
  type CancelReason,
  type Delivery,
  formatDuration,
  formatLocation,
  hasEnded,
  type Transfer,
  type WaitingFor,
} from '@towline/shared';
import { formatBytes, formatDateTime, formatSpeed } from '../../ui/format.ts';

const MAX_COUNTDOWN_MS = 90 * 60_000;

export const CANCEL_REASONS: Record<CancelReason, string> = {
  user: '',
  tab_closed: 'The browser tab was closed.',
  lease_expired: 'The browser tab stopped responding.',
  left_team: 'The user who started the transfer may no longer use the team’s connections.',
};

/** Returns null if there is no reason, or if the user cancelled. */
export function explainCancellation(reason: CancelReason | null): string | null {
  if (!reason || reason === 'user') return null;
  return `${CANCEL_REASONS[reason]} ${reason === 'left_team' ? 'Any operator of the team can retry the transfer.' : 'Retry continues the download in the background.'}`;
}

const DELIVERY_LABELS: Record<Delivery, string> = {
  sent: '',
  already_there: 'Already there',
  sent_before: 'Not sent, because this business key was delivered before',
};

/** These files only describe the content that the user probably wanted. */
const INDEX_FILE_NOTES: [name: RegExp, note: string][] = [
  [/\.(m3u8?|mpd)$/i, 'This is only a playlist, not the video or audio itself. Towline does not download streams.'],
  [
    /\.torrent$/i,
    'This is only a torrent file, not its content. Towline does not download torrents. Open the file in a BitTorrent client.',
  ],
];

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
  if (phase === 'delivering' && !bytesPerSecond) return ['Waiting for the remote server'];
  if (bytesPerSecond === null) return ['Contacting the site'];
  if (bytes === totalBytes) return ['Verifying'];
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
  const connection = waitingFor?.connection ?? 'the connection';
  switch (waitingFor?.reason) {
    case 'earlier_delivery':
      return `Waiting for ${waitingFor.transfer?.name ?? 'an earlier file'} to be delivered first`;
    case 'connection_busy':
      return `Waiting for other transfers on ${connection}`;
    case 'connection_held':
      return `Waiting for ${connection}, which is on hold (see Connections)`;
    case 'site_limit':
      return 'Waiting for other downloads from the same site';
    case 'site_paused':
      return 'Waiting because the site has asked for fewer requests';
    case 'node_limit':
      return 'Waiting for a free download slot on the server';
    case 'group':
      return 'Waiting for other files of the group';
    case 'changed_settings':
      return 'Waiting for the new settings of the schedule or expected file';
    default:
      return '';
  }
}

/** Returns a text such as "Starts in 5 min" or "Next attempt at 18:00". Empty once the time has passed. */
export function describeDueTime(subject: string, dueAt: string, now: number): string {
  const waitMs = Date.parse(dueAt) - now;
  if (waitMs <= 0) return '';
  return `${subject} ${waitMs < MAX_COUNTDOWN_MS ? `in ${formatDuration(waitMs)}` : `at ${formatDateTime(dueAt)}`}`;
}

function describeNextAttempt({ nextAttemptAt, startAt, paused, error, waitingFor }: Transfer, now: number): string {
  if (paused) return startAt ? `Set to start at ${formatDateTime(startAt)}` : '';
  if (describeWait(waitingFor)) return '';
  if (!nextAttemptAt) return error ? 'Queued for another attempt' : '';
  return describeDueTime(error ? 'Next attempt' : 'Starts', nextAttemptAt, now);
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
    `to ${formatLocation(destination, folder)}`,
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
  name,
  source,
}: Transfer): string | null {
  if (fileGone) return 'The file has been deleted, or it has been changed or moved outside Towline.';
  const indexNote = status === 'done' && source === 'link' && INDEX_FILE_NOTES.find(([pattern]) => pattern.test(name));
  if (indexNote) return indexNote[1];
  if (lengthConfirmed === false)
    return 'The site did not state the file’s size, so Towline could not confirm that the file is complete.';
  if (status === 'cancelled') return explainCancellation(cancelReason);
  if (restored) {
    const restoreWarning = `This file may already have been ${destination ? 'delivered' : 'downloaded'} after the backup was made.`;
    return status === 'failed' && error
      ? `${error.message} ${restoreWarning}`
      : `${restoreWarning} If so, cancel the transfer. Otherwise resume it.`;
  }
  if (!error) return null;
  if (error.code === 'web_page') return `${error.message} If the site needs a login, choose “New link”.`;
  return status === 'failed' && !error.permanent
    ? `${error.message} All automatic retries have failed. Retry when the problem is fixed.`
    : error.message;
}
