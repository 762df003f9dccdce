// Older systems do not store file names in UTF-8. Such names are decoded as Windows-1252, in which every byte sequence
// maps to a distinct string.
import { isUtf8 } from 'node:buffer';
import { windows1252fromString, windows1252toString } from '@exodus/bytes/single-byte.js';
import { splitExtension } from '../../model/file-name.ts';
import type { RemoteEntry } from '../../model/remote.ts';

const LEGACY_SUFFIX = ' (Windows-1252)';

export function decodeName(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : windows1252toString(bytes);
}

/** Returns the non-UTF-8 bytes that would be listed under this name, or null if there are none. */
export function legacyNameBytes(listedName: string): Buffer | null {
  try {
    const bytes = Buffer.from(windows1252fromString(listedName.replace(LEGACY_SUFFIX, '')));
    return isUtf8(bytes) ? null : bytes;
  } catch {
    // The name has a character that Windows-1252 lacks.
    return null;
  }
}

/**
 * Adds a suffix to each legacy name that decodes to the same text as a UTF-8 name, so that both files can be requested.
 */
export function withDistinctNames(entries: RemoteEntry[]): RemoteEntry[] {
  if (!entries.some(({ hasLegacyName }) => hasLegacyName)) return entries;
  const utf8Names = new Set(entries.flatMap(({ name, hasLegacyName }) => (hasLegacyName ? [] : name)));
  return entries.map(({ hasLegacyName, ...entry }) => {
    if (!hasLegacyName || !utf8Names.has(entry.name)) return entry;
    const { stem, extension } = splitExtension(entry.name);
    return { ...entry, name: stem + LEGACY_SUFFIX + extension };
  });
}

/**
 * Finds the bytes that the remote server uses for a path, and caches them for the session. New names are encoded as
 * UTF-8.
 */
export class PathEncoder {
  readonly #exists: (path: Buffer, signal: AbortSignal) => Promise<boolean>;
  readonly #cache = new Map<string, Buffer>();

  constructor(exists: (path: Buffer, signal: AbortSignal) => Promise<boolean>) {
    this.#exists = exists;
  }

  async bytesOf(path: string, signal: AbortSignal): Promise<Buffer> {
    if (!/\P{ASCII}/u.test(path)) return Buffer.from(path);
    const bytes = this.#cache.get(path) ?? (await this.#find(path, signal));
    this.#cache.set(path, bytes);
    return bytes;
  }

  async #find(path: string, signal: AbortSignal): Promise<Buffer> {
    const lastSlash = path.lastIndexOf('/');
    const folder = lastSlash < 0 ? [] : [await this.bytesOf(path.slice(0, lastSlash), signal), Buffer.from('/')];
    const name = path.slice(lastSlash + 1);
    const [utf8Path, legacy] = [Buffer.concat([...folder, Buffer.from(name)]), legacyNameBytes(name)];
    const legacyPath = legacy && Buffer.concat([...folder, legacy]);
    return legacyPath && (await this.#exists(legacyPath, signal)) && !(await this.#exists(utf8Path, signal))
      ? legacyPath
      : utf8Path;
  }
}

export function percentDecodedBytes(text: string): Buffer {
  const encoded = Buffer.from(text).toString('latin1');
  const bytes = encoded.replace(/%([\da-f]{2})/gi, (_all, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(bytes, 'latin1');
}
