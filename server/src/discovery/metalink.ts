// Metalink 4 (RFC 5854) and 3: files with their sizes, hashes and mirrors.
import { type Checksum, type HASH_ALGORITHMS, limits } from '@towline/shared';
import { lastSegmentOf, splitExtension } from '../core/file-name.ts';
import type { Document } from './documents.ts';
import { linkIn } from './links.ts';
import { type Entry, type Findings, linkTo, readerOf } from './reader.ts';
import { readRecords, type XmlElement } from './xml-records.ts';

const HEX_LENGTHS = { md5: 32, sha1: 40, sha256: 64, sha512: 128 };
const BY_PREFERENCE = ['sha256', 'sha512', 'sha1', 'md5'] satisfies (typeof HASH_ALGORITHMS)[number][];

/** One is enough, and SHA-256 is worked out anyway. */
function checksumIn(inside: XmlElement[]): Checksum | undefined {
  const hashes = inside.filter(({ name, parent }) => name === 'hash' && parent !== 'pieces');
  return BY_PREFERENCE.flatMap((algorithm) => {
    const hash = hashes.find(({ attributes }) => attributes.type?.replace('-', '').toLowerCase() === algorithm);
    const hex = hash?.text.trim().toLowerCase() ?? '';
    return /^[\da-f]+$/.test(hex) && hex.length === HEX_LENGTHS[algorithm] ? { algorithm, hex, file: null } : [];
  })[0];
}

/** Version 4 has a priority, where lower is better, and version 3 a preference, where higher is. */
function rankOf({ attributes: { priority, preference } }: XmlElement): number {
  return Number(priority) || (preference ? 101 - Number(preference) : 0) || 999_999;
}

export async function listMetalink(document: Document): Promise<Findings> {
  const entries: Entry[] = [];
  const { isComplete } = await readRecords(document, ['file'], ({ attributes }, inside) => {
    const [url, ...mirrors] = inside
      .filter(({ name, attributes: { type } }) => name === 'url' && type !== 'bittorrent')
      .sort((a, b) => rankOf(a) - rankOf(b))
      .flatMap((element) => linkIn(element.text.trim(), element.base) ?? []);
    const path = attributes.name ?? (url ? lastSegmentOf(url) : '');
    if (!url) return void entries.push({ type: 'unreadable', path, reason: 'The file has no HTTP or FTP link.' });
    const checksum = checksumIn(inside);
    const size = Number(inside.find(({ name }) => name === 'size')?.text ?? Number.NaN);
    const source = linkTo(url, mirrors.slice(0, limits.mirrors));
    const key = `${path} ${checksum?.hex ?? size}`;
    entries.push({ type: 'file', file: { key, path, source, size, date: null, checksums: checksum && [checksum] } });
  });
  const name = splitExtension(lastSegmentOf(document.url)).stem;
  return { kind: 'metalink', name, open: async () => readerOf(entries, isComplete) };
}
