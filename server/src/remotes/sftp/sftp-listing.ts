import type { FolderListing } from '../../core/remote.ts';
import { orAborted } from '../../lib/abort.ts';
import { BROKEN_LINK, ListingBuilder, SPECIAL_FILE } from '../common/listing-builder.ts';
import { decodeName } from '../common/name-bytes.ts';
import { nullOn, type SftpChannel, STATUS } from './sftp-channel.ts';
import { type Attributes, entryOf, type Listed, readListed } from './sftp-replies.ts';

interface OpenFolder {
  channel: SftpChannel;
  handle: Buffer;
  doing: string;
  /** Asks about one entry, and follows it if it is a link. Null if the server does not describe it. */
  follow(name: Buffer): Promise<Attributes | null>;
}

/** A link is listed as what it leads to. */
export async function readFolder(
  { channel, handle, doing, follow }: OpenFolder,
  signal: AbortSignal,
): Promise<FolderListing> {
  const listing = new ListingBuilder();

  async function add({ bytes, attributes }: Listed): Promise<void> {
    const [name, { kind }] = [decodeName(bytes), attributes];
    if (name === '.' || name === '..') return listing.ignore();
    const target = kind === 'link' || kind === 'unknown' ? await follow(bytes) : attributes;
    const entry = entryOf(bytes, target);
    if (entry) listing.add(kind === 'link' ? { ...entry, isLink: true } : entry);
    else if (target) listing.leaveOut(name, SPECIAL_FILE);
    else if (kind === 'link') listing.leaveOut(name, BROKEN_LINK);
    else listing.addUnreadable(name, 'The server lists it, but does not describe it.');
  }

  const readSome = (): Promise<Listed[] | null> =>
    channel.ask(doing, signal, ['readdir', handle], readListed).catch(nullOn(STATUS.endOfFile));
  for (let some = await readSome(); some; some = await readSome()) {
    if (some.length === 0) listing.ignore();
    await orAborted(Promise.all(some.map(add)), signal);
  }
  return listing.finish(true);
}
