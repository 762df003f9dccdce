import type { Stats } from 'node:fs';
import { mkdir, realpath, stat, unlink } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { type ChosenEntry, type FolderEntry, folderOf, joinPath, nameOf, Problem } from '@towline/shared';
import { fitForDisk } from '../../core/file-name.ts';
import type { NamedLocation } from '../../core/location.ts';
import { isInternalName } from '../../core/staging.ts';
import { nullIfMissing } from '../../core/storage-error.ts';
import { systemCode, TransferError } from '../../core/transfer-error.ts';
import { place, statOrNull } from '../../disk/durable.ts';
import { isWithin } from '../../disk/folders.ts';
import { type Ownership, ownFolder } from '../../disk/ownership.ts';
import { entryStampOf } from './folder-listing.ts';

export function notFound(): Problem {
  return new Problem('not_found', 'You have no such file or folder. It may have been moved or deleted.');
}

function taken(name: string): Problem {
  return new Problem('name_taken', `There is already something named "${name}" in that folder.`);
}

export function checkedName(name: string): string {
  if (fitForDisk(name) === name.normalize('NFC')) return name.normalize('NFC');
  throw new Problem(
    'invalid_input',
    'Some disks cannot hold this name. Leave out < > : " | ? * and a dot at the end, and avoid names such as CON.',
  );
}

interface FolderRules {
  ownership(): Promise<Ownership>;
  /** Its files are meant to be taken away. */
  isCollected: boolean;
  /** Throws a `TransferError` if its disk is not mounted. */
  checkMounted(): Promise<void>;
}

const HOME_RULES: FolderRules = { ownership: async () => ({}), isCollected: false, checkMounted: async () => {} };

/** A home or a server folder, as Files shows it. A symbolic link that leads out of it is never followed. */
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

  /** The real path of one of its files or folders. */
  async locate(path: string, kind: FolderEntry['kind']): Promise<string> {
    if (this.location.kind === 'home') await mkdir(this.root, { recursive: true });
    await this.rules.checkMounted().catch((error: unknown) => {
      throw error instanceof TransferError ? new Problem('wrong_state', error.message) : error;
    });
    const root = await realpath(this.root).catch(nullIfMissing);
    if (root === null)
      throw new Problem('not_found', `The folder of "${this.location.name}" is not there. Is its disk mounted?`);
    const real = await realpath(join(root, path)).catch(() => null);
    if (real === null || !isWithin(root, real)) throw notFound();
    const stats = await stat(real);
    if (!(kind === 'file' ? stats.isFile() : stats.isDirectory())) throw notFound();
    return real;
  }

  /** The real path of a file, unless another file than the listed one has its name by now. */
  async locateListed({ path, stamp }: ChosenEntry): Promise<string> {
    const real = await this.locate(path, 'file');
    if (stamp !== undefined && stamp !== entryStampOf(await stat(real))) throw notFound();
    return real;
  }

  async makeFolder(path: string, name: string): Promise<void> {
    const [folder, ownership] = [join(await this.locate(path, 'folder'), name), await this.rules.ownership()];
    await mkdir(folder).catch((error: unknown) => {
      throw systemCode(error) === 'EEXIST' ? taken(name) : error;
    });
    await ownFolder(folder, ownership);
  }

  /** Makes what is missing of this folder's path. Resolves to the path as it is spelt on the disk. */
  async ensureFolder(path: string, nameFor = checkedName): Promise<string> {
    const isThere = (folder: string): Promise<unknown> => this.locate(folder, 'folder').catch(() => null);
    if (await isThere(path)) return path;
    const [parent, name] = [await this.ensureFolder(folderOf(path), nameFor), nameFor(nameOf(path))];
    if (!(await isThere(joinPath(parent, name)))) await this.makeFolder(parent, name);
    return joinPath(parent, name);
  }

  /** Gives an entry the path `to`, in a folder that exists. Asked again with a stamp, it finds that done. */
  async move(entry: ChosenEntry, to: string): Promise<Stats | null> {
    const target = await this.#realEntry(to);
    const from = await this.chosen(entry);
    if (from === null) {
      const there = await statOrNull(target);
      if (there && entryStampOf(there) === entry.stamp) return there;
      throw notFound();
    }
    if (from === target) return statOrNull(target);
    const result = await place(from, target).catch((error: unknown) => {
      if (systemCode(error) === 'EXDEV') throw new Problem('wrong_state', 'That folder is on another disk.');
      throw systemCode(error) === 'ENOENT' ? notFound() : error;
    });
    if (result === 'taken') throw taken(nameOf(to));
    if (result === 'linked') await unlink(from);
    return statOrNull(target);
  }

  async holdsAnyOf(path: string, realPaths: string[]): Promise<boolean> {
    if (realPaths.length === 0) return false;
    const real = await this.#realEntry(path);
    return realPaths.some((other) => isWithin(real, other));
  }

  /** The entry itself, also if it is a link. */
  async #realEntry(path: string): Promise<string> {
    if (path === '') throw new Problem('invalid_input', 'Name a file or folder inside your files.');
    if (isInternalName(nameOf(path))) throw notFound();
    return join(await this.locate(folderOf(path), 'folder'), nameOf(path));
  }

  /** The entry's real path, or null if nothing is there. Throws if the entry is not the listed one. */
  async chosen({ path, stamp }: ChosenEntry): Promise<string | null> {
    const real = await this.#realEntry(path);
    const stats = await statOrNull(real).catch(() => null);
    if (!stats && path.includes('\ufffd'))
      throw new Problem(
        'invalid_input',
        'Its name is not valid UTF-8, so it can only be changed on the server itself.',
      );
    if (stats && stamp !== undefined && stamp !== entryStampOf(stats))
      throw new Problem('wrong_state', 'It has been changed or replaced since it was listed. Look at it again first.');
    return stats && real;
  }
}
