// Uploads a file to its final name in one request. Nextcloud writes a PUT to a hidden part file, compares its size with
// the request's length, and then renames the part file.

import { folderOf } from '@towline/shared';
import { type Content, rootMissing } from '../../model/remote.ts';
import { NothingWrittenError, TransferError } from '../../model/transfer-error.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { httpStatusOf } from './dav-client.ts';
import { handleWriteFailure, type WebdavTree } from './webdav-tree.ts';

const ALREADY_EXISTS = 405;
const MAX_KNOWN_FOLDERS = 1000;

/** The URLs of the folders that have accepted their latest PUT from this process. Those folders need no MKCOL. */
const knownFolders = new Set<string>();

function isParentMissing(error: unknown): boolean {
  return [404, 409].includes(httpStatusOf(error));
}

/** Creates the folder without looking first. Its parents are created only if they turn out to be missing. */
async function ensureFolder(tree: WebdavTree, path: string, signal: AbortSignal): Promise<void> {
  await tree
    .makeFolder(path, signal)
    .catch(async (error: unknown) => {
      if (!isParentMissing(error)) throw error;
      await createMissingFolder(tree, folderOf(path), signal);
      await tree.makeFolder(path, signal);
    })
    .catch(async (error: unknown) => {
      const status = httpStatusOf(error);
      if (status === ALREADY_EXISTS) return;
      // The folder may exist although it is locked, or although the account may not create folders.
      if (!status || !(await tree.stat(path, signal))) throw error;
    })
    .catch((error: unknown) => {
      throw error instanceof TransferError ? new NothingWrittenError(error) : error;
    });
}

async function createMissingFolder(tree: WebdavTree, path: string, signal: AbortSignal): Promise<void> {
  if (path === '') throw new NothingWrittenError(rootMissing());
  await ensureFolder(tree, path, signal);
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
  const folderUrl = (await tree.urlOf(folder, signal)).href;
  if (folder !== '' && !replace && !knownFolders.has(folderUrl)) await ensureFolder(tree, folder, signal);
  const headers = await tree
    .put(path, content, !replace, signal)
    .catch(async (error: unknown) => {
      knownFolders.delete(folderUrl);
      if (!isParentMissing(error)) throw error;
      await createMissingFolder(tree, folder, signal);
      return tree.put(path, content, !replace, signal);
    })
    .catch((error: unknown) => handleWriteFailure(error, !replace));
  if (headers === 'taken') return headers;
  if (knownFolders.size >= MAX_KNOWN_FOLDERS) knownFolders.clear();
  knownFolders.add(folderUrl);
  // The header holds the padded id, followed by the id of the installation.
  const id = /^0*(\d+)/.exec(firstHeader(headers, 'oc-fileid') ?? '')?.[1];
  if (id) return { id };
  // Without that header, the reply may have come from a proxy.
  const entry = await tree.stat(path, signal);
  if (entry?.size === content.size) return { id: entry.id };
  throw new TransferError(
    'transient',
    'remote_error',
    `Nextcloud accepted "${path}", but the file does not appear there.`,
  );
}
