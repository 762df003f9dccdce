import { mkdir, realpath, rename, stat, unlink } from 'node:fs/promises';
import { dirname, join, posix, sep } from 'node:path';
import { type FolderEntry, type FolderPage, Problem } from '@towline/shared';
import { isoTime } from '../core/clock.ts';
import { fitForDisk } from '../core/file-name.ts';
import { pageInOrder } from '../core/folder-order.ts';
import { nullIfMissing } from '../core/storage-error.ts';
import { systemCode } from '../core/transfer-error.ts';
import { entriesOf } from '../disk/folder-entries.ts';
import { place, statOrNull } from '../disk/place.ts';
import { removeTree } from '../disk/remove-tree.ts';

interface Owner {
  name: string;
}

function notFound(): Problem {
  return new Problem('not_found', 'You have no such file or folder. It may have been moved or deleted.');
}

function taken(name: string): Problem {
  return new Problem('name_taken', `There is already something named "${name}" here.`);
}

function checkedName(name: string): string {
  if (fitForDisk(name) === name.normalize('NFC')) return name.normalize('NFC');
  throw new Problem(
    'invalid_input',
    'Some disks cannot hold this name. Leave out < > : " | ? * and a dot at the end, and avoid names such as CON.',
  );
}

/** Each user's finished files. A symbolic link that leads out of a user's folder is never followed. */
export class UserFiles {
  readonly root: string;

  constructor(root: string) {
    this.root = root;
  }

  homeOf(user: Owner): string {
    return join(this.root, user.name);
  }

  /** The real path of one of the user's files or folders. */
  async locate(user: Owner, path: string, kind: FolderEntry['kind']): Promise<string> {
    await mkdir(this.homeOf(user), { recursive: true });
    const home = await realpath(this.homeOf(user));
    const real = await realpath(join(home, path)).catch(() => null);
    if (real === null || !(real + sep).startsWith(home + sep)) throw notFound();
    const stats = await stat(real);
    if (!(kind === 'file' ? stats.isFile() : stats.isDirectory())) throw notFound();
    return real;
  }

  async list(user: Owner, path: string, offset: number, limit: number): Promise<FolderPage> {
    const folder = await this.locate(user, path, 'folder');
    const entries: Pick<FolderEntry, 'name' | 'kind'>[] = [];
    for await (const batch of entriesOf(folder)) {
      const shown = batch.filter(
        (entry) => (entry.isFile() || entry.isDirectory()) && !entry.name.startsWith('.towline-'),
      );
      for (const entry of shown) entries.push({ name: entry.name, kind: entry.isFile() ? 'file' : 'folder' });
    }
    const { items, total } = await pageInOrder(entries, offset, limit);
    const described = items.map(async ({ name, kind }): Promise<FolderEntry> => {
      const stats = await statOrNull(join(folder, name));
      return {
        name,
        kind,
        size: kind === 'file' ? (stats?.size ?? null) : null,
        modifiedAt: isoTime(stats?.mtimeMs ?? null),
      };
    });
    return { items: await Promise.all(described), total };
  }

  async makeFolder(user: Owner, path: string, name: string): Promise<void> {
    await mkdir(join(await this.locate(user, path, 'folder'), checkedName(name))).catch((error: unknown) => {
      throw systemCode(error) === 'EEXIST' ? taken(name) : error;
    });
  }

  async rename(user: Owner, path: string, name: string): Promise<void> {
    const from = await this.#entry(user, path);
    const to = join(dirname(from), checkedName(name));
    if (to === from) return;
    const result = await place(from, to);
    if (result === 'taken') throw taken(name);
    if (result === 'linked') await unlink(from);
  }

  async delete(user: Owner, path: string): Promise<void> {
    await removeTree(await this.#entry(user, path));
  }

  /** Moves a removed account's folder away, so that a later account of that name does not get its files. */
  async setAside(user: Owner & { id: string }): Promise<void> {
    await rename(this.homeOf(user), join(this.root, `.removed-${user.name}-${user.id}`)).catch(nullIfMissing);
  }

  async #entry(user: Owner, path: string): Promise<string> {
    if (path === '') throw new Problem('invalid_input', 'Name a file or folder inside your files.');
    const entry = join(await this.locate(user, posix.dirname(path), 'folder'), posix.basename(path));
    if (!(await statOrNull(entry).catch(() => null))) throw notFound();
    return entry;
  }
}
