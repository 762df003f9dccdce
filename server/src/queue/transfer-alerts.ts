import type { Failure } from '@towline/shared';
import prettyBytes from 'pretty-bytes';
import { percentDecoded } from '../core/file-name.ts';
import { raiseAlert } from '../db/raise-alert.ts';
import { channelsWanting } from '../db/recipients.ts';
import type { TransferRow } from '../db/schema.ts';
import { reportFailedTransfers } from './schedule-outage.ts';
import type { Transaction } from './transaction.ts';

function whereTo({ destination, folder }: TransferRow): string {
  return [destination ?? 'your files', folder].filter(Boolean).join('/');
}

/** Of a link only the host, since any other part may be its key, and a channel has other readers than the link's owner. */
function whereFrom({ source_kind, url, site }: TransferRow): string {
  return source_kind === 'link' ? new URL(site).host : percentDecoded(url);
}

/**
 * Not for an immediate download or a refused upload: their callers saw it happen. A file that never came is reported by
 * its schedule, and one of a group by that group.
 */
export async function alertOfFailure({ sql, now }: Transaction, row: TransferRow, failure: Failure): Promise<void> {
  const isRefusedUpload = row.source_kind === 'upload' && row.step !== 'deliver' && failure.code !== 'staged_copy_lost';
  if (row.mode === 'immediate' || row.group_id || isRefusedUpload) return;
  if (failure.code === 'not_there' || failure.code === 'many_files') return;
  const body = `${failure.message}\nFrom ${whereFrom(row)} to ${whereTo(row)}. Transfer ${row.id}, attempt ${row.attempts}.`;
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

/** `file.saved` is for every file that has been written. It is no alert of the page's, so it is raised only for those who ask. */
export async function alertOfSuccess({ sql, now }: Transaction, row: TransferRow): Promise<void> {
  const { id, owner_id: ownerId, sender_id: senderId, name, destination, bytes, path, sha256, group_id } = row;
  const about = {
    ownerId,
    senderId,
    subject: name,
    title: `Done: ${name}`,
    body: `${prettyBytes(bytes)}, in ${whereTo(row)}.`,
  };
  const channelIds =
    (row.delivery ?? 'sent') === 'sent' ? await channelsWanting(sql, [ownerId, senderId], 'file.saved') : [];
  const file = { id, location: destination, path: path ?? '', size: bytes, sha256: sha256 ?? '', group: group_id };
  if (channelIds.length > 0) await raiseAlert(sql, now, { ...about, type: 'file.saved', file, channelIds });
  if (row.mode === 'immediate' || group_id || row.dismissed) return;
  if ((await channelsWanting(sql, [ownerId, senderId], 'transfer.done')).length > 0)
    await raiseAlert(sql, now, { ...about, type: 'transfer.done' });
}
