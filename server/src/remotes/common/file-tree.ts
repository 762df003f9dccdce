import { folderOf, type HashAlgorithm, nameOf } from '@towline/shared';
import type { Content, Draft, Findings, Remote } from '../../core/remote.ts';
import { patternPath } from '../../core/remote-path.ts';
import { ifRefused, isRefusal, NothingWritten, TransferError } from '../../core/transfer-error.ts';
import { NO_CONTENT } from './content.ts';
import { withDistinctNames } from './name-bytes.ts';
import { isAllowed, TURN_ON_DIRECT, type WriteProbe, withDirectAdvice, writeRefused } from './rights.ts';

/** `create` and `replace` are for a final name, and only `create` leaves a file that is there alone. */
export type WriteMode = 'create' | 'replace' | 'temporary';

const SIGHT_LASTS_MS = 50;

export interface FileHash {
  algorithm: HashAlgorithm;
  hex: string;
}

/** A protocol with folders and a rename. */
export interface FileTree extends Pick<Remote, 'stat' | 'list' | 'read' | 'isIdle' | 'close'> {
  /** It takes a request before the last is answered, and its plain rename refuses a name that is taken. */
  isOpenSsh?: boolean;
  /** Throws `NothingWritten` where it is certain that no file is left. */
  write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'>;
  /** Of a file that has just been written. Null if the far side offers none. */
  hash?(path: string, size: number, signal: AbortSignal): Promise<FileHash | null>;
  /**
   * Tries writing `path`, and renaming it to `renamed`. Both are temporary names that are free. With `isDirect`, the
   * partner may take any file that is closed.
   */
  probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe>;
  rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void>;
  /** Does nothing if it is not there. */
  remove(path: string, signal: AbortSignal): Promise<void>;
  /** Its parent exists. */
  makeFolder(path: string, signal: AbortSignal): Promise<void>;
}

export async function makeFolders(tree: FileTree, path: string, signal: AbortSignal): Promise<void> {
  // The root is never made: if it is missing, it is mistyped, or a disk is not mounted.
  if (path === '' || (await tree.stat(path, signal))) return;
  await makeFolders(tree, folderOf(path), signal);
  await tree.makeFolder(path, signal).catch(async (error: unknown) => {
    if (!(await tree.stat(path, signal))) throw error;
  });
}

/** The account may have no right to see or to make folders. If one is missing, the write will say so. */
async function tryMakingFolders(tree: FileTree, path: string, signal: AbortSignal): Promise<void> {
  if (path === '' || (await tree.stat(path, signal).catch(ifRefused(null)))) return;
  await tryMakingFolders(tree, folderOf(path), signal);
  await tree.makeFolder(path, signal).catch(ifRefused(null));
}

/** Compares by size, and by a hash if there is one to be had. */
async function compare(
  tree: FileTree,
  path: string,
  content: Content,
  signal: AbortSignal,
): Promise<'same' | 'other' | 'gone'> {
  const entry = await tree.stat(path, signal);
  if (!entry) return 'gone';
  if (entry.size !== content.size) return 'other';
  const [listed] = Object.entries(entry.hashes ?? {}).map(([algorithm, hex]) => ({ algorithm, hex }) as FileHash);
  const hash = listed ?? (await tree.hash?.(path, content.size, signal));
  return !hash || hash.hex === (await content.hash(hash.algorithm)) ? 'same' : 'other';
}

async function verifyUpload(tree: FileTree, path: string, content: Content, signal: AbortSignal): Promise<void> {
  const found = await compare(tree, path, content, signal);
  if (found === 'gone') {
    const advice = `If the other side collects it too early, give the connection another temporary name, or ${TURN_ON_DIRECT}.`;
    throw new TransferError(
      'permanent',
      'outcome_unknown',
      `The file was gone right after its upload under a temporary name. ${advice}`,
    );
  }
  if (found === 'same') return;
  throw new TransferError(
    'transient',
    'remote_error',
    'What arrived on the other side differs from what was sent, so it was not published.',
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
    throw error instanceof TransferError ? new NothingWritten(error) : error;
  });
  if ((await tree.write(path, content, replace ? 'replace' : 'create', signal)) === 'taken') return 'taken';
  // The far side has confirmed each byte in order, so a check that cannot be made takes nothing back.
  if ((await compare(tree, path, content, signal).catch(() => 'gone')) !== 'other') return 'written';
  throw new TransferError(
    'permanent',
    'outcome_unknown',
    `"${path}" arrived, but differs from what was sent. Tell the other side not to use it before you send it again.`,
  );
}

