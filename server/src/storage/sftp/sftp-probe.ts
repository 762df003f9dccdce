// Finds out whether an SFTP account may write, rename and delete files.

import { orAborted } from '../../lib/abort.ts';
import { isAllowed, PROBE_CONTENT, type WriteProbe, writeRefused } from '../remote/rights.ts';
import { nullOn, STATUS } from './sftp-channel.ts';
import { SftpFile } from './sftp-file.ts';

/** `create`, `rename` and `delete` act on the test file's first name. */
export interface ProbeOperations {
  create(): Promise<SftpFile>;
  rename(): Promise<void>;
  delete(): Promise<void>;
  tryRemove(path: string): Promise<boolean>;
  checkWritesAreAllowed(): Promise<void>;
}

async function isForbidden(work: Promise<void>): Promise<boolean> {
  return !(await isAllowed(work.catch(nullOn(STATUS.noSuchFile, STATUS.failure))));
}

/** Everything is first tried while the file is open, so that a partner who collects closed files receives nothing. */
async function probeOpenFile(
  operations: ProbeOperations,
  file: SftpFile,
  path: string,
  renamed: string | null,
  signal: AbortSignal,
): Promise<WriteProbe> {
  const refused = await file.write(PROBE_CONTENT, signal).then(() => null, writeRefused);
  let [name, isRemoved] = [path, false];
  const renameAndRemove = async (isLastTry: boolean): Promise<void> => {
    if (renamed && name === path && (await isAllowed(operations.rename()))) name = renamed;
    if (isLastTry || !renamed || name === renamed) isRemoved = (await operations.tryRemove(name)) || isRemoved;
  };
  await renameAndRemove(false);
  const isUntouched = name === path && !isRemoved;
  const closeRefusal = await orAborted(file.close(), signal).then(() => null, writeRefused);
  // Try again after closing: gateways create the file only on close, and Windows does not rename or delete an open
  // file.
  await renameAndRemove(true);
  if (name !== path) await operations.tryRemove(path);
  return {
    // A server may fail to close a file only because the file no longer exists.
    ...(refused ?? (closeRefusal ? { ...closeRefusal, write: isUntouched ? false : null } : { write: true })),
    rename: renamed ? name === renamed : null,
    remove: isRemoved,
    ...(!isRemoved && { leftover: name }),
  };
}

/**
 * A missing permission to rename or delete can be detected with a name that does not exist. So no file is created that
 * could not be deleted.
 */
export async function probeRights(
  operations: ProbeOperations,
  path: string,
  renamed: string,
  isDirect: boolean,
  signal: AbortSignal,
): Promise<WriteProbe> {
  const forbidden = (await isForbidden(operations.rename())) ? { rename: false } : null;
  if (await isForbidden(operations.delete())) {
    const refused = await operations.checkWritesAreAllowed().then(() => null, writeRefused);
    return { write: null, rename: null, ...refused, remove: false, ...forbidden };
  }
  const file = await operations.create().catch(writeRefused);
  if (!(file instanceof SftpFile)) return file;
  return {
    ...(await probeOpenFile(operations, file, path, forbidden || isDirect ? null : renamed, signal)),
    ...forbidden,
  };
}
