// Compares the names in a checksum list with the names of files.

import { nameOf } from '@towline/shared';
import { fitForDisk, normalized } from './file-name.ts';

/** The reader of a list turns each backslash into a slash and drops enclosing quotes, so a file's path is changed likewise. */
export function pathKeyOf(path: string): string {
  return normalized(path.replaceAll('\\', '/')).replace(/(?<=^|\/)"([^/]+)"$/, '$1');
}

/** The same for a name in any folder and case, and for the name under which that file is saved. */
export function nameKeyOf(path: string): string {
  return fitForDisk(nameOf(pathKeyOf(path))).toLowerCase();
}
