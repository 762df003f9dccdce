// One document of RSS, Atom or RDF. A file is an entry's enclosure, known by the entry's GUID, and named by its date and title.

import { decodeHTMLStrict } from 'entities/decode';
import { extension as extensionOfType, lookup as typeOfName } from 'mime-types';
import { fitForDisk, lastSegmentOf, splitExtension } from '../core/file-name.ts';
import { withoutSignature } from '../core/link-signature.ts';
import { copyOf } from '../lib/copy-text.ts';
import { boundedId } from './bounded-id.ts';
import type { Document } from './documents.ts';
import { feedDateOf } from './feed-date.ts';
import { type Entry, linkTo } from './reader.ts';
import { childText, DAMAGED, type ReadingLimits, readRecords, type XmlElement, type XmlRecord } from './xml-records.ts';

export const FEED_ROOTS = ['rss', 'feed', 'rdf'];

const DATES = ['pubDate', 'published', 'dc:date', 'updated'];
const TEXTS = new Set(['title', 'guid', 'id', ...DATES]);
const LINKS = /(?:^|:)(?:enclosure|link|new-feed-url)$|:content$/;
const FURTHER_PAGES = ['next', 'prev-archive'];
const MAX_TITLE_LENGTH = 500;

const NO_ENCLOSURE = 'The entry has no enclosure.';
const UNUSABLE_LINK = 'The enclosure has no HTTP or FTP link.';
const FURTHER_MEDIA =
  'The entry has several media files outside its enclosures. Only the first audio or video is taken.';
const STRAY_ENCLOSURE = 'The feed has an enclosure that belongs to no entry.';

/** A file, or the reason why an entry gives no file. */
export interface Episode {
  /** The entry's GUID. An entry without a GUID is known by its link or its name. */
  id: string;
  link: URL | null;
  entry: Extract<Entry, { type: 'file' | 'leftOut' }>;
}

export type NoteType = 'leftOut' | 'unreadable';

export interface FeedPage {
  title: string;
  episodes: Episode[];
  furtherPages: URL[];
  /** From `itunes:new-feed-url`. */
  newAddress: URL | null;
  /** Why episodes may be missing, apart from a cut. */
  notes: Map<string, NoteType>;
  isComplete: boolean;
}

interface Media {
  element: XmlElement;
  url: URL | null;
  /** Part of the file's key, which schedules have stored. */
  index: number;
}

function isEnclosure({ name, attributes }: XmlElement): boolean {
  return name === 'enclosure' || (name === 'link' && attributes.rel === 'enclosure');
}

/** Media RSS, and the enclosures of other formats, such as `enc:enclosure` in RDF. */
function isOtherMedia({ name, attributes }: XmlElement): boolean {
  return /:(?:content|enclosure)$/.test(name) || (name.endsWith(':link') && attributes.rel === 'enclosure');
}

function typeOf({ attributes }: XmlElement): string {
  return attributes.type ?? attributes['enc:type'] ?? '';
}

function kindOf({ element, url }: Media): 'playable' | 'picture' | 'other' {
  const clues = [element.attributes.medium, typeOf(element), url && typeOfName(lastSegmentOf(url))];
  const known = clues.map((clue) => /^(?:audio|video|image)/i.exec(clue || '')?.[0].toLowerCase()).find(Boolean);
  if (!known) return 'other';
  return known === 'image' ? 'picture' : 'playable';
}

