// Turns the lines of a listing into entries. Where a line leaves doubt, the server is asked.

import { isUtf8 } from 'node:buffer';
import { inBatches } from '@towline/shared';
import type { FolderListing } from '../../core/remote.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { TimeSlice } from '../../lib/time-slice.ts';
import { BROKEN_LINK, ListingBuilder, SPECIAL_FILE } from '../common/listing-builder.ts';
import { decodeName } from '../common/name-bytes.ts';
import { isComplete, type Lines, linesOfFolder } from './ftp-lines.ts';
import { type Listed, namesOf } from './ftp-listing.ts';
import { type Details, entryOf, type FtpLookup, isConfirmed } from './ftp-lookup.ts';
import type { FtpSession } from './ftp-session.ts';

const DATES_AT_ONCE = 100;
const NOT_FOUND = 'The server lists this entry, but does not confirm its name.';

function decoded(name: string): string {
  return decodeName(Buffer.from(name, 'latin1'));
}

function unreadableLine(start: string): string {
  const text = start.replace(/[\s\p{C}]+/gu, ' ').trim();
  return `Towline cannot read a line of the server's listing${text && `: "${text}"`}.`;
}

/** One reading of one folder. Names are Latin-1 text until they become entries. */
export class FtpFolder {
  readonly #session: FtpSession;
  readonly #lookup: FtpLookup;
  readonly #path: Buffer;
  readonly #prefix: string;
  readonly #doing: string;
  readonly #signal: AbortSignal;
  readonly #listing = new ListingBuilder();
  /** The names that ambiguous lines have turned out to stand for. Two such lines never stand for the same name. */
  readonly #resolved = new Set<string>();
  /** The texts of the lines whose entries the server did not confirm. */
  readonly #unconfirmed = new Set<string>();

  constructor(session: FtpSession, lookup: FtpLookup, path: Buffer, doing: string, signal: AbortSignal) {
    this.#session = session;
    this.#lookup = lookup;
    this.#path = path;
    this.#prefix = path.toString('latin1').replace(/\/?$/, '/');
    this.#doing = doing;
    this.#signal = signal;
  }

  /** Null if there is no such folder. */
  async list(): Promise<FolderListing | null> {
    const lines = await this.#lines(() => true);
    if (!lines) return null;
    const { listed, unreadable, unterminated } = lines;
    if (lines.count === 0 && unreadable[0] !== undefined)
      throw new TransferError('permanent', 'bad_response', unreadableLine(unreadable[0]));
    for (const start of unreadable) this.#listing.addUnreadable('', unreadableLine(start));
    const isCut = unterminated !== null && !(await this.#isWholeLine(unterminated, listed));
    if (isCut) listed.pop();
    const slice = new TimeSlice();
    // The lines are removed as they are read, so that a large folder is not in memory twice.
    for (listed.reverse(); listed.length > 0; await slice.next())
      await this.#addAll(listed.splice(-DATES_AT_ONCE).reverse());
    await this.#reportUnconfirmed();
    return this.#listing.finish(lines.sawEnd && !isCut);
  }

  /** For a server that refuses SIZE. Only a complete listing can show that the file is absent. */
  async sizeOf(name: string): Promise<number | 'absent' | 'unknown'> {
    const lines = await this.#lines((listed) => this.#namesOf(listed).includes(name));
    if (!lines || (lines.listed.length === 0 && isComplete(lines))) return 'absent';
    const line = lines.listed.length === 1 ? lines.listed[0] : lines.listed.find(({ text }) => text === name);
    return (line?.kind === 'file' ? line.size : null) ?? 'unknown';
  }

  async #lines(isWanted: (listed: Listed) => boolean): Promise<Lines | null> {
    if (!(await this.#lookup.enter(this.#path, this.#signal))) return null;
    return linesOfFolder(this.#session, { doing: this.#doing, isWanted }, this.#signal);
  }

  /** Some servers list whole paths. */
  #namesOf(listed: Listed): string[] {
    return namesOf(listed).map((name) => (name.startsWith(this.#prefix) ? name.slice(this.#prefix.length) : name));
  }

  #pathOf(name: string): Buffer {
    return Buffer.from(this.#prefix + name, 'latin1');
  }

  /** A line that was cut within its name describes nothing that exists, or repeats another line's name. */
  async #isWholeLine(last: Listed, all: Listed[]): Promise<boolean> {
    if (last.kind === 'link' || all.some((other) => other !== last && other.text === last.text)) return false;
    for (const name of this.#namesOf(last)) {
      const found = await this.#lookup.describe(this.#pathOf(name), this.#signal);
      if (found?.kind === last.kind && isConfirmed(found))
        return found.kind === 'folder' || (found.size ?? last.size) === last.size;
    }
    return false;
  }

  async #addAll(batch: Listed[]): Promise<void> {
    const undated = batch.filter(({ kind, modified }) => kind === 'file' && !modified);
    const dates = new Map<string, Details['modified'] | undefined>();
    for (const names of inBatches(
      undated.flatMap((listed) => this.#namesOf(listed)),
      DATES_AT_ONCE,
    )) {
      const found = await this.#lookup.datesOf(
        names.map((name) => this.#pathOf(name)),
        this.#signal,
      );
      for (const [index, name] of names.entries()) dates.set(name, found[index]);
    }
    for (const listed of batch) {
      const { kind, size, modified } = listed;
      const names = this.#namesOf(listed);
      const [name, rival] = kind === 'file' ? names.filter((one) => dates.get(one) !== null) : names;
      const isPlain = kind === 'folder' || (kind === 'file' && size !== null);
      if (kind === 'other') this.#listing.leaveOut(decoded(listed.text), SPECIAL_FILE);
      else if (isPlain && name !== undefined && rival === undefined)
        this.#add(name, { kind, size, modified: modified || (dates.get(name) ?? '') });
      else await this.#addByAsking(listed, names);
    }
  }

  async #addByAsking(listed: Listed, names: string[]): Promise<void> {
    const isLink = listed.kind === 'link';
    for (const name of names.filter((one) => !this.#resolved.has(one))) {
      const found = await this.#lookup.describe(this.#pathOf(name), this.#signal);
      // Without an answer either way, the line is believed if it can stand for only one name.
      const isBelieved = names.length === 1 && !(isLink && found?.modified === null);
      if (!found || !(isConfirmed(found) || isBelieved)) continue;
      if (names.length > 1) this.#resolved.add(name);
      this.#add(name, { ...found, size: found.size ?? (listed.kind === 'file' ? listed.size : null) }, isLink);
      return;
    }
    if (isLink) this.#listing.leaveOut(decoded(names.at(-1) ?? ''), BROKEN_LINK);
    else this.#unconfirmed.add(listed.text);
  }

  #add(name: string, details: Details, isLink = false): void {
    const bytes = Buffer.from(name, 'latin1');
    const entry = entryOf(decodeName(bytes), details);
    if (isLink) entry.isLink = true;
    if (!isUtf8(bytes)) entry.hasLegacyName = true;
    this.#listing.add(entry);
  }

  /** A file that was removed during the listing is no problem. A second listing tells it from a name that was misread. */
  async #reportUnconfirmed(): Promise<void> {
    if (this.#unconfirmed.size === 0) return;
    const again = await this.#lines(({ text }) => this.#unconfirmed.has(text));
    const remaining = again && isComplete(again) ? again.listed.map(({ text }) => text) : this.#unconfirmed;
    for (const text of remaining) this.#listing.addUnreadable(decoded(text), NOT_FOUND);
  }
}
