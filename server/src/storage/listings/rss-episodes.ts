// Parses one RSS, Atom or RDF document. Each enclosure of an entry is a file. It is identified by the entry's GUID and
// named after the entry's date and title.

import { decodeHTMLStrict } from 'entities/decode';
import { extension as extensionOfType, lookup as typeOfName } from 'mime-types';
import { copyOf } from '../../lib/copy-text.ts';
import { lastSegmentOf, sanitizeFileName, splitExtension } from '../../model/file-name.ts';
import { withoutSignature } from '../../model/link-signature.ts';
import { boundedId } from './bounded-id.ts';
import type { Document } from './documents.ts';
import { type Entry, linkSource } from './reader.ts';
import { parseRssDate } from './rss-date.ts';
import { childText, DAMAGED, type ReadingLimits, readRecords, type XmlElement, type XmlRecord } from './xml-records.ts';

export const RSS_ROOTS = ['rss', 'feed', 'rdf'];

const DATE_ELEMENTS = ['pubDate', 'published', 'dc:date', 'updated'];
const TEXT_ELEMENTS = new Set(['title', 'guid', 'id', ...DATE_ELEMENTS]);
const LINK_ELEMENTS = /(?:^|:)(?:enclosure|link|new-feed-url)$|:content$/;
const NEXT_PAGE_RELATIONS = ['next', 'prev-archive'];
const MAX_TITLE_LENGTH = 500;

const NO_ENCLOSURE = 'The feed entry has no attached file (enclosure).';
const UNUSABLE_LINK = "The feed entry's attached file has no HTTP or FTP link.";
const EXTRA_MEDIA =
  'The feed entry has several media files that are not enclosures. Only the first audio or video file is downloaded.';
const STRAY_ENCLOSURE = 'The feed has an attached file (enclosure) that does not belong to any entry.';

/** A file, or the reason why an entry gives no file. */
export interface Episode {
  /** The entry's GUID. An entry without a GUID is identified by its link or its name. */
  id: string;
  link: URL | null;
  entry: Extract<Entry, { type: 'file' | 'leftOut' }>;
}

export type NoteType = 'leftOut' | 'unreadable';

export interface RssPage {
  title: string;
  episodes: Episode[];
  nextPages: URL[];
  /** From `itunes:new-feed-url`. */
  newAddress: URL | null;
  /** Reasons why episodes may be missing, other than a truncated document. */
  notes: Map<string, NoteType>;
  isComplete: boolean;
}

interface Media {
  element: XmlElement;
  url: URL | null;
  /**
   * The position among the entry's media. It is part of the file's key, which schedules have stored, so it must not
   * change.
   */
  index: number;
}

function isEnclosure({ name, attributes }: XmlElement): boolean {
  return name === 'enclosure' || (name === 'link' && attributes.rel === 'enclosure');
}

/** Media RSS, and the enclosures of other formats, such as `enc:enclosure` in RDF. */
function isOtherMedia({ name, attributes }: XmlElement): boolean {
  return /:(?:content|enclosure)$/.test(name) || (name.endsWith(':link') && attributes.rel === 'enclosure');
}

function mimeTypeOf({ attributes }: XmlElement): string {
  return attributes.type ?? attributes['enc:type'] ?? '';
}

function mediaKindOf({ element, url }: Media): 'playable' | 'picture' | 'other' {
  const hints = [element.attributes.medium, mimeTypeOf(element), url && typeOfName(lastSegmentOf(url))];
  const mediaType = hints.map((clue) => /^(?:audio|video|image)/i.exec(clue || '')?.[0].toLowerCase()).find(Boolean);
  if (!mediaType) return 'other';
  return mediaType === 'image' ? 'picture' : 'playable';
}

/**
 * Selects every enclosure. Other media elements usually duplicate an enclosure, so one is selected only if no enclosure
 * holds the episode.
 */
function chooseMedia({ inside }: XmlRecord, { parseLink }: ReadingLimits): { selected: Media[]; skipped: Media[] } {
  const mediaOf = (element: XmlElement, index: number): Media => {
    const { url, href, 'rdf:resource': resource, 'enc:url': encUrl } = element.attributes;
    return { element, url: parseLink(url ?? href ?? resource ?? encUrl, element.base), index };
  };
  const enclosures = inside.filter(isEnclosure).map(mediaOf);
  const otherMedia = inside.filter(isOtherMedia).map((element) => mediaOf(element, enclosures.length));
  const usable = otherMedia.filter(({ url }) => url);
  const playable = usable.filter((media) => mediaKindOf(media) === 'playable');
  const contents = enclosures.filter((media) => media.url && mediaKindOf(media) !== 'picture');
  const playableLinks = new Set(playable.map(({ url }) => url?.href));
  if (contents.some((media) => mediaKindOf(media) === 'playable' || playableLinks.has(media.url?.href)))
    return { selected: enclosures, skipped: [] };

  const document = contents.length === 0 ? usable.find((media) => mediaKindOf(media) === 'other') : undefined;
  const fallback = enclosures.length === 0 ? (usable[0] ?? otherMedia[0]) : undefined;
  const best = playable[0] ?? document ?? fallback;
  // The members of a `media:group` are versions of the same content.
  const skipped = playable.filter(
    ({ element, url }) => url?.href !== best?.url?.href && !/:group$/.test(element.parent),
  );
  return { selected: best ? [...enclosures, best] : enclosures, skipped };
}

