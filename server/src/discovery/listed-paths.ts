// Gives each file of a listing a path that stays inside the target's folder, and that no other file or folder has.

import { folderOf, joinPath, limits, nameOf, utf8Length } from '@towline/shared';
import { fitForDisk, numbered } from '../core/file-name.ts';
import type { ListedFile } from '../core/listing.ts';
import { textCounter } from '../lib/text-counter.ts';

export class ListedPaths {
  readonly #repeats = textCounter();
  /** The path that each folder got, by the path that it asked for. */
  readonly #folders = new Map([['', '']]);

  /** Null if the path is too long. */
  assign(listed: string): Pick<ListedFile, 'path' | 'unnumberedPath'> | null {
    const segments = listed.split('/').map((segment) => fitForDisk(segment.slice(0, 2 * limits.nameBytes)));
    const asked = joinPath(...segments) || 'file';
    if (utf8Length(folderOf(asked)) > limits.folderBytes) return null;
    const wanted = this.#inItsFolder(asked);
    const path = this.#unique(wanted);
    // An equal copy of each path would double the memory that a large listing needs for them.
    if (path === listed) return { path: listed };
    return path === wanted ? { path } : { path, unnumberedPath: wanted };
  }

  /** A server can have both the file `x.zip` and the folder `x.zip/`, but a disk cannot. */
  #inItsFolder(path: string): string {
    const asked = folderOf(path);
    const folder = this.#folders.get(asked) ?? this.#unique(this.#inItsFolder(asked));
    this.#folders.set(asked, folder);
    return folder === asked ? path : joinPath(folder, nameOf(path));
  }

  #unique(path: string): string {
    const number = this.#repeats(path);
    return number === 0 ? path : this.#unique(joinPath(folderOf(path), numbered(nameOf(path), number)));
  }
}
