// Compares the names in a checksum list with the names of files.

import { nameOf } from '@towline/shared';
import { normalizeUnicode, sanitizeFileName } from './file-name.ts';

/**
 * The checksum list parser turns backslashes into slashes and drops enclosing quotes. This normalizes a file's path in
 * the same way.
 */
export function pathKeyOf(path: string): string {
  return normalizeUnicode(path.replaceAll('\\', '/')).replace(/(?<=^|\/)"([^/]+)"$/, '$1');
}

/** Returns a key that ignores the folder and the case. A name and its sanitized form on disk have the same key. */
export function nameKeyOf(path: string): string {
  return sanitizeFileName(nameOf(pathKeyOf(path))).toLowerCase();
}