function extensionOf(url: URL, type: string): string {
  const { extension } = splitExtension(lastSegmentOf(url));
  if (/^(\.tar)?\.[a-z][a-z\d]{1,7}$/i.test(extension) && !/^\.(php|aspx?|cgi)$/i.test(extension)) return extension;
  const byType = type === 'audio/mpeg' ? 'mp3' : extensionOfType(type);
  return byType ? `.${byType}` : extension;
}

function titleOf(text: string): string {
  return decodeHTMLStrict(text.slice(0, MAX_TITLE_LENGTH)).replace(/\s+/g, ' ');
}

function* episodesOf(record: XmlRecord, limits: ReadingLimits): Generator<Episode> {
  const guid = copyOf(boundedId(childText(record, 'guid', 'id')));
  const title = titleOf(childText(record, 'title')).replace(/: /g, ' - ');
  const date = parseRssDate(childText(record, ...DATE_ELEMENTS));
  const day = date === null ? '' : new Date(date).toISOString().slice(0, 10);
  const pathOf = (name: string, extension = ''): string =>
    copyOf(sanitizeFileName([day, name].filter(Boolean).join(' ') + extension));

  function leftOutEpisode(reason: string): Episode {
    const path = pathOf(title) || 'Untitled entry';
    limits.countEntry(guid, path);
    return { id: guid || path, link: null, entry: { type: 'leftOut', path, reason } };
  }

  function episodeOf({ element, url, index }: Media): Episode {
    if (!url) return leftOutEpisode(UNUSABLE_LINK);
    const name = title || splitExtension(lastSegmentOf(url)).stem.slice(0, MAX_TITLE_LENGTH);
    const path = pathOf(name, extensionOf(url, mimeTypeOf(element)));
    limits.countEntry(guid, path, url.href);
    const id = guid || boundedId(withoutSignature(url));
    const key = `${id} ${index}`;
    const { length, fileSize, 'enc:length': encLength } = element.attributes;
    const size = Number(length ?? fileSize ?? encLength);
    // RSS feeds report a size of 0 or 1 when the size is unknown.
    return {
      id,
      link: url,
      entry: { type: 'file', file: { key, path, source: linkSource(url), size: size > 1 ? size : null, date } },
    };
  }

  const { selected, skipped } = chooseMedia(record, limits);
  for (const media of selected) yield episodeOf(media);
  if (selected.length === 0) yield leftOutEpisode(NO_ENCLOSURE);
  if (skipped.length > 0) yield leftOutEpisode(EXTRA_MEDIA);
}

export async function readRssPage(document: Document, limits: ReadingLimits): Promise<RssPage> {
  const page: RssPage = {
    title: '',
    episodes: [],
    nextPages: [],
    newAddress: null,
    notes: new Map(),
    isComplete: false,
  };

  function parseHttpLink(href: string | undefined, base: URL, description: string, type: NoteType): URL | null {
    if (!href?.trim()) return null;
    const url = limits.parseLink(href.trim(), base);
    if (url?.protocol.startsWith('http')) return url;
    page.notes.set(`The feed's ${description} is not an HTTP or HTTPS link.`, type);
    return null;
  }

  function onOutside(element: XmlElement): void {
    const { name, attributes, text, base } = element;
    if (name === 'title') page.title ||= copyOf(titleOf(text.trim()));
    else if (name.endsWith('new-feed-url')) page.newAddress ??= parseHttpLink(text, base, 'new address', 'leftOut');
    else if (isEnclosure(element)) page.notes.set(STRAY_ENCLOSURE, 'unreadable');
    else if (name.endsWith('link') && NEXT_PAGE_RELATIONS.includes(attributes.rel?.trim().toLowerCase() ?? '')) {
      const url = parseHttpLink(attributes.href, base, 'next page', 'unreadable');
      if (!url) return;
      limits.countEntry(url.href);
      page.nextPages.push(url);
    }
  }

  const { isComplete, isDamaged } = await readRecords(document, limits, {
    recordNames: ['item', 'entry'],
    isWanted: (name) => TEXT_ELEMENTS.has(name) || LINK_ELEMENTS.test(name),
    onRecord(record) {
      for (const episode of episodesOf(record, limits)) page.episodes.push(episode);
    },
    onOutside,
  });
  if (isDamaged) page.notes.set(DAMAGED, 'unreadable');
  return { ...page, isComplete };
}
