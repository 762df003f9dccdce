// Metalink 4 (RFC 5854) and 3: files with their sizes, hashes and mirrors.

import { type Checksum, type HASH_ALGORITHMS, limits } from '@towline/shared';
import { lastSegmentOf, splitExtension } from '../core/file-name.ts';
import { copyOf } from '../lib/copy-text.ts';
import type { Document } from './documents.ts';
import { type Entry, type Findings, linkTo, readerOf } from './reader.ts';
import {
  childText,
  DAMAGED,
  ReadingLimits,
  readRecords,
  sizeIn,
  type XmlElement,
  type XmlRecord,
} from './xml-records.ts';

const MAX_PATH_LENGTH = 4096;
const HEX_LENGTHS = { md5: 32, sha1: 40, sha256: 64, sha512: 128 };
const BY_PREFERENCE = ['sha256', 'sha512', 'sha1', 'md5'] satisfies (typeof HASH_ALGORITHMS)[number][];

/** One is enough, and SHA-256 is worked out anyway. */
function checksumIn(inside: XmlElement[]): Checksum | undefined {
  const hashes = inside.filter(({ name }) => name === 'hash');
  return BY_PREFERENCE.flatMap((algorithm) => {
    const hash = hashes.find(({ attributes }) => attributes.type?.replace('-', '').toLowerCase() === algorithm);
    const hex = hash?.text.trim().toLowerCase() ?? '';
    return /^[\da-f]+$/.test(hex) && hex.length === HEX_LENGTHS[algorithm]
      ? { algorithm, hex: copyOf(hex), file: null }
      : [];
  })[0];
}

/** Version 4 has a priority, where lower is better, and version 3 a preference, where higher is. */
function rankOf({ attributes: { priority, preference } }: XmlElement): number {
  return Number(priority) || (preference ? 101 - Number(preference) : 0) || 999_999;
}

/** A file may have any number of hashes for its pieces, which are not used. */
function isWanted(name: string, parent: string): boolean {
  return name === 'url' || name === 'size' || (name === 'hash' && parent !== 'pieces');
}

/** The best links: the file's own link and its mirrors. */
function linksIn(inside: XmlElement[], { linkIn }: ReadingLimits): URL[] {
  const elements = inside.filter(({ name, attributes: { type } }) => name === 'url' && type !== 'bittorrent');
  const links: URL[] = [];
  for (const { text, base } of elements.sort((a, b) => rankOf(a) - rankOf(b))) {
    const url = linkIn(text.trim(), base);
    if (url && links.push(url) > limits.mirrors) break;
  }
  return links;
}

function entryOf(record: XmlRecord, reading: ReadingLimits): Entry {
  const links = linksIn(record.inside, reading);
  const [url, ...mirrors] = links;
  const name = record.attributes.name ?? (url ? lastSegmentOf(url) : '');
  const path = copyOf(name.slice(0, MAX_PATH_LENGTH));
  reading.countEntry(path, ...links.map(({ href }) => href));
  if (!url) return { type: 'unreadable', path, reason: 'The file has no HTTP or FTP link.' };
  if (name.length > MAX_PATH_LENGTH) return { type: 'unreadable', path, reason: 'The path is too long.' };
  const checksum = checksumIn(record.inside);
  const size = sizeIn(childText(record, 'size'));
  // Schedules have stored keys with NaN for a file that has neither a hash nor a size.
  const key = `${path} ${checksum?.hex ?? size ?? Number.NaN}`;
  const [source, checksums] = [linkTo(url, mirrors), checksum && [checksum]];
  return { type: 'file', file: { key, path, source, size, isSizeExact: size !== null, date: null, checksums } };
}

export async function listMetalink(document: Document): Promise<Findings> {
  const entries: Entry[] = [];
  const reading = new ReadingLimits();
  let hasStrayLink = false;
  const { isComplete, isDamaged } = await readRecords(document, reading, {
    recordNames: ['file'],
    isWanted,
    singleNames: ['size'],
    onRecord: (record) => entries.push(entryOf(record, reading)),
    onOutside({ name, parent }) {
      // The publisher and the licence of version 3 have links of their own.
      hasStrayLink ||= name === 'url' && !['publisher', 'license'].includes(parent);
    },
  });
  if (isDamaged || hasStrayLink) entries.push({ type: 'unreadable', path: '', reason: DAMAGED });
  const name = splitExtension(lastSegmentOf(document.url)).stem;
  return { kind: 'metalink', name, open: async () => readerOf(entries, isComplete) };
}
