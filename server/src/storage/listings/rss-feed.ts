// Lists a whole RSS feed, following its subsequent pages (RFC 5005) and its new address if it has moved.

import { createHash } from 'node:crypto';
import { yieldIfBusy } from '../../lib/time-slice.ts';
import { splitExtension } from '../../model/file-name.ts';
import { listingFailed, TransferError } from '../../model/transfer-error.ts';
import { boundedId } from './bounded-id.ts';
import { type Document, leadingText, type ReadDocument } from './documents.ts';
import { rootElementName } from './markup.ts';
import { PageHistory, pageNumberFromUrl, REPEATED_PAGE } from './page-history.ts';
import { type DiscoveredListing, ListingTooLargeError, type Reader } from './reader.ts';
import { type Episode, type NoteType, RSS_ROOTS, type RssPage, readRssPage } from './rss-episodes.ts';
import { ReadingLimits } from './xml-records.ts';

const MAX_PAGES = 2000;
const MAX_MOVES = 10;
/** Some sites link to a next page forever, and serve it empty or with the same episodes. */
const MAX_PAGES_WITHOUT_NEW_ENTRIES = 3;
const NO_NEW_ENTRIES = `The feed links to more pages, but the last ${MAX_PAGES_WITHOUT_NEW_ENTRIES} pages had no new entries.`;

function dateOf({ entry }: Episode): number {
  return (entry.type === 'file' && entry.file.date) || 0;
}

function dateAndTitleOf({ id, entry }: Episode): string {
  return entry.type === 'file' ? `${entry.file.date ?? id} ${splitExtension(entry.file.path).stem}` : entry.path;
}

/**
 * Returns keys that each combine two of GUID, date and title. Episodes that share a key are the same. The GUID alone is
 * not enough, because a new host may change the GUIDs or reuse them for other episodes.
 */
function identityKeysOf(episode: Episode): string[] {
  const { id, entry } = episode;
  if (entry.type !== 'file') return [entry.path];
  const title = splitExtension(entry.file.path).stem.replace(/^[\d-]{10} /, '');
  return [dateAndTitleOf(episode), `${id} at ${entry.file.date}`, `${id} as ${title}`].map(boundedId);
}

/** Returns the episodes at a new address that were not found at the earlier addresses. */
function findNewEpisodes(earlier: Episode[], moved: Episode[]): Episode[] {
  const knownKeys = new Set(earlier.flatMap(identityKeysOf));
  return moved.filter((episode) => !identityKeysOf(episode).some((key) => knownKeys.has(key)));
}

/** A private RSS feed may give its own address, without the subscriber's token, as its new address. */
function isOwnAddress(newAddress: URL, address: URL): boolean {
  const isSamePath = newAddress.origin === address.origin && newAddress.pathname === address.pathname;
  return isSamePath && [...newAddress.searchParams].every(([name, value]) => address.searchParams.has(name, value));
}

/** Adds a text to a set. Returns false if the set already contained it. */
function addIfNew(seen: Set<string>, text: string): boolean {
  const id = boundedId(text);
  return !seen.has(id) && Boolean(seen.add(id));
}

/** Collects the episodes of all pages, because the oldest episode must come first and is on the last page. */
class RssFeedReader {
  readonly #read: ReadDocument;
  readonly #limits: ReadingLimits;
  readonly #visited = new Set<string>();
  readonly #notes: RssPage['notes'] = new Map();
  /**
   * A failure that is not permanent. It is thrown after the episodes have been yielded, so that the listing is retried.
   */
  #failure: TransferError | null = null;
  #isComplete = true;
  #pageCount = 1;

  constructor(read: ReadDocument, limits: ReadingLimits) {
    this.#read = read;
    this.#limits = limits;
  }

