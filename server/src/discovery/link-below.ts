import { limits } from '@towline/shared';
import { encodePath } from '../core/remote-path.ts';
import { linkIn } from './links.ts';

const MAX_PATH_LENGTH = 4 * limits.folderBytes;

/** The link to a path that an API lists, or why no link can name that path. `folder` is a link that ends in a slash. */
export function linkBelow(folder: string, path: string): URL | { reason: string } {
  // A link would resolve these segments, and so lead to another file.
  if (/(?:^|\/)\.\.?(?:\/|$)/.test(path)) return { reason: 'A link cannot name a path that has "." or ".." in it.' };
  const url = path.length <= MAX_PATH_LENGTH && linkIn(folder + encodePath(path), new URL(folder));
  return url || { reason: 'The path is too long.' };
}
