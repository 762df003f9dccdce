import { type Failure, formatLocation } from '@towline/shared';
import prettyBytes from 'pretty-bytes';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import { channelsWanting } from '../alerts/raising/recipients.ts';
import type { TransferRow } from '../db/schema.ts';
import { percentDecode } from '../model/file-name.ts';
import { reportFailedTransfers } from './schedule-outage.ts';
import type { Transaction } from './transaction.ts';

/**
 * Shows only the host of a link. Any other part may be a secret, and people other than the link's owner read channels.
 */
function describeSource({ source_kind, url, site }: TransferRow): string {
  return source_kind === 'link' ? new URL(site).host : percentDecode(url);
}

/**
 * Raises no alert for an immediate download or a rejected upload, whose callers saw the failure. A file that never
 * appeared is reported by its schedule, and a file in a group is reported by the group.
 */
export async function raiseFailureAlert({ sql, now }: Transaction, row: TransferRow, failure: Failure): Promise<void> {
  const isRefusedUpload = row.source_kind === 'upload' && row.step !== 'deliver' && failure.code !== 'staged_copy_lost';
  if (row.mode === 'immediate' || row.group_id || isRefusedUpload) return;
  if (failure.code === 'not_there' || failure.code === 'many_files') return;
  const body = `${failure.message}\nFrom ${describeSource(row)} to ${formatLocation(row.destination, row.folder)}. Transfer ID ${row.id}, attempt ${row.attempts}.`;
  await reportFailedTransfers(sql, now, ['id', row.id], {
    ownerId: row.owner_id,
    senderId: row.sender_id,
    causeId: row.id,
    type: 'transfer.failed',
    subject: row.name,
    title: `Transfer failed: ${row.name}`,
    body,
  });
}

/**
 * `file.saved` applies to every file that was written. It is not one of the page's alerts, so it is raised only if a
 * channel subscribes to it.
 */
export async function raiseSuccessAlerts({ sql, now }: Transaction, row: TransferRow): Promise<void> {
  const { id, owner_id: ownerId, sender_id: senderId, name, destination, bytes, path, sha256, group_id } = row;
  const common = {
    ownerId,
    senderId,
    subject: name,
    title: `Done: ${name}`,
    body: `${prettyBytes(bytes)}, saved in ${formatLocation(row.destination, row.folder)}.`,
  };
  const channelIds =
    (row.delivery ?? 'sent') === 'sent' ? await channelsWanting(sql, [ownerId, senderId], 'file.saved') : [];
  const file = { id, location: destination, path: path ?? '', size: bytes, sha256: sha256 ?? '', group: group_id };
  if (channelIds.length > 0) await raiseAlert(sql, now, { ...common, type: 'file.saved', file, channelIds });
  if (row.mode === 'immediate' || group_id || row.dismissed) return;
  if ((await channelsWanting(sql, [ownerId, senderId], 'transfer.done')).length > 0)
    await raiseAlert(sql, now, { ...common, type: 'transfer.done' });
}
