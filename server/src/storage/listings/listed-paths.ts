// Assigns each file of a listing a path that stays inside the target folder and does not collide with another file or
// folder.

import { folderOf, joinPath, limits, nameOf, utf8Length } from '@towline/shared';
import { textCounter } from '../../lib/text-counter.ts';
import { numberedName, sanitizeFileName } from '../../model/file-name.ts';
import type { ListedFile } from '../../model/listing.ts';

export class ListedPaths {
  readonly #countRepeats = textCounter();
  /** Maps each folder's requested path to the path it was assigned. */
  readonly #folders = new Map([['', '']]);

  /** Null if the path is too long. */
  assign(listedPath: string): Pick<ListedFile, 'path' | 'unnumberedPath'> | null {
    const segments = listedPath.split('/').map((segment) => sanitizeFileName(segment.slice(0, 2 * limits.nameBytes)));
    const requested = joinPath(...segments) || 'file';
    if (utf8Length(folderOf(requested)) > limits.folderBytes) return null;
    const wanted = this.#withAssignedFolder(requested);
    const path = this.#makeUnique(wanted);
    // Reuse the original string. An equal copy of each path would double the memory that a large listing needs for
    // paths.
    if (path === listedPath) return { path: listedPath };
    return path === wanted ? { path } : { path, unnumberedPath: wanted };
  }

  /**
   * Returns the path with its folder replaced by the folder's assigned path. A server can have both the file `x.zip`
   * and the folder `x.zip/`, but a disk cannot.
   */
  #withAssignedFolder(path: string): string {
    const requested = folderOf(path);
    const folder = this.#folders.get(requested) ?? this.#makeUnique(this.#withAssignedFolder(requested));
    this.#folders.set(requested, folder);
    return folder === requested ? path : joinPath(folder, nameOf(path));
  }

  #makeUnique(path: string): string {
    const number = this.#countRepeats(path);
    return number === 0 ? path : this.#makeUnique(joinPath(folderOf(path), numberedName(nameOf(path), number)));
  }
}
