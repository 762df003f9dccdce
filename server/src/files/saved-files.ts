import { join } from 'node:path';
import { inBatches, Problem, type Transfer } from '@towline/shared';
import type { TransferRow } from '../db/schema.ts';
import { destinationOf } from '../db/transfer-row.ts';
import type { KnownFile } from '../model/job.ts';
import type { Location } from '../model/location.ts';
import { currentPathOf, savedPathOf } from '../queue/file-changes.ts';
import { changeEach, type QueueContext } from '../queue/transaction.ts';
import { statOrNull } from '../storage/disk/durable.ts';
import { ENTRIES_PER_BATCH } from '../storage/disk/folders.ts';
import { fileStampOf, hasContent } from '../storage/disk/stamp.ts';
import type { LocalFolder } from './local-folder.ts';
import type { LocalFolders } from './local-folders.ts';

/** Checks whether the file that a transfer saved still exists. Other programs may have changed or replaced it. */
export class SavedFiles {
  readonly #queue: QueueContext;
  readonly #files: LocalFolders;

  constructor(queue: QueueContext, files: LocalFolders) {
    this.#queue = queue;
    this.#files = files;
  }

  /**
   * Sets `fileGone` on each transfer whose path has no file of the right size. The flag is not stored, because the file
   * may come back.
   */
  async markGone(transfers: Transfer[]): Promise<void> {
    const saved = transfers.filter(({ path, fileGone }) => path && !fileGone);
    const folders = new Map<string, LocalFolder | null>();
    const folderKeyOf = ({ ownerId, destination }: Transfer): string => `${ownerId} ${destination ?? ''}`;
    for (const savedTransfer of saved)
      if (!folders.has(folderKeyOf(savedTransfer)))
        folders.set(
          folderKeyOf(savedTransfer),
          await this.#files.byDisplayedName(savedTransfer.ownerId, savedTransfer.destination),
        );
    const checkFile = async (transfer: Transfer): Promise<void> => {
      const folder = folders.get(folderKeyOf(transfer));
      if (!folder || folder.rules.isCollected) return;
      const stats = await statOrNull(join(folder.root, transfer.path ?? '')).catch(() => null);
      transfer.fileGone = !stats?.isFile() || stats.size !== transfer.bytes;
    };
    for (const batch of inBatches(saved, ENTRIES_PER_BATCH)) await Promise.all(batch.map(checkFile));
  }

  /** Returns the files that still exist with the same path and size. Returns none if the disk is missing. */
  async filterExisting<File extends KnownFile>(location: Location, files: File[]): Promise<File[]> {
    const folder = await this.#files.at(location);
    if (!folder) return [];
    const present: File[] = [];
    for (const batch of inBatches(files, ENTRIES_PER_BATCH)) {
      const stats = await Promise.all(batch.map(({ path }) => statOrNull(join(folder.root, path)).catch(() => null)));
      present.push(...batch.filter(({ size }, index) => stats[index]?.isFile() && stats[index].size === size));
    }
    return present;
  }

  /** Returns the real path of the transfer's file, or null if no file with its SHA-256 is at that path. */
  async locate(row: TransferRow): Promise<string | null> {
    const path = savedPathOf(row);
    const folder = await this.#files.at(destinationOf(row));
    if (!folder) throw new Problem('wrong_state', 'This transfer has not saved a file on the server.');
    const realPath = row.file_gone ? null : await folder.locate(path, 'file').catch(() => null);
    const stats = realPath === null ? null : await statOrNull(realPath);
    if (realPath === null || stats?.size !== row.bytes) return null;
    const stamp = fileStampOf(stats);
    if (stamp === row.file_stamp) return realPath;

    const isSameFile = await hasContent(realPath, { size: row.bytes, sha256: row.sha256 ?? '' });
    await changeEach(this.#queue, [row.id], (transaction, currentRow) =>
      currentPathOf(currentRow) === path
        ? transaction.update(currentRow, isSameFile ? { file_stamp: stamp } : { file_gone: 1 })
        : currentRow,
    );
    return isSameFile ? realPath : null;
  }
}
