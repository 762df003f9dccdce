import {
  type CancelReason,
  type Delivery,
  formatDuration,
  hasEnded,
  type Transfer,
  type WaitingFor,
} from '@towline/shared';
import { formatBytes, formatMoment, formatSpeed } from '../../ui/format.ts';

const SOON_MS = 90 * 60_000;

export const CANCEL_REASONS: Record<CancelReason, string> = {
  user: '',
  tab_closed: 'Its tab was closed.',
  lease_expired: 'Its tab stopped answering.',
  left_team: 'Its sender may not use the team’s connections any more.',
};

/** Null for what needs no explaining. */
export function whyCancelled(reason: CancelReason | null): string | null {
  if (!reason || reason === 'user') return null;
  return `${CANCEL_REASONS[reason]} ${reason === 'left_team' ? 'An operator’s Retry sends it.' : 'Retry goes on without the tab.'}`;
}

const DELIVERIES: Record<Delivery, string> = {
  sent: '',
  already_there: 'It was there already',
  sent_before: 'Its key was delivered before, so nothing was sent',
};

/** While it is delivered, the bar and the figures are those of the sending. */
export function inItsPhase(transfer: Transfer): Transfer {
  return { ...transfer, bytes: transfer.sentBytes ?? transfer.bytes };
}

export function fractionOf({ bytes, totalBytes }: Transfer): number | null {
  return totalBytes ? bytes / totalBytes : null;
}

function amountOf({ status, bytes, totalBytes }: Transfer): string {
  if (status === 'done' || (status !== 'running' && bytes === totalBytes)) return formatBytes(bytes);
  if (totalBytes === null) return bytes > 0 ? formatBytes(bytes) : '';
  return `${formatBytes(bytes)} of ${formatBytes(totalBytes)}`;
}

function paceOf({ bytes, totalBytes, bytesPerSecond, phase }: Transfer): string[] {
  if (phase === 'delivering' && !bytesPerSecond) return ['Waiting for the other side'];
  if (bytesPerSecond === null) return ['Contacting the site'];
  if (bytes === totalBytes) return ['Checking'];
  if (bytesPerSecond === 0) return ['Waiting for the site'];
  return [
    formatSpeed(bytesPerSecond),
    totalBytes === null ? '' : `${formatDuration(((totalBytes - bytes) / bytesPerSecond) * 1000)} left`,
  ];
}

/** Empty where the row's state or its next time says enough. */
export function waitInWords(waitingFor: WaitingFor | null): string {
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

function nextTryOf({ nextAttemptAt, startAt, paused, error, waitingFor }: Transfer, now: number): string {
  if (paused) return startAt ? `Set to start at ${formatMoment(startAt)}` : '';
  if (waitInWords(waitingFor)) return '';
  if (!nextAttemptAt) return error ? 'Next try as soon as its turn comes' : '';
  const waitMs = Date.parse(nextAttemptAt) - now;
  return `${error ? 'Next try' : 'Starts'} ${waitMs < SOON_MS ? `in ${formatDuration(waitMs)}` : `at ${formatMoment(nextAttemptAt)}`}`;
}

/** No news comes when a transfer's time has come and it only waits for a slot. */
export function asOf(transfer: Transfer, now: number): Transfer {
  const dueAt = transfer.nextAttemptAt ?? transfer.startAt;
  return dueAt && Date.parse(dueAt) <= now ? { ...transfer, nextAttemptAt: null, startAt: null } : transfer;
}

/** The short facts under a row's name. Speeds and times are left out once they are stale. */
export function factsOf(transfer: Transfer, now: number, isStale: boolean): string[] {
  const { status, paused, folder, verified, endedAt, bytes, destination, delivery } = transfer;
  const kept = hasEnded(transfer) && status !== 'done';
  return [
    kept ? (bytes > 0 ? `${amountOf(transfer)} kept for a retry` : '') : amountOf(transfer),
    ...(status === 'running' && !paused && !isStale ? paceOf(transfer) : []),
    status === 'queued' && !isStale ? nextTryOf(transfer, now) : '',
    verified ? 'Checksum matched' : '',
    destination ? `to ${[destination, folder].filter(Boolean).join('/')}` : '',
    status === 'done' && folder && !destination ? `in ${folder}` : '',
    transfer.sentBy ? `by ${transfer.sentBy}` : '',
    isStale ? '' : waitInWords(transfer.waitingFor),
    delivery ? DELIVERIES[delivery] : '',
    endedAt ? formatMoment(endedAt) : '',
  ].filter(Boolean);
}

/** Why it stopped or waits, in a sentence or two. */
export function explanationOf({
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
  if (status === 'cancelled') return whyCancelled(cancelReason);
  if (restored) {
    const doubt = `It may have been ${destination ? 'delivered' : 'fetched'} after the backup that was restored.`;
    return status === 'failed' && error ? `${error.message} ${doubt}` : `${doubt} Resume it if not, or else cancel it.`;
  }
  if (!error) return null;
  return status === 'failed' && !error.permanent
    ? `${error.message} Towline has used up its tries; retry when the trouble has passed.`
    : error.message;
}
