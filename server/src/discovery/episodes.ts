// RSS and Atom. A file is an entry's enclosure, known by the entry's GUID, and named by its date and title.

import { decodeHTMLStrict } from 'entities/decode';
import { extension as extensionOfType } from 'mime-types';
import { fitForDisk, lastSegmentOf, splitExtension } from '../core/file-name.ts';
import { withoutSignature } from '../core/link-signature.ts';
import type { ListedFile } from '../core/listing.ts';
import type { Document } from './documents.ts';
import { linkIn } from './links.ts';
import { type Findings, linkTo, readerOf } from './reader.ts';
import { readRecords, type XmlElement } from './xml-records.ts';

const DATES = ['pubDate', 'published', 'dc:date', 'updated'];
const MAX_TITLE_LENGTH = 500;

function enclosuresIn(inside: XmlElement[]): XmlElement[] {
  const enclosures = inside.filter(
    ({ name, attributes }) => name === 'enclosure' || (name === 'link' && attributes.rel === 'enclosure'),
  );
  return enclosures.length > 0 ? enclosures : inside.filter(({ name }) => name === 'media:content').slice(0, 1);
}

function extensionOf(url: URL, type = ''): string {
  const { extension } = splitExtension(lastSegmentOf(url));
  if (/^(\.tar)?\.[a-z][a-z\d]{1,7}$/i.test(extension) && !/^\.(php|aspx?|cgi)$/i.test(extension)) return extension;
  const byType = type === 'audio/mpeg' ? 'mp3' : extensionOfType(type);
  return byType ? `.${byType}` : extension;
}

/** Zones such as CEST are not in RFC 822, and are read as UTC. */
function dateOf(text: string): number | null {
  return Date.parse(text) || Date.parse(text.replace(/ [A-Z]{3,5}$/, ' UTC')) || null;
}

function filesOf(entry: XmlElement, inside: XmlElement[]): ListedFile[] {
  const textOf = (...names: string[]): string =>
    names
      .map((name) => inside.find((one) => one.name === name && one.parent === entry.name)?.text.trim())
      .find(Boolean) ?? '';
  const date = dateOf(textOf(...DATES).slice(0, 100));
  const day = date === null ? '' : new Date(date).toISOString().slice(0, 10);
  return enclosuresIn(inside).flatMap(({ attributes, base }, index) => {
    const url = linkIn(attributes.url ?? attributes.href, base);
    if (!url) return [];
    const title = decodeHTMLStrict(textOf('title').slice(0, MAX_TITLE_LENGTH))
      .replace(/\s+/g, ' ')
      .replace(/: /g, ' - ');
    const stem = [day, title || splitExtension(lastSegmentOf(url)).stem].filter(Boolean).join(' ');
    const size = Number(attributes.length ?? attributes.fileSize);
    return {
      key: `${textOf('guid', 'id') || withoutSignature(url)} ${index}`,
      path: fitForDisk(stem + extensionOf(url, attributes.type)),
      source: linkTo(url),
      // Feeds that do not know it say 0 or 1.
      size: size > 1 ? size : null,
      date,
    };
  });
}

/** Oldest first, so that a name or a GUID which is used twice stays with the episode that had it first. */
export async function listEpisodes(document: Document): Promise<Findings> {
  const files: ListedFile[] = [];
  const { title, isComplete } = await readRecords(document, ['item', 'entry'], (entry, inside) =>
    files.push(...filesOf(entry, inside)),
  );
  files.reverse().sort((a, b) => (a.date ?? 0) - (b.date ?? 0));
  const entries = files.map((file) => ({ type: 'file', file }) as const);
  return { kind: 'feed', name: decodeHTMLStrict(title), open: async () => readerOf(entries, isComplete) };
}
