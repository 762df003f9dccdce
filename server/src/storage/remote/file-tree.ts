import { folderOf, type HashAlgorithm, nameOf } from '@towline/shared';
import type { Content, Draft, ProbeResult, Remote } from '../../model/remote.ts';
import { patternPath } from '../../model/remote-path.ts';
import {
  fallbackIfRejected,
  isRemoteRejection,
  NothingWrittenError,
  TransferError,
} from '../../model/transfer-error.ts';
import { NO_CONTENT } from './content.ts';
import { withDistinctNames } from './name-bytes.ts';
import { DIRECT_MODE_ADVICE, isAllowed, type WriteProbe, withDirectAdvice, writeRefused } from './rights.ts';

/** `create` and `replace` write to a final name. Only `create` leaves an existing file untouched. */
export type WriteMode = 'create' | 'replace' | 'temporary';

export interface FileHash {
  algorithm: HashAlgorithm;
  hex: string;
}

/** A protocol that supports folders and renaming. */
export interface FileTree extends Pick<Remote, 'stat' | 'list' | 'read' | 'isIdle' | 'close'> {
  /** The server's plain rename is known to fail if the target name exists. */
  hasSafeRename?: boolean;
  /** Throws `NothingWrittenError` if it is certain that no file was left behind. */
  write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'>;
  /** Returns the hash of a file that has just been written, or null if the server offers none. */
  hash?(path: string, size: number, signal: AbortSignal): Promise<FileHash | null>;
  /**
   * Tests writing `path` and renaming it to `renamed`. Both are unused temporary names. With `isDirect`, the partner
   * may collect any file as soon as it is closed.
   */
  probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe>;
  rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void>;
  /** Does nothing if the file does not exist. */
  remove(path: string, signal: AbortSignal): Promise<void>;
  /** The parent folder must exist. */
  makeFolder(path: string, signal: AbortSignal): Promise<void>;
}

export async function makeFolders(tree: FileTree, path: string, signal: AbortSignal): Promise<void> {
  // Never create the root. If it is missing, its path is mistyped or a disk is not mounted.
  if (path === '' || (await tree.stat(path, signal))) return;
  await makeFolders(tree, folderOf(path), signal);
  await tree.makeFolder(path, signal).catch(async (error: unknown) => {
    if (!(await tree.stat(path, signal))) throw error;
  });
}

/**
 * Ignores refusals, because the account may lack permission to see or create folders. If a folder is missing, the write
 * reports it.
 */
async function tryMakingFolders(tree: FileTree, path: string, signal: AbortSignal): Promise<void> {
  if (path === '' || (await tree.stat(path, signal).catch(fallbackIfRejected(null)))) return;
  await tryMakingFolders(tree, folderOf(path), signal);
  await tree.makeFolder(path, signal).catch(fallbackIfRejected(null));
}

/** Compares the remote file with `content` by size, and by hash if the server provides one. */
async function compareWithRemote(
  tree: FileTree,
  path: string,
  content: Content,
  signal: AbortSignal,
): Promise<'same' | 'other' | 'gone'> {
  const entry = await tree.stat(path, signal);
  if (!entry) return 'gone';
  if (entry.size !== content.size) return 'other';
  const [listedHash] = Object.entries(entry.hashes ?? {}).map(([algorithm, hex]) => ({ algorithm, hex }) as FileHash);
  const hash = listedHash ?? (await tree.hash?.(path, content.size, signal));
  return !hash || hash.hex === (await content.hash(hash.algorithm)) ? 'same' : 'other';
}

async function verifyUpload(tree: FileTree, path: string, content: Content, signal: AbortSignal): Promise<void> {
  const result = await compareWithRemote(tree, path, content, signal);
  if (result === 'gone') {
    const advice = `If the recipient collects files too early, set a different temporary name for the connection, or ${DIRECT_MODE_ADVICE}.`;
    throw new TransferError(
      'permanent',
      'outcome_unknown',
      `The file disappeared immediately after it was uploaded under a temporary name. ${advice}`,
    );
  }
  if (result === 'same') return;
  throw new TransferError(
    'transient',
    'remote_error',
    'The uploaded file differs from the original, so it was not renamed to its final name.',
  );
}

