// Reads Metalink 4 (RFC 5854) and Metalink 3 documents, which list files with their sizes, hashes and mirrors.

import { type Checksum, type HASH_ALGORITHMS, limits } from '@towline/shared';
import { copyOf } from '../../lib/copy-text.ts';
import { lastSegmentOf, splitExtension } from '../../model/file-name.ts';
import type { Document } from './documents.ts';
import { type DiscoveredListing, type Entry, linkSource, readerOf } from './reader.ts';
import {
  childText,
  DAMAGED,
  parseSize,
  ReadingLimits,
  readRecords,
  type XmlElement,
  type XmlRecord,
} from './xml-records.ts';

const MAX_PATH_LENGTH = 4096;
const HEX_LENGTHS = { md5: 32, sha1: 40, sha256: 64, sha512: 128 };
const PREFERRED_ALGORITHMS = ['sha256', 'sha512', 'sha1', 'md5'] satisfies (typeof HASH_ALGORITHMS)[number][];

/** Picks one checksum, which is enough. SHA-256 is preferred because it is computed anyway. */
function pickChecksum(inside: XmlElement[]): Checksum | undefined {
  const hashes = inside.filter(({ name }) => name === 'hash');
  return PREFERRED_ALGORITHMS.flatMap((algorithm) => {
    const hash = hashes.find(({ attributes }) => attributes.type?.replace('-', '').toLowerCase() === algorithm);
    const hex = hash?.text.trim().toLowerCase() ?? '';
    return /^[\da-f]+$/.test(hex) && hex.length === HEX_LENGTHS[algorithm]
      ? { algorithm, hex: copyOf(hex), file: null }
      : [];
  })[0];
}

/**
 * A lower rank is better. Version 4 has `priority`, where lower is better. Version 3 has `preference`, where higher is
 * better.
 */
function rankOf({ attributes: { priority, preference } }: XmlElement): number {
  return Number(priority) || (preference ? 101 - Number(preference) : 0) || 999_999;
}

/** Piece hashes are skipped: they are not used, and a file may have any number of them. */
function isWanted(name: string, parent: string): boolean {
  return name === 'url' || name === 'size' || (name === 'hash' && parent !== 'pieces');
}

/** Returns the best-ranked links. The first is the file's main link and the rest are its mirrors. */
function pickLinks(inside: XmlElement[], { parseLink }: ReadingLimits): URL[] {
  const elements = inside.filter(({ name, attributes: { type } }) => name === 'url' && type !== 'bittorrent');
  const links: URL[] = [];
  for (const { text, base } of elements.sort((a, b) => rankOf(a) - rankOf(b))) {
    const url = parseLink(text.trim(), base);
    if (url && links.push(url) > limits.mirrors) break;
  }
  return links;
}

function entryOf(record: XmlRecord, readingLimits: ReadingLimits): Entry {
  const links = pickLinks(record.inside, readingLimits);
  const [url, ...mirrors] = links;
  const name = record.attributes.name ?? (url ? lastSegmentOf(url) : '');
  const path = copyOf(name.slice(0, MAX_PATH_LENGTH));
  readingLimits.countEntry(path, ...links.map(({ href }) => href));
  if (!url) return { type: 'unreadable', path, reason: 'The file has no HTTP or FTP link.' };
  if (name.length > MAX_PATH_LENGTH) return { type: 'unreadable', path, reason: 'The path is too long.' };
  const checksum = pickChecksum(record.inside);
  const size = parseSize(childText(record, 'size'));
  // Keep the NaN: schedules have already stored keys that contain it, for files with neither a hash nor a size.
  const key = `${path} ${checksum?.hex ?? size ?? Number.NaN}`;
  const [source, checksums] = [linkSource(url, mirrors), checksum && [checksum]];
  return { type: 'file', file: { key, path, source, size, isSizeExact: size !== null, date: null, checksums } };
}

export async function listMetalink(document: Document): Promise<DiscoveredListing> {
  const entries: Entry[] = [];
  const readingLimits = new ReadingLimits();
  let hasStrayLink = false;
  const { isComplete, isDamaged } = await readRecords(document, readingLimits, {
    recordNames: ['file'],
    isWanted,
    singleNames: ['size'],
    onRecord: (record) => entries.push(entryOf(record, readingLimits)),
    onOutside({ name, parent }) {
      // In version 3, the publisher and licence elements have `url` children that are not file links.
      hasStrayLink ||= name === 'url' && !['publisher', 'license'].includes(parent);
    },
  });
  if (isDamaged || hasStrayLink) entries.push({ type: 'unreadable', path: '', reason: DAMAGED });
  const name = splitExtension(lastSegmentOf(document.url)).stem;
  return { kind: 'metalink', name, open: async () => readerOf(entries, isComplete) };
}
