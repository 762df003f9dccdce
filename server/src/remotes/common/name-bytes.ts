// Older systems do not keep names in UTF-8. Those are read as Windows-1252, in which any bytes have a reading of their own.
import { isUtf8 } from 'node:buffer';
import { windows1252fromString, windows1252toString } from '@exodus/bytes/single-byte.js';
import { splitExtension } from '../../core/file-name.ts';
import type { RemoteEntry } from '../../core/remote.ts';

const TWIN_MARK = ' (Windows-1252)';

export function decodeName(bytes: Buffer): string {
  return isUtf8(bytes) ? bytes.toString() : windows1252toString(bytes);
}

/** The bytes other than UTF-8 that are listed under this name, if there are any. */
export function legacySpelling(listed: string): Buffer | null {
  try {
    const bytes = Buffer.from(windows1252fromString(listed.replace(TWIN_MARK, '')));
    return isUtf8(bytes) ? null : bytes;
  } catch {
    // The name has a character that Windows-1252 lacks.
    return null;
  }
}

/** Marks each name that reads the same as one in UTF-8, so that both files can be asked for. */
export function withDistinctNames(entries: RemoteEntry[]): RemoteEntry[] {
  if (!entries.some(({ hasLegacyName }) => hasLegacyName)) return entries;
  const usual = new Set(entries.flatMap(({ name, hasLegacyName }) => (hasLegacyName ? [] : name)));
  return entries.map(({ hasLegacyName, ...entry }) => {
    if (!hasLegacyName || !usual.has(entry.name)) return entry;
    const { stem, extension } = splitExtension(entry.name);
    return { ...entry, name: stem + TWIN_MARK + extension };
  });
}

/** Finds the bytes that a far side has for a path, and remembers them for a session. What is new is in UTF-8. */
export class PathSpeller {
  readonly #exists: (path: Buffer, signal: AbortSignal) => Promise<boolean>;
  readonly #known = new Map<string, Buffer>();

  constructor(exists: (path: Buffer, signal: AbortSignal) => Promise<boolean>) {
    this.#exists = exists;
  }

  async bytesOf(path: string, signal: AbortSignal): Promise<Buffer> {
    if (!/\P{ASCII}/u.test(path)) return Buffer.from(path);
    const bytes = this.#known.get(path) ?? (await this.#find(path, signal));
    this.#known.set(path, bytes);
    return bytes;
  }

  async #find(path: string, signal: AbortSignal): Promise<Buffer> {
    const cut = path.lastIndexOf('/');
    const folder = cut < 0 ? [] : [await this.bytesOf(path.slice(0, cut), signal), Buffer.from('/')];
    const name = path.slice(cut + 1);
    const [usual, legacy] = [Buffer.concat([...folder, Buffer.from(name)]), legacySpelling(name)];
    const old = legacy && Buffer.concat([...folder, legacy]);
    return old && (await this.#exists(old, signal)) && !(await this.#exists(usual, signal)) ? old : usual;
  }
}

export function percentDecodedBytes(text: string): Buffer {
  const encoded = Buffer.from(text).toString('latin1');
  const bytes = encoded.replace(/%([\da-f]{2})/gi, (_all, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(bytes, 'latin1');
}