async function writeDirectly(
  tree: FileTree,
  draft: Draft,
  content: Content,
  replace: boolean,
  signal: AbortSignal,
): Promise<'written' | 'taken'> {
  const { path } = draft;
  await tryMakingFolders(tree, folderOf(path), signal).catch((error: unknown) => {
    throw error instanceof TransferError ? new NothingWrittenError(error) : error;
  });
  if ((await tree.write(path, content, replace ? 'replace' : 'create', signal)) === 'taken') return 'taken';
  // The server has confirmed every byte in order, so the write still counts as successful if the check cannot be made.
  if ((await compareWithRemote(tree, path, content, signal).catch(() => 'gone')) !== 'other') return 'written';
  throw new TransferError(
    'permanent',
    'outcome_unknown',
    `"${path}" was uploaded, but differs from the original. Tell the recipient not to use the file, then send it again.`,
  );
}

/** Tests writing at the place where a delivery to the root folder would write. */
async function probe(tree: FileTree, temporary: string, isDirect: boolean, signal: AbortSignal): Promise<ProbeResult> {
  const name = nameOf(temporary);
  const readRights = { list: await isAllowed(tree.list('', signal)), look: await isAllowed(tree.stat(name, signal)) };
  const path = isDirect || !readRights.look ? name : temporary;
  const folder = folderOf(path);
  const isMissing = folder !== '' && !(await tree.stat(folder, signal).catch(fallbackIfRejected(null)));
  const folderRefusal = isMissing && (await makeFolders(tree, folder, signal).catch(writeRefused));
  if (folderRefusal) return { ...readRights, ...folderRefusal };
  const writeResult = await tree.probe(path, name.replace(/\w/, '$&$&'), isDirect, signal);
  return { ...readRights, ...writeResult, ...(isMissing && { madeFolder: folder }) };
}

/** Delivers by uploading under a temporary name, verifying, and renaming. The handle is the temporary path. */
export function withTemporaryFiles(
  tree: FileTree,
  temporaryName: string,
): Remote & Required<Pick<Remote, 'writeDirectly'>> {
  return {
    ...(tree.isIdle && { isIdle: () => Boolean(tree.isIdle?.()) }),
    stat: (...args) => tree.stat(...args),
    list: (...args) =>
      tree.list(...args).then((result) => result && { ...result, entries: withDistinctNames(result.entries) }),
    read: (...args) => tree.read(...args),
    close: () => tree.close(),
    discard: (...args) => tree.remove(...args),
    remove: (...args) => tree.remove(...args),
    move: (from, to, signal) =>
      makeFolders(tree, folderOf(to), signal).then(() => tree.rename(from, to, false, signal)),
    makeFolder: (...args) => makeFolders(tree, ...args),
    writeEmpty: async (path, signal) => void (await tree.write(path, NO_CONTENT, 'replace', signal)),
    writeDirectly: (...args) => writeDirectly(tree, ...args),
    probe: (id, ...rest) => probe(tree, patternPath(temporaryName, `towline-test-${id}.tmp`, id), ...rest),

    async stage({ path, attemptId, recordHandle }, content, signal) {
      const temporary = patternPath(temporaryName, path, attemptId);
      if (temporary === path)
        throw new TransferError(
          'permanent',
          'remote_error',
          "The connection's temporary name is the same as the file's final name. Change the temporary name.",
        );
      for (const folder of new Set([path, temporary].map(folderOf))) await makeFolders(tree, folder, signal);
      await recordHandle(temporary);
      await tree.write(temporary, content, 'temporary', signal);
      await verifyUpload(tree, temporary, content, signal);
      return temporary;
    },

    async publish(temporary, path, replace, signal) {
      // Check first, because some servers overwrite an existing file even when asked not to.
      const checksFirst = replace || !tree.hasSafeRename;
      const isTaken = async (): Promise<boolean> => !replace && (await tree.stat(path, signal)) !== null;
      if (checksFirst && !(await tree.stat(temporary, signal))) return 'gone';
      if (checksFirst && (await isTaken())) return 'taken';
      try {
        await tree.rename(temporary, path, replace, signal);
        return 'published';
      } catch (error) {
        if (!checksFirst && isRemoteRejection(error) && !(await tree.stat(temporary, signal))) return 'gone';
        // If the temporary file is gone, the rename may have succeeded although its response was lost.
        if ((await isTaken()) && (await tree.stat(temporary, signal))) return 'taken';
        if (isRemoteRejection(error) && error.kind === 'permanent' && (await tree.stat(temporary, signal)))
          throw new NothingWrittenError(withDirectAdvice(error));
        throw error;
      }
    },
  };
}
