import { limits } from '@towline/shared';
import { MiB } from '../../lib/bytes.ts';
import type { FolderListing, RemoteEntry, SkippedEntry } from '../../model/remote.ts';
import { TransferError } from '../../model/transfer-error.ts';

const MAX_CHARACTERS = 128 * MiB;

export const BROKEN_LINK = 'The symbolic link does not point to a readable file or folder.';
export const SPECIAL_FILE = 'The entry is a device, a socket or a pipe.';
const NOT_A_NAME = 'The name is not valid in a path.';

function tooLarge(): TransferError {
  const limit = `${limits.listingEntries.toLocaleString('en')} entries, or ${MAX_CHARACTERS / MiB} MiB of names`;
  return new TransferError(
    'permanent',
    'remote_error',
    `The folder is too large to list. The limit is ${limit}. Move old files out of the folder.`,
  );
}

/** Aborts a listing that would exhaust memory or never end. */
export class ListingLimit {
  #entries = 0;
  #ignored = 0;
  #characters = 0;

  count(characters: number): void {
    this.#entries += 1;
    this.#characters += characters;
    if (this.#entries > limits.listingEntries || this.#characters > MAX_CHARACTERS) throw tooLarge();
  }

  /** Counts a record that is not an entry, such as `..` or one of Towline's own temporary files. */
  ignore(): void {
    this.#ignored += 1;
    if (this.#ignored > limits.listingEntries) throw tooLarge();
  }
}

/** Collects the entries of a folder, including skipped ones, and enforces the limit. */
export class ListingBuilder extends ListingLimit {
  readonly #entries: RemoteEntry[] = [];
  readonly #leftOut: SkippedEntry[] = [];
  readonly #unreadable: SkippedEntry[] = [];

  add(entry: RemoteEntry): void {
    const { name, kind, version } = entry;
    if (/^\.{0,2}$|\//.test(name)) {
      this.leaveOut(kind === 'folder' ? `${name}/` : name, NOT_A_NAME);
      return;
    }
    // A version is usually short. Only its length beyond 100 characters counts towards the limit for names.
    this.count(name.length + Math.max(0, version.length - 100));
    this.#entries.push(entry);
  }

  leaveOut(name: string, reason: string): void {
    this.count(name.length);
    this.#leftOut.push({ name, reason });
  }

  addUnreadable(name: string, reason: string): void {
    this.count(name.length);
    this.#unreadable.push({ name, reason });
  }

  finish(sawEnd: boolean): FolderListing {
    return { entries: this.#entries, leftOut: this.#leftOut, unreadable: this.#unreadable, sawEnd };
  }
}
