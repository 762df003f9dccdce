// Converts the lines of a listing into entries. If a line is ambiguous, the server is queried.

import { isUtf8 } from 'node:buffer';
import { inBatches } from '@towline/shared';
import { TimeSlice } from '../../lib/time-slice.ts';
import type { FolderListing } from '../../model/remote.ts';
import { TransferError } from '../../model/transfer-error.ts';
import { BROKEN_LINK, ListingBuilder, SPECIAL_FILE } from '../remote/listing-builder.ts';
import { decodeName } from '../remote/name-bytes.ts';
import { fetchFolderLines, isComplete, type ListingLines } from './ftp-lines.ts';
import { type ListingLine, possibleNames } from './ftp-listing.ts';
import { entryOf, type FtpLookup, isConfirmed, type PathDetails } from './ftp-lookup.ts';
import type { FtpSession } from './ftp-session.ts';

const DATE_BATCH_SIZE = 100;
const NOT_FOUND = 'The server lists this entry, but its name could not be confirmed.';

function decodeListedName(name: string): string {
  return decodeName(Buffer.from(name, 'latin1'));
}

function unreadableLineMessage(start: string): string {
  const text = start.replace(/[\s\p{C}]+/gu, ' ').trim();
  return `Towline cannot read a line of the server's listing${text && `: "${text}"`}.`;
}

/** A single listing of one folder. Names are Latin-1 text until they are converted into entries. */
export class FtpFolder {
  readonly #session: FtpSession;
  readonly #lookup: FtpLookup;
  readonly #path: Buffer;
  readonly #prefix: string;
  readonly #action: string;
  readonly #signal: AbortSignal;
  readonly #listing = new ListingBuilder();
  /** The names that ambiguous lines have been resolved to. Two such lines never resolve to the same name. */
  readonly #resolved = new Set<string>();
  /** The `text` of each line whose entry the server did not confirm. */
  readonly #unconfirmed = new Set<string>();

  constructor(session: FtpSession, lookup: FtpLookup, path: Buffer, action: string, signal: AbortSignal) {
    this.#session = session;
    this.#lookup = lookup;
    this.#path = path;
    this.#prefix = path.toString('latin1').replace(/\/?$/, '/');
    this.#action = action;
    this.#signal = signal;
  }

