import { folderOf, joinPath, limits, nameOf, utf8Length } from '@towline/shared';
import { splitExtension } from './file-name.ts';
import type { RemoteEntry } from './remote.ts';

/**
 * Applies a connection's name pattern, such as `{name}.done`, to a file's path. A long name is truncated until the
 * result fits.
 */
export function patternPath(pattern: string, path: string, id: string): string {
  const characters = [...nameOf(path)].slice(0, limits.nameBytes);
  const fill = (name: string): string =>
    pattern.replace(/\{(name|stem|id)\}/g, (_field, key) =>
      key === 'id' ? id : key === 'name' ? name : splitExtension(name).stem,
    );
  while (characters.length > 1 && utf8Length(nameOf(fill(characters.join('')))) > limits.nameBytes) characters.pop();
  return joinPath(pattern.startsWith('/') ? '' : folderOf(path), fill(characters.join('')));
}

/** Encodes the path of a URL. It is stricter than `encodeURIComponent`, as S3 signatures require. */
export function encodePath(path: string | Buffer): string {
  return Buffer.from(path)
    .toString('latin1')
    .replace(/[^\w.~/-]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`);
}

/**
 * Returns the URL that is displayed for a file on a connection, or for a file in the user's home if there is no
 * connection.
 */
export function fileUrl(connection: string | null | undefined, path: string): string {
  return `${connection ? `connection://${encodeURIComponent(connection)}` : 'files://'}/${encodePath(path)}`;
}

/** Returns a string that differs between versions of a file. */
export function stampOf({ size, version }: Pick<RemoteEntry, 'size' | 'version'>): string {
  return `${size} ${version}`;
}

/** Returns the key by which a schedule identifies one version of a file. */
export function versionKeyOf(path: string, entry: RemoteEntry): string {
  return `${path} ${stampOf(entry)}`;
}
