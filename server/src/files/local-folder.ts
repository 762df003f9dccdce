import type { Stats } from 'node:fs';
import { mkdir, realpath, stat, unlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type ChosenEntry, type FolderEntry, folderOf, joinPath, nameOf, Problem } from '@towline/shared';
import { sanitizeFileName } from '../model/file-name.ts';
import type { NamedLocation } from '../model/location.ts';
import { isInternalName } from '../model/staging.ts';
import { nullIfMissing } from '../model/storage-error.ts';
import { systemCode, TransferError } from '../model/transfer-error.ts';
import { linkOrRename, statOrNull } from '../storage/disk/durable.ts';
import { isWithin } from '../storage/disk/folders.ts';
import { applyFolderOwnership, type Ownership } from '../storage/disk/ownership.ts';
import { entryStampOf } from './folder-listing.ts';

export function notFound(): Problem {
  return new Problem('not_found', 'This file or folder does not exist. It may have been moved or deleted.');
}

function nameTakenError(name: string): Problem {
  return new Problem('name_taken', `A file or folder named "${name}" already exists in that folder.`);
}

export function checkedName(name: string): string {
  if (sanitizeFileName(name) === name.normalize('NFC')) return name.normalize('NFC');
  throw new Problem(
    'invalid_input',
    'This name is not allowed on some disks. Do not use < > : " | ? *, a dot at the end, or reserved names such as CON.',
  );
}

interface FolderRules {
  ownership(): Promise<Ownership>;
  /** True if a partner or another program collects, and removes, the folder's files. */
  isCollected: boolean;
  /** Throws a `TransferError` if the folder's disk is not mounted. */
  checkMounted(): Promise<void>;
}

const HOME_RULES: FolderRules = { ownership: async () => ({}), isCollected: false, checkMounted: async () => {} };

/** A home or a server folder, as the Files page shows it. Symbolic links that lead outside it are never followed. */
export class LocalFolder {
  constructor(
    readonly location: NamedLocation,
    readonly ownerId: string,
    readonly root: string,
    readonly rules: FolderRules = HOME_RULES,
  ) {}

  /** The key of this location's rows in the trash. Connections with the same root share their trash. */
  get origin(): string {
    return this.location.kind === 'home' ? this.location.id : resolve(this.root);
  }

  /** Returns the real path of a file or folder in this location. Throws if it does not exist. */
  async locate(path: string, kind: FolderEntry['kind']): Promise<string> {
    if (this.location.kind === 'home') await mkdir(this.root, { recursive: true });
    await this.rules.checkMounted().catch((error: unknown) => {
      throw error instanceof TransferError ? new Problem('wrong_state', error.message) : error;
    });
    const root = await realpath(this.root).catch(nullIfMissing);
    if (root === null)
      throw new Problem(
        'not_found',
        `The server folder "${this.location.name}" was not found. Check that its disk is mounted.`,
      );
    const realPath = await realpath(join(root, path)).catch(() => null);
    if (realPath === null || !isWithin(root, realPath)) throw notFound();
    const stats = await stat(realPath);
    if (!(kind === 'file' ? stats.isFile() : stats.isDirectory())) throw notFound();
    return realPath;
  }

  /** Returns the real path of a listed file. Throws if the file's stamp has changed since it was listed. */
  async locateListed({ path, stamp }: ChosenEntry): Promise<string> {
    const realPath = await this.locate(path, 'file');
    if (stamp !== undefined && stamp !== entryStampOf(await stat(realPath))) throw notFound();
    return realPath;
  }

  async makeFolder(path: string, name: string): Promise<void> {
    const [folder, ownership] = [join(await this.locate(path, 'folder'), name), await this.rules.ownership()];
    await mkdir(folder).catch((error: unknown) => {
      throw systemCode(error) === 'EEXIST' ? nameTakenError(name) : error;
    });
    await applyFolderOwnership(folder, ownership);
  }

  /** Creates any missing folders in this path. Resolves to the path as it is spelled on the disk. */
  async ensureFolder(path: string, nameFor = checkedName): Promise<string> {
    const exists = (folder: string): Promise<unknown> => this.locate(folder, 'folder').catch(() => null);
    if (await exists(path)) return path;
    const [parent, name] = [await this.ensureFolder(folderOf(path), nameFor), nameFor(nameOf(path))];
    if (!(await exists(joinPath(parent, name)))) await this.makeFolder(parent, name);
    return joinPath(parent, name);
  }

  /**
   * Moves an entry to the path `to`, whose folder must exist. If the entry has a stamp, repeating a completed move
   * succeeds.
   */
  async move(entry: ChosenEntry, to: string): Promise<Stats | null> {
    const target = await this.#realEntry(to);
    const from = await this.resolveEntry(entry);
    if (from === null) {
      const existing = await statOrNull(target);
      if (existing && entryStampOf(existing) === entry.stamp) return existing;
      throw notFound();
    }
    if (from === target) return statOrNull(target);
    const result = await linkOrRename(from, target).catch((error: unknown) => {
      if (systemCode(error) === 'EXDEV') throw new Problem('wrong_state', 'That folder is on a different disk.');
      throw systemCode(error) === 'ENOENT' ? notFound() : error;
    });
    if (result === 'taken') throw nameTakenError(nameOf(to));
    if (result === 'linked') await unlink(from);
    return statOrNull(target);
  }

  async containsAnyOf(path: string, realPaths: string[]): Promise<boolean> {
    if (realPaths.length === 0) return false;
    const realPath = await this.#realEntry(path);
    return realPaths.some((other) => isWithin(realPath, other));
  }

  /** Returns the real path of the entry itself, without following it if it is a symbolic link. */
  async #realEntry(path: string): Promise<string> {
    if (path === '') throw new Problem('invalid_input', 'Enter the path of a file or folder inside your files.');
    if (isInternalName(nameOf(path))) throw notFound();
    return join(await this.locate(folderOf(path), 'folder'), nameOf(path));
  }

  /**
   * Returns the entry's real path, or null if it does not exist. Throws if the entry has changed since it was listed.
   */
  async resolveEntry({ path, stamp }: ChosenEntry): Promise<string | null> {
    const realPath = await this.#realEntry(path);
    const stats = await statOrNull(realPath).catch(() => null);
    if (!stats && path.includes('\ufffd'))
      throw new Problem(
        'invalid_input',
        'This file or folder can only be changed directly on the server, because its name is not valid UTF-8.',
      );
    if (stats && stamp !== undefined && stamp !== entryStampOf(stats))
      throw new Problem(
        'wrong_state',
        'This file or folder has changed since it was listed. Refresh the list and try again.',
      );
    return stats && realPath;
  }
}
