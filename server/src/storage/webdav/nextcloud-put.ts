// Uploads a file to its final name in one request. Nextcloud writes a PUT to a hidden part file, compares its size with
// the request's length, and then renames the part file.

import { folderOf } from '@towline/shared';
import { KiB } from '../../lib/bytes.ts';
import { type Content, rootMissing } from '../../model/remote.ts';
import { NothingWrittenError, TransferError } from '../../model/transfer-error.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { makeFolders } from '../remote/file-tree.ts';
import { httpStatusOf } from './dav-client.ts';
import { handleWriteFailure, type WebdavTree } from './webdav-tree.ts';

/** Up to this size, sending a file twice costs less than checking every file's folder first. */
const MAX_RESENT_BYTES = 256 * KiB;

function isParentMissing(error: unknown): boolean {
  return [404, 409].includes(httpStatusOf(error));
}

/** Creates a folder that is known to be missing. Its parents are looked up only if they turn out to be missing too. */
async function createFolder(tree: WebdavTree, path: string, signal: AbortSignal): Promise<void> {
  if (path === '') throw rootMissing();
  await tree.makeFolder(path, signal).catch(async (error: unknown) => {
    if (isParentMissing(error)) await createFolder(tree, folderOf(path), signal);
    // This also accepts a folder that another delivery has just created.
    await makeFolders(tree, path, signal);
  });
}

function rethrowAsNothingWritten(error: unknown): never {
  throw error instanceof TransferError ? new NothingWrittenError(error) : error;
}

/** Resolves to the file's id, which is undefined if the server does not reveal it. */
export async function putFile(
  tree: WebdavTree,
  path: string,
  content: Content,
  replace: boolean,
  signal: AbortSignal,
): Promise<{ id: string | undefined } | 'taken'> {
  const folder = folderOf(path);
  if (content.size > MAX_RESENT_BYTES && !(await tree.stat(folder, signal).catch(rethrowAsNothingWritten)))
    await createFolder(tree, folder, signal).catch(rethrowAsNothingWritten);
  const headers = await tree
    .put(path, content, !replace, signal)
    .catch(async (error: unknown) => {
      if (!isParentMissing(error)) throw error;
      await createFolder(tree, folder, signal).catch(rethrowAsNothingWritten);
      return tree.put(path, content, !replace, signal);
    })
    .catch((error: unknown) => handleWriteFailure(error, !replace));
  if (headers === 'taken') return headers;
  // The header holds the padded id, followed by the id of the installation.
  const id = /^0*(\d+)/.exec(firstHeader(headers, 'oc-fileid') ?? '')?.[1];
  if (id) return { id };
  // Without that header, the reply may have come from a proxy.
  const entry = await tree.stat(path, signal);
  if (entry?.size === content.size) return { id: entry.id };
  throw new TransferError('transient', 'remote_error', `Nextcloud accepted "${path}", but does not show that file.`);
}