  /** Returns null if the folder does not exist. */
  async list(): Promise<FolderListing | null> {
    const lines = await this.#fetchLines(() => true);
    if (!lines) return null;
    const { listed, unreadable, unterminated } = lines;
    if (lines.count === 0 && unreadable[0] !== undefined)
      throw new TransferError('permanent', 'bad_response', unreadableLineMessage(unreadable[0]));
    for (const start of unreadable) this.#listing.addUnreadable('', unreadableLineMessage(start));
    const isTruncated = unterminated !== null && !(await this.#isWholeLine(unterminated, listed));
    if (isTruncated) listed.pop();
    const slice = new TimeSlice();
    // Remove the lines as they are processed, so that a large folder is not held in memory twice.
    for (listed.reverse(); listed.length > 0; await slice.next())
      await this.#addAll(listed.splice(-DATE_BATCH_SIZE).reverse());
    await this.#reportUnconfirmed();
    return this.#listing.finish(lines.sawEnd && !isTruncated);
  }

  /**
   * Gets a file's size from the listing, for a server that refuses SIZE. Only a complete listing can prove that the
   * file is absent.
   */
  async sizeOf(name: string): Promise<number | 'absent' | 'unknown'> {
    const lines = await this.#fetchLines((listed) => this.#possibleNames(listed).includes(name));
    if (!lines || (lines.listed.length === 0 && isComplete(lines))) return 'absent';
    const line = lines.listed.length === 1 ? lines.listed[0] : lines.listed.find(({ text }) => text === name);
    return (line?.kind === 'file' ? line.size : null) ?? 'unknown';
  }

  async #fetchLines(isWanted: (listed: ListingLine) => boolean): Promise<ListingLines | null> {
    if (!(await this.#lookup.enter(this.#path, this.#signal))) return null;
    return fetchFolderLines(this.#session, { action: this.#action, isWanted }, this.#signal);
  }

  /** Strips the folder's path, because some servers list full paths. */
  #possibleNames(listed: ListingLine): string[] {
    return possibleNames(listed).map((name) =>
      name.startsWith(this.#prefix) ? name.slice(this.#prefix.length) : name,
    );
  }

  #pathOf(name: string): Buffer {
    return Buffer.from(this.#prefix + name, 'latin1');
  }

  /**
   * Checks a last line that has no line ending. A line that was truncated within its name describes nothing that
   * exists, or repeats another line's name.
   */
  async #isWholeLine(last: ListingLine, all: ListingLine[]): Promise<boolean> {
    if (last.kind === 'link' || all.some((other) => other !== last && other.text === last.text)) return false;
    for (const name of this.#possibleNames(last)) {
      const found = await this.#lookup.describe(this.#pathOf(name), this.#signal);
      if (found?.kind === last.kind && isConfirmed(found))
        return found.kind === 'folder' || (found.size ?? last.size) === last.size;
    }
    return false;
  }

  async #addAll(batch: ListingLine[]): Promise<void> {
    const undated = batch.filter(({ kind, modified }) => kind === 'file' && !modified);
    const dates = new Map<string, PathDetails['modified'] | undefined>();
    for (const names of inBatches(
      undated.flatMap((listed) => this.#possibleNames(listed)),
      DATE_BATCH_SIZE,
    )) {
      const found = await this.#lookup.fetchDates(
        names.map((name) => this.#pathOf(name)),
        this.#signal,
      );
      for (const [index, name] of names.entries()) dates.set(name, found[index]);
    }
    for (const listed of batch) {
      const { kind, size, modified } = listed;
      const names = this.#possibleNames(listed);
      const [name, secondName] = kind === 'file' ? names.filter((candidate) => dates.get(candidate) !== null) : names;
      const isPlain = kind === 'folder' || (kind === 'file' && size !== null);
      if (kind === 'other') this.#listing.leaveOut(decodeListedName(listed.text), SPECIAL_FILE);
      else if (isPlain && name !== undefined && secondName === undefined)
        this.#add(name, { kind, size, modified: modified || (dates.get(name) ?? '') });
      else await this.#addByLookup(listed, names);
    }
  }

  async #addByLookup(listed: ListingLine, names: string[]): Promise<void> {
    const isLink = listed.kind === 'link';
    for (const name of names.filter((candidate) => !this.#resolved.has(candidate))) {
      const found = await this.#lookup.describe(this.#pathOf(name), this.#signal);
      // If the server neither confirms nor denies the entry, trust the line as long as it has only one possible name.
      const isTrusted = names.length === 1 && !(isLink && found?.modified === null);
      if (!found || !(isConfirmed(found) || isTrusted)) continue;
      if (names.length > 1) this.#resolved.add(name);
      this.#add(name, { ...found, size: found.size ?? (listed.kind === 'file' ? listed.size : null) }, isLink);
      return;
    }
    if (isLink) this.#listing.leaveOut(decodeListedName(names.at(-1) ?? ''), BROKEN_LINK);
    else this.#unconfirmed.add(listed.text);
  }

  #add(name: string, details: PathDetails, isLink = false): void {
    const bytes = Buffer.from(name, 'latin1');
    const entry = entryOf(decodeName(bytes), details);
    if (isLink) entry.isLink = true;
    if (!isUtf8(bytes)) entry.hasLegacyName = true;
    this.#listing.add(entry);
  }

  /**
   * A file that was removed during the listing is not a problem. A second listing distinguishes it from a name that was
   * parsed wrongly.
   */
  async #reportUnconfirmed(): Promise<void> {
    if (this.#unconfirmed.size === 0) return;
    const secondListing = await this.#fetchLines(({ text }) => this.#unconfirmed.has(text));
    const remaining =
      secondListing && isComplete(secondListing) ? secondListing.listed.map(({ text }) => text) : this.#unconfirmed;
    for (const text of remaining) this.#listing.addUnreadable(decodeListedName(text), NOT_FOUND);
  }
}
