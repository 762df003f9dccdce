import { limits } from '@towline/shared';
import { encodePath } from '../../model/remote-path.ts';
import { parseLink } from './links.ts';

const MAX_PATH_LENGTH = 4 * limits.folderBytes;

/**
 * Returns the URL for a path that an API listed, or the reason why no URL can refer to that path. `folder` is a URL
 * that ends in a slash.
 */
export function linkForPath(folder: string, path: string): URL | { reason: string } {
  // URL parsing would resolve these segments, so the link would point to a different file.
  if (/(?:^|\/)\.\.?(?:\/|$)/.test(path))
    return { reason: 'A path that contains "." or ".." cannot be used in a link.' };
  const url = path.length <= MAX_PATH_LENGTH && parseLink(folder + encodePath(path), new URL(folder));
  return url || { reason: 'The path is too long.' };
}
