import { z } from 'zod';
import type { FolderListing, RemoteEntry } from '../../model/remote.ts';
import { TransferError } from '../../model/transfer-error.ts';
import { ListingBuilder } from '../remote/listing-builder.ts';
import type { RecordHandlers } from '../remote/xml-reply.ts';
import type { S3Client } from './s3-client.ts';

/** A page may be empty although more pages follow, for example in a bucket with many deleted versions. */
const MAX_EMPTY_PAGES = 1000;

const pageSchema = z.object({
  ListBucketResult: z.object({ IsTruncated: z.string().optional(), NextContinuationToken: z.string().optional() }),
});
const prefixSchema = z.object({ Prefix: z.string() });
const objectSchema = z.object({
  Key: z.string(),
  Size: z.coerce.number(),
  LastModified: z.string(),
  ETag: z.string().default(''),
});

/**
 * Each entry's name is its full key. `onEntry` returns whether to continue. Resolves to false if the listing is
 * incomplete.
 */
async function readPages(
  s3: S3Client,
  filter: Record<string, string>,
  onEntry: (entry: RemoteEntry) => boolean,
  signal: AbortSignal,
): Promise<boolean> {
  let [token, emptyPages, wantsMore] = ['', 0, true];
  const add = (entry: RemoteEntry): void => {
    emptyPages = 0;
    wantsMore &&= onEntry(entry);
  };
  const handlers: RecordHandlers = {
    CommonPrefixes(record) {
      add({
        name: prefixSchema.parse(record).Prefix.slice(0, -1),
        kind: 'folder',
        size: 0,
        modifiedAt: null,
        version: '',
      });
    },
    Contents(record) {
      const { Key, Size, LastModified, ETag } = objectSchema.parse(record);
      add({ name: Key, kind: 'file', size: Size, modifiedAt: Date.parse(LastModified) || null, version: ETag });
    },
  };
  while (wantsMore) {
    if (++emptyPages > MAX_EMPTY_PAGES) return false;
    const query = { 'list-type': '2', ...filter, ...(token && { 'continuation-token': token }) };
    const page = await s3.requestXml(pageSchema, 'GET', '', signal, { query, handlers });
    const { IsTruncated, NextContinuationToken: next } = page.ListBucketResult;
    if (!next) return IsTruncated?.trim() !== 'true';
    token = next;
  }
  return true;
}

export async function listPrefix(s3: S3Client, prefix: string, signal: AbortSignal): Promise<FolderListing> {
  const listing = new ListingBuilder();
  const onEntry = (entry: RemoteEntry): boolean => {
    // Many tools mark a folder with an empty object whose key is the folder's prefix.
    if (entry.kind === 'file' && entry.name === prefix && entry.size === 0) listing.ignore();
    else listing.add({ ...entry, name: entry.name.slice(prefix.length) });
    return true;
  };
  return listing.finish(await readPages(s3, { delimiter: '/', prefix }, onEntry, signal));
}

/** Returns the first entry whose key starts with `prefix`. The entry's name is its full key. */
export async function firstEntryWithPrefix(
  s3: S3Client,
  prefix: string,
  signal: AbortSignal,
): Promise<RemoteEntry | undefined> {
  let first: RemoteEntry | undefined;
  const onEntry = (entry: RemoteEntry): boolean => {
    first = entry;
    return false;
  };
  if ((await readPages(s3, { 'max-keys': '1', prefix }, onEntry, signal)) || first) return first;
  throw new TransferError('transient', 'bad_response', "The bucket's listing ended before its first entry.");
}
