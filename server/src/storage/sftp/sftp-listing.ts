import { orAborted } from '../../lib/abort.ts';
import type { FolderListing } from '../../model/remote.ts';
import { BROKEN_LINK, ListingBuilder, SPECIAL_FILE } from '../remote/listing-builder.ts';
import { decodeName } from '../remote/name-bytes.ts';
import { nullOn, type SftpChannel, STATUS } from './sftp-channel.ts';
import { type Attributes, entryOf, type NameEntry, readNameEntries } from './sftp-replies.ts';

interface OpenFolder {
  channel: SftpChannel;
  handle: Buffer;
  action: string;
  /** Stats one entry, following it if it is a symbolic link. Returns null if the server does not describe it. */
  follow(name: Buffer): Promise<Attributes | null>;
}

/** A symbolic link is listed as its target. */
export async function readFolder(
  { channel, handle, action, follow }: OpenFolder,
  signal: AbortSignal,
): Promise<FolderListing> {
  const listing = new ListingBuilder();

  async function add({ bytes, attributes }: NameEntry): Promise<void> {
    const [name, { kind }] = [decodeName(bytes), attributes];
    if (name === '.' || name === '..') return listing.ignore();
    const target = kind === 'link' || kind === 'unknown' ? await follow(bytes) : attributes;
    const entry = entryOf(bytes, target);
    if (entry) listing.add(kind === 'link' ? { ...entry, isLink: true } : entry);
    else if (target) listing.leaveOut(name, SPECIAL_FILE);
    else if (kind === 'link') listing.leaveOut(name, BROKEN_LINK);
    else listing.addUnreadable(name, 'The server lists this entry, but does not report its details.');
  }

  const readBatch = (): Promise<NameEntry[] | null> =>
    channel.request(action, signal, ['readdir', handle], readNameEntries).catch(nullOn(STATUS.endOfFile));
  for (let batch = await readBatch(); batch; batch = await readBatch()) {
    if (batch.length === 0) listing.ignore();
    await orAborted(Promise.all(batch.map(add)), signal);
  }
  return listing.finish(true);
}
