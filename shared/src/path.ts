import { InputError, parsedTextSchema } from './input-error.ts';
import { limits } from './limits.ts';

const encoder = new TextEncoder();

export function utf8Length(text: string): number {
  return encoder.encode(text).length;
}

/** The name prefix of an incomplete copy. The Files page does not show such files. */
export const RESERVED_PREFIX = '.towline-';

function checkSegment(segment: string): string {
  if (segment === '..' || segment === '.')
    throw new InputError(
      `"${segment}" cannot be used, because the path must be inside your files or the connection's root folder.`,
    );
  if (/\p{Cc}/u.test(segment))
    throw new InputError('Line breaks and other control characters cannot be used in a name.');
  if (segment.startsWith(RESERVED_PREFIX))
    throw new InputError(
      `A name cannot begin with "${RESERVED_PREFIX}", because Towline uses that prefix for unfinished files.`,
    );
  if (utf8Length(segment) > limits.nameBytes)
    throw new InputError(`A name can be at most ${limits.nameBytes} bytes long.`);
  return segment;
}

function readName(text: string): string {
  if (/[/\\]/.test(text)) throw new InputError('A name cannot contain "/" or "\\". Enter the folder separately.');
  return checkSegment(text.trim());
}

function readFolder(text: string): string {
  if (/^\s*([/\\]+[^/\\\s]|[a-z]:[/\\]|~[/\\])/i.test(text)) {
    throw new InputError(
      'Enter a relative path, such as "images/linux". The path starts in your files, or in the root folder of the connection.',
    );
  }
  const segments = text.split(/[/\\]/).map((segment) => segment.trim());
  const folder = segments
    .filter((segment) => segment !== '' && segment !== '.')
    .map(checkSegment)
    .join('/');
  if (utf8Length(folder) > limits.folderBytes)
    throw new InputError(`A folder path can be at most ${limits.folderBytes} bytes long.`);
  return folder;
}

/**
 * Parses the path of an existing file or folder. The path is taken literally, because another program may have chosen
 * the name.
 */
function readExistingPath(text: string): string {
  const segments = text.split('/').filter((segment) => segment !== '');
  if (segments.some((segment) => segment === '..' || segment === '.' || segment.includes('\0'))) {
    throw new InputError('The path must be inside your files.');
  }
  return segments.join('/');
}

/** A file name that a user typed. */
export const nameSchema = parsedTextSchema(limits.folderBytes, readName);
/** A folder that a user typed, normalized to the form `a/b`. The empty string is the root of the user's files. */
export const folderSchema = parsedTextSchema(limits.folderBytes, readFolder);
export const existingPathSchema = parsedTextSchema(4096, readExistingPath);

/** Joins path parts with single slashes. The result has no leading or trailing slash. */
export function joinPath(...parts: string[]): string {
  return parts
    .flatMap((part) => part.split('/'))
    .filter((segment) => segment !== '')
    .join('/');
}

export function folderOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

export function isAtOrBelow(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** Formats a path on a connection, or a path in the user's own files if `connection` is empty. */
export function formatLocation(connection: unknown, path: unknown = ''): string {
  return [connection || 'My files', path].filter(Boolean).join('/');
}
