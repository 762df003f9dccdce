import { join } from 'node:path';
import { inBatches, Problem, type Transfer } from '@towline/shared';
import type { KnownFile } from '../../core/job.ts';
import type { Location } from '../../core/location.ts';
import type { TransferRow } from '../../db/schema.ts';
import { destinationOf } from '../../db/transfer-row.ts';
import { statOrNull } from '../../disk/durable.ts';
import { ENTRIES_PER_BATCH } from '../../disk/folders.ts';
import { fileStampOf, holds } from '../../disk/stamp.ts';
import { currentPathOf, savedPathOf } from '../../queue/follow-file.ts';
import { changeEach, type QueueContext } from '../../queue/transaction.ts';
import type { LocalFolder } from './local-folder.ts';
import type { LocalFolders } from './local-folders.ts';

/** Tells whether the file that a transfer saved is still there. Other programs may have changed or replaced it. */
export class SavedFiles {
  readonly #queue: QueueContext;
  readonly #files: LocalFolders;

  constructor(queue: QueueContext, files: LocalFolders) {
    this.#queue = queue;
    this.#files = files;
  }

  /** Sets `fileGone` wherever no file of the right size is at the path. That is not stored, since it may come back. */
  async markGone(transfers: Transfer[]): Promise<void> {
    const saved = transfers.filter(({ path, fileGone }) => path && !fileGone);
    const folders = new Map<string, LocalFolder | null>();
    const placeOf = ({ ownerId, destination }: Transfer): string => `${ownerId} ${destination ?? ''}`;
    for (const one of saved)
      if (!folders.has(placeOf(one)))
        folders.set(placeOf(one), await this.#files.shownAs(one.ownerId, one.destination));
    const look = async (transfer: Transfer): Promise<void> => {
      const folder = folders.get(placeOf(transfer));
      if (!folder || folder.rules.isCollected) return;
      const stats = await statOrNull(join(folder.root, transfer.path ?? '')).catch(() => null);
      transfer.fileGone = !stats?.isFile() || stats.size !== transfer.bytes;
    };
    for (const batch of inBatches(saved, ENTRIES_PER_BATCH)) await Promise.all(batch.map(look));
  }

  /** The files that are at their paths with their sizes. On a missing disk there are none. */
  async stillThere<File extends KnownFile>(location: Location, files: File[]): Promise<File[]> {
    const folder = await this.#files.at(location);
    if (!folder) return [];
    const present: File[] = [];
    for (const batch of inBatches(files, ENTRIES_PER_BATCH)) {
      const stats = await Promise.all(batch.map(({ path }) => statOrNull(join(folder.root, path)).catch(() => null)));
      present.push(...batch.filter(({ size }, index) => stats[index]?.isFile() && stats[index].size === size));
    }
    return present;
  }

  /** The real path of the transfer's file, or null if nothing with its SHA-256 is there. */
  async locate(row: TransferRow): Promise<string | null> {
    const path = savedPathOf(row);
    const folder = await this.#files.at(destinationOf(row));
    if (!folder) throw new Problem('wrong_state', 'This transfer has saved nothing on the server.');
    const real = row.file_gone ? null : await folder.locate(path, 'file').catch(() => null);
    const stats = real === null ? null : await statOrNull(real);
    if (real === null || stats?.size !== row.bytes) return null;
    const stamp = fileStampOf(stats);
    if (stamp === row.file_stamp) return real;

    const isIt = await holds(real, { size: row.bytes, sha256: row.sha256 ?? '' });
    await changeEach(this.#queue, [row.id], (transaction, now) =>
      currentPathOf(now) === path ? transaction.update(now, isIt ? { file_stamp: stamp } : { file_gone: 1 }) : now,
    );
    return isIt ? real : null;
  }
}
