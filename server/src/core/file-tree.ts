import type { HashAlgorithm } from '@towline/shared';
import { folderOf } from '@towline/shared';
import { type Content, NO_CONTENT, type Remote, type RemoteEntry } from './remote.ts';
import { patternPath } from './remote-path.ts';
import { TransferError } from './transfer-error.ts';

/** A protocol with folders and a rename. */
export interface FileTree extends Pick<Remote, 'stat' | 'list' | 'read' | 'close'> {
  write(path: string, content: Content, signal: AbortSignal): Promise<void>;
  rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void>;
  /** Does nothing if it is not there. */
  remove(path: string, signal: AbortSignal): Promise<void>;
  /** Its parent exists. */
  makeFolder(path: string, signal: AbortSignal): Promise<void>;
}

async function makeFolders(tree: FileTree, path: string, signal: AbortSignal): Promise<void> {
  // The root is never made: if it is missing, it is mistyped, or a disk is not mounted.
  if (path === '' || (await tree.stat(path, signal))) return;
  await makeFolders(tree, folderOf(path), signal);
  await tree.makeFolder(path, signal).catch(async (error: unknown) => {
    if (!(await tree.stat(path, signal))) throw error;
  });
}

async function verifyUpload(entry: RemoteEntry | null, content: Content): Promise<void> {
  if (!entry) {
    const advice = 'If the other side collects it too early, give the connection another temporary name.';
    throw new TransferError(
      'permanent',
      'outcome_unknown',
      `The file was gone right after its upload under a temporary name. ${advice}`,
    );
  }
  const [algorithm, hex] = Object.entries(entry.hashes ?? {})[0] ?? [];
  if (entry.size === content.size && (!algorithm || hex === (await content.hash(algorithm as HashAlgorithm)))) return;
  throw new TransferError(
    'transient',
    'remote_error',
    'What arrived on the other side differs from what was sent, so it was not published.',
  );
}

/** Delivers by uploading under a temporary name, verifying, and renaming. The handle is the temporary path. */
export function withTemporaryFiles(tree: FileTree, temporaryName: string): Remote {
  return {
    stat: (...call) => tree.stat(...call),
    list: (...call) => tree.list(...call),
    read: (...call) => tree.read(...call),
    close: () => tree.close(),
    discard: (...call) => tree.remove(...call),
    writeEmpty: (path, signal) => tree.write(path, NO_CONTENT, signal),

    async stage({ path, attemptId, begun }, content, signal) {
      const temporary = patternPath(temporaryName, path, attemptId);
      if (temporary === path)
        throw new TransferError(
          'permanent',
          'remote_error',
          "The connection's temporary name is the file's own name. Change it.",
        );
      for (const folder of new Set([path, temporary].map(folderOf))) await makeFolders(tree, folder, signal);
      await begun(temporary);
      await tree.write(temporary, content, signal);
      await verifyUpload(await tree.stat(temporary, signal), content);
      return temporary;
    },

    async publish(temporary, path, replace, signal) {
      if (!(await tree.stat(temporary, signal))) return 'gone';
      // Looked at first, since some servers overwrite whatever they are told.
      const isTaken = async (): Promise<boolean> => !replace && (await tree.stat(path, signal)) !== null;
      if (await isTaken()) return 'taken';
      try {
        await tree.rename(temporary, path, replace, signal);
        return 'published';
      } catch (error) {
        // With the temporary file gone, the rename may have worked although its answer was lost.
        if ((await isTaken()) && (await tree.stat(temporary, signal))) return 'taken';
        throw error;
      }
    },
  };
}
