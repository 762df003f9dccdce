import type { RemoveFile } from '../core/removal.ts';
import { storageError } from '../core/storage-error.ts';
import { NothingWritten, TransferError } from '../core/transfer-error.ts';
import type { Sql } from '../db/database.ts';
import { whyMayNotRemove } from '../db/usable.ts';
import type { LocalFolders } from './local/local-folders.ts';
import type { Trash } from './trash/trash.ts';

/** Checks the right and the file's identity at the moment of the change, and moves a local file to the trash. */
export function fileRemover(sql: Sql, folders: LocalFolders, trash: Trash): RemoveFile {
  return async ({ userId, location, path, reason, isIntended, perform = async () => {} }) => {
    const refusal = await whyMayNotRemove(sql, userId, location.id);
    if (refusal) throw new NothingWritten(new TransferError('permanent', 'not_permitted', refusal));
    if (isIntended && !(await isIntended())) return null;

    const folder = await folders.at(location);
    if (!folder || reason === 'moved') return (await perform()) === false ? null : { trashId: null };
    const item = { folder, path, reason, userId };
    return (reason === 'replaced' ? trash.replace(item, perform) : trash.delete(item)).catch((error: unknown) => {
      // The errors of `perform` are classified already.
      throw error instanceof Error && 'syscall' in error ? new NothingWritten(storageError(error)) : error;
    });
  };
}
