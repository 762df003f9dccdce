import { formatDuration, type Transfer } from '@towline/shared';
import prettyBytes from 'pretty-bytes';

const BAR_WIDTH = 20;

export function amountOf({ status, bytes, totalBytes }: Transfer): string {
  if (status === 'done' || !totalBytes) return bytes > 0 || status === 'done' ? prettyBytes(bytes) : '-';
  return `${Math.floor((bytes / totalBytes) * 100)}% of ${prettyBytes(totalBytes)}`;
}

export function outcomeOf({ status, name, destination, path, bytes, error, cancelReason, delivery }: Transfer): string {
  if (delivery && !destination) return `${path} already exists`;
  if (status === 'done')
    return `${destination ? `Delivered to ${destination} as` : 'Saved'} ${path} (${prettyBytes(bytes)})`;
  return status === 'cancelled' ? `Cancelled ${name} (${cancelReason})` : `Failed ${name}: ${error?.message}`;
}

export function progressLine(original: Transfer): string {
  const transfer = { ...original, bytes: original.sentBytes ?? original.bytes };
  const { name, status, paused, bytes, totalBytes, bytesPerSecond, nextAttemptAt, error } = transfer;
  const filled = totalBytes ? Math.min(BAR_WIDTH, Math.floor((bytes / totalBytes) * BAR_WIDTH)) : 0;
  const facts = [amountOf(transfer), ...(transfer.phase === 'delivering' ? [`to ${transfer.destination}`] : [])];
  if (bytesPerSecond) facts.push(`${prettyBytes(bytesPerSecond)}/s`);
  if (bytesPerSecond && totalBytes)
    facts.push(`${formatDuration(((totalBytes - bytes) / bytesPerSecond) * 1000)} left`);
  if (nextAttemptAt) facts.push(`next attempt in ${formatDuration(Date.parse(nextAttemptAt) - Date.now())}`);
  else if (status === 'queued') facts.push(paused ? 'paused' : 'queued');
  return `[${'#'.repeat(filled).padEnd(BAR_WIDTH, '.')}] ${facts.join('  ')}  ${name}${error ? `\n  ${error.message}` : ''}`;
}
