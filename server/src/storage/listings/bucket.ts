// Reads the XML listing of a public S3 bucket (ListObjects version 1 or 2). Each object is a file, whose path is its
// key relative to the prefix.

import { hash } from 'node:crypto';
import { nameOf } from '@towline/shared';
import { copyOf } from '../../lib/copy-text.ts';
import { percentDecode } from '../../model/file-name.ts';
import { encodePath } from '../../model/remote-path.ts';
import { listingFailed } from '../../model/transfer-error.ts';
import { boundedId } from './bounded-id.ts';
import { type Document, leadingText, type ReadDocument } from './documents.ts';
import { linkForPath } from './link-for-path.ts';
import { rootElementName } from './markup.ts';
import { type DiscoveredListing, type Entry, linkSource, type Reader } from './reader.ts';
import { childText, DAMAGED, parseSize, ReadingLimits, readRecords, type XmlRecord } from './xml-records.ts';

export const BUCKET_ROOT = 'listbucketresult';

const OBJECT_FIELDS = ['Key', 'Size', 'LastModified', 'ETag'];
const PAGE_FIELDS = ['Name', 'Prefix', 'EncodingType', 'IsTruncated', 'NextMarker', 'NextContinuationToken'];
const MAX_ETAG_LENGTH = 128;

/** An object, or a common prefix that represents all objects below it. */
interface BucketItem {
  isPrefix: boolean;
  key: string;
  size: number | null;
  date: number | null;
  etag: string;
}

interface BucketPage {
  url: URL;
  items: BucketItem[];
  name: string;
  prefix: string;
  isTruncated: boolean;
  /** The query parameters that request the next page. */
  cursor: Record<string, string> | null;
  isDamaged: boolean;
  isComplete: boolean;
}

interface Bucket {
  read: ReadDocument;
  /** The base URL that an object's key is appended to. */
  objectBaseUrl: string;
  /** The key prefix that is stripped to get a file's path. */
  folder: string;
}

function parseItem(record: XmlRecord): BucketItem {
  const isPrefix = record.name === 'CommonPrefixes';
  // Do not trim: leading and trailing spaces are part of a key.
  const key = record.inside.find(({ name }) => name === (isPrefix ? 'Prefix' : 'Key'))?.text ?? '';
  return {
    isPrefix,
    key: copyOf(key),
    size: parseSize(childText(record, 'Size')),
    date: Date.parse(childText(record, 'LastModified')) || null,
    etag: copyOf(childText(record, 'ETag').slice(0, MAX_ETAG_LENGTH)),
  };
}

/**
 * Version 1 may omit NextMarker, in which case the marker is the last key. A page lists objects and prefixes
 * separately, so the last of each is compared.
 */
function lastKeyOf(items: BucketItem[]): string | undefined {
  const lastKeys = [false, true].flatMap((kind) => items.findLast(({ isPrefix }) => isPrefix === kind)?.key ?? []);
  return lastKeys.sort((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b))).at(-1);
}

async function readPage(document: Document): Promise<BucketPage> {
  const [{ url }, limits] = [document, new ReadingLimits()];
  const [items, fields] = [[] as BucketItem[], new Map<string, string>()];
  const { isComplete, isDamaged } = await readRecords(document, limits, {
    recordNames: ['Contents', 'CommonPrefixes'],
    isWanted: (name) => OBJECT_FIELDS.includes(name) || PAGE_FIELDS.includes(name),
    singleNames: OBJECT_FIELDS,
    onRecord(record) {
      const item = parseItem(record);
      limits.countEntry(item.key);
      items.push(item);
    },
    onOutside: ({ name, text }) => fields.set(name, copyOf(text)),
  });
  // The EncodingType element may come after the keys, so they are decoded only now.
  const isEncoded = fields.get('EncodingType')?.trim() === 'url';
  const decodeKey = (text = ''): string => (isEncoded ? percentDecode(text.replaceAll('+', ' ')) : text);
  for (const item of items) item.key = decodeKey(item.key);

  const token = fields.get('NextContinuationToken')?.trim();
  const isVersion1 = url.searchParams.get('list-type') !== '2';
  const marker = decodeKey(fields.get('NextMarker')) || (isVersion1 && lastKeyOf(items));
  const byMarker = marker ? { marker } : null;
  const truncated = fields.get('IsTruncated')?.trim().toLowerCase();
  return {
    url,
    // If encoding was requested and the page was cut off before EncodingType, its keys may or may not be encoded, so
    // they are dropped.
    items: isComplete || isEncoded || !url.searchParams.has('encoding-type') ? items : [],
    name: fields.get('Name') ?? '',
    prefix: decodeKey(fields.get('Prefix')),
    isTruncated: truncated ? truncated !== 'false' : Boolean(token || fields.get('NextMarker')),
    cursor: token ? { 'list-type': '2', 'continuation-token': token } : byMarker,
    isDamaged,
    isComplete,
  };
}