  /** Yields the oldest episode first, so that a duplicate name or GUID stays with the episode that had it first. */
  async *entries(firstPage: RssPage, address: URL): Reader {
    addIfNew(this.#visited, address.href);
    const episodes = await this.#readAddresses(firstPage, address);
    for (const { entry } of episodes.sort((a, b) => dateOf(a) - dateOf(b))) yield entry;
    for (const [reason, type] of this.#notes) yield { type, path: '', reason };
    if (this.#failure) throw this.#failure;
    return this.#isComplete;
  }

  /** Returns null if the page cannot be read. A permanent failure is recorded as a note of the given type. */
  async #fetch(url: URL, label: string, type: NoteType): Promise<RssPage | null> {
    if (++this.#pageCount > MAX_PAGES) throw new ListingTooLargeError(MAX_PAGES, 'pages');
    try {
      const document = await this.#read(url);
      if (!document || !RSS_ROOTS.includes(rootElementName(leadingText(document))))
        throw listingFailed(`${url.host} did not return an RSS or Atom feed.`);
      return await readRssPage(document, this.#limits);
    } catch (error) {
      if (!(error instanceof TransferError) || error instanceof ListingTooLargeError) throw error;
      const message = `${label} could not be read. ${error.message}`;
      if (error.kind === 'permanent') this.#notes.set(message, type);
      else this.#failure = new TransferError(error.kind, error.code, message, error.details);
      return null;
    }
  }

  /**
   * Follows the RSS feed's moves. Entries from an earlier address take precedence, because schedules have stored their
   * keys and their links may be private.
   */
  async #readAddresses(firstPage: RssPage, firstAddress: URL): Promise<Episode[]> {
    let episodes = await this.#readPages(firstPage);
    let [address, next] = [firstAddress, firstPage.newAddress];
    // Stop after a failure: until the failed page has been retried, it is unknown which episodes the earlier addresses
    // lack.
    for (let moves = 0; next && !this.#failure; moves++) {
      if (isOwnAddress(next, address) || !addIfNew(this.#visited, next.href)) break;
      if (moves === MAX_MOVES) {
        this.#notes.set(`The feed redirects to a new address more than ${MAX_MOVES} times in a row.`, 'unreadable');
        break;
      }
      // Many RSS feeds give a new address that no longer exists.
      const moved = await this.#fetch(next, "The feed's new address", 'leftOut');
      if (!moved) break;
      episodes = episodes.concat(findNewEpisodes(episodes, await this.#readPages(moved)));
      [address, next] = [next, moved.newAddress];
    }
    return episodes;
  }

  /**
   * Returns the episodes from all pages of one address, last entry first. Duplicates are not detected by GUID alone,
   * because some RSS feeds give the same GUID to different episodes.
   */
  async #readPages(firstPage: RssPage): Promise<Episode[]> {
    const episodes: Episode[] = [];
    const pendingPages: URL[] = [];
    const [links, onEarlierPages] = [new Set<string>(), new Set<string>()];
    const descriptionOf = (episode: Episode): string => `${episode.id} ${dateAndTitleOf(episode)}`;
    const history = new PageHistory();
    let [pagesWithoutNewEntries, pageNumber]: [number, number | null] = [0, null];
    for (let page: RssPage | null = firstPage; page; ) {
      for (const [reason, type] of page.notes) this.#notes.set(reason, type);
      this.#isComplete &&= page.isComplete;
      const [countBefore, entries] = [episodes.length, createHash('sha256')];
      for (const episode of page.episodes) {
        await yieldIfBusy();
        const description = descriptionOf(episode);
        entries.update(`${description}\n`);
        if (onEarlierPages.has(description)) continue;
        if (!episode.link || addIfNew(links, `${episode.id} ${episode.link.href}`)) episodes.push(episode);
      }
      pagesWithoutNewEntries = episodes.length > countBefore ? 0 : pagesWithoutNewEntries + 1;
      if (page.episodes.length > 0 && history.isWrongPage(entries.digest('base64'), pageNumber))
        this.#notes.set(REPEATED_PAGE, 'leftOut');
      for (const url of page.nextPages) if (addIfNew(this.#visited, url.href)) pendingPages.push(url);
      const next = pendingPages.shift();
      if (!next) break;
      if (pagesWithoutNewEntries >= MAX_PAGES_WITHOUT_NEW_ENTRIES) {
        this.#notes.set(NO_NEW_ENTRIES, 'leftOut');
        break;
      }
      pageNumber = pageNumberFromUrl(next);
      for (const episode of page.episodes) onEarlierPages.add(descriptionOf(episode));
      page = await this.#fetch(next, 'Another page of the feed', 'unreadable');
    }
    return episodes.reverse();
  }
}

export async function listRssFeed(document: Document, read: ReadDocument): Promise<DiscoveredListing> {
  const [{ url }, limits] = [document, new ReadingLimits()];
  const firstPage = await readRssPage(document, limits);
  return {
    kind: 'feed',
    name: firstPage.title,
    open: async () => new RssFeedReader(read, limits).entries(firstPage, url),
  };
}