/** Takes each enclosure. Other media usually repeat an enclosure, so they count only if no enclosure holds the episode. */
function chooseMedia({ inside }: XmlRecord, { linkIn }: ReadingLimits): { taken: Media[]; passedOver: Media[] } {
  const mediaOf = (element: XmlElement, index: number): Media => {
    const { url, href, 'rdf:resource': resource, 'enc:url': encUrl } = element.attributes;
    return { element, url: linkIn(url ?? href ?? resource ?? encUrl, element.base), index };
  };
  const enclosures = inside.filter(isEnclosure).map(mediaOf);
  const others = inside.filter(isOtherMedia).map((element) => mediaOf(element, enclosures.length));
  const usable = others.filter(({ url }) => url);
  const playable = usable.filter((media) => kindOf(media) === 'playable');
  const contents = enclosures.filter((media) => media.url && kindOf(media) !== 'picture');
  const playableLinks = new Set(playable.map(({ url }) => url?.href));
  if (contents.some((media) => kindOf(media) === 'playable' || playableLinks.has(media.url?.href)))
    return { taken: enclosures, passedOver: [] };

  const document = contents.length === 0 ? usable.find((media) => kindOf(media) === 'other') : undefined;
  const lastResort = enclosures.length === 0 ? (usable[0] ?? others[0]) : undefined;
  const best = playable[0] ?? document ?? lastResort;
  // The members of a `media:group` are versions of the same content.
  const passedOver = playable.filter(
    ({ element, url }) => url?.href !== best?.url?.href && !/:group$/.test(element.parent),
  );
  return { taken: best ? [...enclosures, best] : enclosures, passedOver };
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
  const date = feedDateOf(childText(record, ...DATES));
  const day = date === null ? '' : new Date(date).toISOString().slice(0, 10);
  const pathOf = (name: string, extension = ''): string =>
    copyOf(fitForDisk([day, name].filter(Boolean).join(' ') + extension));

  function leftOut(reason: string): Episode {
    const path = pathOf(title) || 'Untitled entry';
    limits.countEntry(guid, path);
    return { id: guid || path, link: null, entry: { type: 'leftOut', path, reason } };
  }

  function episodeOf({ element, url, index }: Media): Episode {
    if (!url) return leftOut(UNUSABLE_LINK);
    const name = title || splitExtension(lastSegmentOf(url)).stem.slice(0, MAX_TITLE_LENGTH);
    const path = pathOf(name, extensionOf(url, typeOf(element)));
    limits.countEntry(guid, path, url.href);
    const id = guid || boundedId(withoutSignature(url));
    const key = `${id} ${index}`;
    const { length, fileSize, 'enc:length': encLength } = element.attributes;
    const size = Number(length ?? fileSize ?? encLength);
    // Feeds that do not know the size say 0 or 1.
    return {
      id,
      link: url,
      entry: { type: 'file', file: { key, path, source: linkTo(url), size: size > 1 ? size : null, date } },
    };
  }

  const { taken, passedOver } = chooseMedia(record, limits);
  for (const media of taken) yield episodeOf(media);
  if (taken.length === 0) yield leftOut(NO_ENCLOSURE);
  if (passedOver.length > 0) yield leftOut(FURTHER_MEDIA);
}

export async function readFeedPage(document: Document, limits: ReadingLimits): Promise<FeedPage> {
  const page: FeedPage = {
    title: '',
    episodes: [],
    furtherPages: [],
    newAddress: null,
    notes: new Map(),
    isComplete: false,
  };

  function webLinkIn(href: string | undefined, base: URL, what: string, type: NoteType): URL | null {
    if (!href?.trim()) return null;
    const url = limits.linkIn(href.trim(), base);
    if (url?.protocol.startsWith('http')) return url;
    page.notes.set(`The feed's ${what} is not an HTTP or HTTPS link.`, type);
    return null;
  }

  function onOutside(element: XmlElement): void {
    const { name, attributes, text, base } = element;
    if (name === 'title') page.title ||= copyOf(titleOf(text.trim()));
    else if (name.endsWith('new-feed-url')) page.newAddress ??= webLinkIn(text, base, 'new address', 'leftOut');
    else if (isEnclosure(element)) page.notes.set(STRAY_ENCLOSURE, 'unreadable');
    else if (name.endsWith('link') && FURTHER_PAGES.includes(attributes.rel?.trim().toLowerCase() ?? '')) {
      const url = webLinkIn(attributes.href, base, 'next page', 'unreadable');
      if (!url) return;
      limits.countEntry(url.href);
      page.furtherPages.push(url);
    }
  }

  const { isComplete, isDamaged } = await readRecords(document, limits, {
    recordNames: ['item', 'entry'],
    isWanted: (name) => TEXTS.has(name) || LINKS.test(name),
    onRecord(record) {
      for (const episode of episodesOf(record, limits)) page.episodes.push(episode);
    },
    onOutside,
  });
  if (isDamaged) page.notes.set(DAMAGED, 'unreadable');
  return { ...page, isComplete };
}