/** Returns a copy of the URL with changed query parameters. A null value removes the parameter. */
function withQuery(link: URL, changes: Record<string, string | null>): URL {
  const url = new URL(link);
  for (const [name, value] of Object.entries(changes))
    if (value === null) url.searchParams.delete(name);
    else url.searchParams.set(name, value);
  // Not every server reads a plus sign as a space.
  url.search = url.search.replaceAll('+', '%20');
  return url;
}

/** Returns null for a folder marker (an empty object whose key ends in a slash). */
function entryOfObject({ key, size, date, etag }: BucketItem, { objectBaseUrl, folder }: Bucket): Entry | null {
  const path = key.slice(folder.length);
  if (key.endsWith('/'))
    return size ? { type: 'leftOut', path, reason: 'The object has content, but its key ends in a slash.' } : null;
  const url = linkForPath(objectBaseUrl, key);
  if (!(url instanceof URL)) return { type: 'leftOut', path, reason: url.reason };
  // A hash takes less memory than a second copy of a long path.
  const version = hash('sha256', `${path} ${size} ${etag}`, 'base64url');
  const file = { key: version, path, source: linkSource(url), size, isSizeExact: size !== null, date };
  return { type: 'file', file };
}

function entryOf(item: BucketItem, page: BucketPage, prefix: string, bucket: Bucket): Entry | null {
  const { key, isPrefix } = item;
  if (key === '') return { type: 'unreadable', path: '', reason: 'The bucket listed an entry without a key.' };
  if (!isPrefix && !key.startsWith(prefix))
    return { type: 'leftOut', path: key, reason: 'The object is outside the requested prefix.' };
  if (!isPrefix) return entryOfObject(item, bucket);
  if (!key.startsWith(prefix) || key === prefix)
    return { type: 'unreadable', path: key, reason: 'The bucket did not list the requested prefix.' };
  // Without a delimiter, one listing has all levels below the prefix.
  const query = { prefix: key, delimiter: null, marker: null, 'continuation-token': null, 'start-after': null };
  const { url } = page;
  const open = (): Promise<Reader> => openPage(withQuery(url, query), key, bucket, new Set());
  return { type: key.endsWith('/') ? 'folder' : 'page', path: key.slice(bucket.folder.length), open };
}

/** `cursors` holds the cursors that earlier pages of this prefix returned, to detect loops. */
async function* entriesOf(page: BucketPage, prefix: string, bucket: Bucket, cursors: Set<string>): Reader {
  const { url, items, isTruncated, cursor, isDamaged, isComplete } = page;
  const cursorId = boundedId(JSON.stringify(cursor));
  if (isTruncated && cursors.has(cursorId))
    throw listingFailed(
      'The bucket repeated an earlier page of its listing, so the remaining files could not be listed.',
    );
  // Remove the items from the page to free them, because the page stays in memory until the listing ends.
  for (const item of items.splice(0)) {
    const entry = entryOf(item, page, prefix, bucket);
    if (entry) yield entry;
  }
  const path = prefix.slice(bucket.folder.length).replace(/[^/]+$/, '');
  if (isDamaged) yield { type: 'unreadable', path, reason: DAMAGED };
  if (!isComplete || !isTruncated) return isComplete;
  if (!cursor) throw listingFailed('The bucket has more files, but did not provide the next page of its listing.');
  cursors.add(cursorId);
  yield { type: 'page', path, open: () => openPage(withQuery(url, cursor), prefix, bucket, cursors) };
  return true;
}

async function openPage(url: URL, prefix: string, bucket: Bucket, cursors: Set<string>): Promise<Reader> {
  const document = await bucket.read(url);
  if (!document || rootElementName(leadingText(document)) !== BUCKET_ROOT)
    throw listingFailed(`${url.host} did not return a bucket listing.`);
  return (async function* (): Reader {
    return yield* entriesOf(await readPage(document), prefix, bucket, cursors);
  })();
}

export async function listBucket(document: Document, read: ReadDocument): Promise<DiscoveredListing> {
  const firstPage = await readPage(document);
  const { origin, pathname, searchParams } = firstPage.url;
  const prefix = searchParams.get('prefix') ?? firstPage.prefix;
  const folder = prefix.slice(0, prefix.lastIndexOf('/') + 1);
  const address = origin + pathname.replace(/\/?$/, '/');
  // A proxy may serve the listing of a prefix at the prefix's path, which must then not be repeated in the object URLs.
  const prefixPath = searchParams.has('prefix') ? '' : encodePath(folder);
  const objectBaseUrl =
    prefixPath && address.endsWith(`/${prefixPath}`) ? address.slice(0, -prefixPath.length) : address;
  const open = async (): Promise<Reader> => entriesOf(firstPage, prefix, { read, objectBaseUrl, folder }, new Set());
  return { kind: 'index', name: nameOf(prefix.replace(/\/$/, '')) || firstPage.name, open };
}