/** Writes where a delivery to the root would. */
async function probe(tree: FileTree, temporary: string, isDirect: boolean, signal: AbortSignal): Promise<Findings> {
  const name = nameOf(temporary);
  const seeing = { list: await isAllowed(tree.list('', signal)), look: await isAllowed(tree.stat(name, signal)) };
  const path = isDirect || !seeing.look ? name : temporary;
  const folder = folderOf(path);
  const isMissing = folder !== '' && !(await tree.stat(folder, signal).catch(ifRefused(null)));
  const refused = isMissing && (await makeFolders(tree, folder, signal).catch(writeRefused));
  if (refused) return { ...seeing, ...refused };
  const writing = await tree.probe(path, name.replace(/\w/, '$&$&'), isDirect, signal);
  return { ...seeing, ...writing, ...(isMissing && { madeFolder: folder }) };
}

/** Delivers by uploading under a temporary name, verifying, and renaming. The handle is the temporary path. */
export function withTemporaryFiles(
  tree: FileTree,
  temporaryName: string,
): Remote & Required<Pick<Remote, 'writeDirectly'>> {
  /** What the last upload's check has seen, which spares publishing two round trips if it follows at once. */
  let seenReady: { temporary: string; path: string; until: number } | null = null;
  return {
    ...(tree.isIdle && { isIdle: () => Boolean(tree.isIdle?.()) }),
    stat: (...call) => tree.stat(...call),
    list: (...call) =>
      tree.list(...call).then((found) => found && { ...found, entries: withDistinctNames(found.entries) }),
    read: (...call) => tree.read(...call),
    close: () => tree.close(),
    discard: (...call) => tree.remove(...call),
    remove: (...call) => tree.remove(...call),
    move: (from, to, signal) =>
      makeFolders(tree, folderOf(to), signal).then(() => tree.rename(from, to, false, signal)),
    makeFolder: (...call) => makeFolders(tree, ...call),
    writeEmpty: async (path, signal) => void (await tree.write(path, NO_CONTENT, 'replace', signal)),
    writeDirectly: (...call) => writeDirectly(tree, ...call),
    probe: (id, ...rest) => probe(tree, patternPath(temporaryName, `towline-test-${id}.tmp`, id), ...rest),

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
      await tree.write(temporary, content, 'temporary', signal);
      const seeFree = async (): Promise<typeof seenReady> =>
        (await tree.stat(path, signal)) ? null : { temporary, path, until: performance.now() + SIGHT_LASTS_MS };
      const sight = tree.isOpenSsh ? seeFree().catch(() => null) : null;
      await verifyUpload(tree, temporary, content, signal);
      seenReady = await sight;
      return temporary;
    },

    async publish(temporary, path, replace, signal) {
      const isReady =
        seenReady?.temporary === temporary && seenReady.path === path && performance.now() < seenReady.until;
      seenReady = null;
      if (!isReady && !(await tree.stat(temporary, signal))) return 'gone';
      // Looked at first, since some servers overwrite whatever they are told.
      const isTaken = async (): Promise<boolean> => !replace && (await tree.stat(path, signal)) !== null;
      if (!isReady && (await isTaken())) return 'taken';
      try {
        await tree.rename(temporary, path, replace, signal);
        return 'published';
      } catch (error) {
        if (isReady && isRefusal(error) && !(await tree.stat(temporary, signal))) return 'gone';
        // With the temporary file gone, the rename may have worked although its answer was lost.
        if ((await isTaken()) && (await tree.stat(temporary, signal))) return 'taken';
        if (isRefusal(error) && error.kind === 'permanent' && (await tree.stat(temporary, signal)))
          throw new NothingWritten(withDirectAdvice(error));
        throw error;
      }
    },
  };
}
