// A whole feed: its further pages (RFC 5005), and its new address if it has moved.

import { createHash } from 'node:crypto';
import { splitExtension } from '../core/file-name.ts';
import { listingFailed, TransferError } from '../core/transfer-error.ts';
import { pace } from '../lib/time-slice.ts';
import { boundedId } from './bounded-id.ts';
import { type Document, type ReadDocument, startOf } from './documents.ts';
import { type Episode, FEED_ROOTS, type FeedPage, type NoteType, readFeedPage } from './episodes.ts';
import { rootOf } from './markup.ts';
import { PageHistory, pageNumberIn, REPEATED_PAGE } from './page-history.ts';
import { type Findings, ListingTooLarge, type Reader } from './reader.ts';
import { ReadingLimits } from './xml-records.ts';

const MAX_PAGES = 2000;
const MAX_MOVES = 10;
/** Some sites name a next page for ever, and fill it with nothing or with the same episodes. */
const MAX_PAGES_WITHOUT_NEWS = 3;
const NO_NEWS = `The feed names further pages, but the last ${MAX_PAGES_WITHOUT_NEWS} pages had no new entries.`;

function dateOf({ entry }: Episode): number {
  return (entry.type === 'file' && entry.file.date) || 0;
}

function dateAndTitleOf({ id, entry }: Episode): string {
  return entry.type === 'file' ? `${entry.file.date ?? id} ${splitExtension(entry.file.path).stem}` : entry.path;
}

/** Two of GUID, date and title identify an episode. A new host may change the GUIDs, or use them again for other episodes. */
function marksOf(episode: Episode): string[] {
  const { id, entry } = episode;
  if (entry.type !== 'file') return [entry.path];
  const title = splitExtension(entry.file.path).stem.replace(/^[\d-]{10} /, '');
  return [dateAndTitleOf(episode), `${id} at ${entry.file.date}`, `${id} as ${title}`].map(boundedId);
}

/** The episodes of a new address that the earlier addresses lack. */
function missingFrom(earlier: Episode[], moved: Episode[]): Episode[] {
  const known = new Set(earlier.flatMap(marksOf));
  return moved.filter((episode) => !marksOf(episode).some((mark) => known.has(mark)));
}

/** A private feed may name its own address without the subscriber's token. */
function isOwnAddress(named: URL, address: URL): boolean {
  const isSamePath = named.origin === address.origin && named.pathname === address.pathname;
  return isSamePath && [...named.searchParams].every(([name, value]) => address.searchParams.has(name, value));
}

/** Adds a text to a set, and returns false if the set had the text already. */
function addIfNew(seen: Set<string>, text: string): boolean {
  const id = boundedId(text);
  return !seen.has(id) && Boolean(seen.add(id));
}

/** Collects the episodes of all pages, because the oldest episode must come first and is on the last page. */
class FeedWalk {
  readonly #read: ReadDocument;
  readonly #limits: ReadingLimits;
  readonly #visited = new Set<string>();
  readonly #notes: FeedPage['notes'] = new Map();
  /** A failure that may pass. It is thrown after the episodes, so that the listing is retried. */
  #failure: TransferError | null = null;
  #isComplete = true;
  #pageCount = 1;

  constructor(read: ReadDocument, limits: ReadingLimits) {
    this.#read = read;
    this.#limits = limits;
  }

  /** Oldest first, so that a name or a GUID which is used twice stays with the episode that had it first. */
  async *entries(first: FeedPage, address: URL): Reader {
    addIfNew(this.#visited, address.href);
    const episodes = await this.#readAddresses(first, address);
    for (const { entry } of episodes.sort((a, b) => dateOf(a) - dateOf(b))) yield entry;
    for (const [reason, type] of this.#notes) yield { type, path: '', reason };
    if (this.#failure) throw this.#failure;
    return this.#isComplete;
  }

  /** Null if the page cannot be read. A permanent failure becomes a note of the given type. */
  async #fetch(url: URL, what: string, type: NoteType): Promise<FeedPage | null> {
    if (++this.#pageCount > MAX_PAGES) throw new ListingTooLarge(MAX_PAGES, 'pages');
    try {
      const document = await this.#read(url);
      if (!document || !FEED_ROOTS.includes(rootOf(startOf(document))))
        throw listingFailed(`${url.host} did not answer with a feed.`);
      return await readFeedPage(document, this.#limits);
    } catch (error) {
      if (!(error instanceof TransferError) || error instanceof ListingTooLarge) throw error;
      const message = `${what} could not be read. ${error.message}`;
      if (error.kind === 'permanent') this.#notes.set(message, type);
      else this.#failure = new TransferError(error.kind, error.code, message, error.details);
      return null;
    }
  }

  /** The entries of an earlier address win, because schedules have stored their keys, and their links may be private. */
  async #readAddresses(first: FeedPage, firstAddress: URL): Promise<Episode[]> {
    let episodes = await this.#readPages(first);
    let [address, next] = [firstAddress, first.newAddress];
    // Until a failed page has been retried, it is not known which episodes the earlier addresses lack.
    for (let moves = 0; next && !this.#failure; moves++) {
      if (isOwnAddress(next, address) || !addIfNew(this.#visited, next.href)) break;
      if (moves === MAX_MOVES) {
        this.#notes.set(`The feed names a new address more than ${MAX_MOVES} times in a row.`, 'unreadable');
        break;
      }
      // Many feeds name a new address that no longer exists.
      const moved = await this.#fetch(next, "The feed's new address", 'leftOut');
      if (!moved) break;
      episodes = episodes.concat(missingFrom(episodes, await this.#readPages(moved)));
      [address, next] = [next, moved.newAddress];
    }
    return episodes;
  }

  /** The episodes of one address, last entry first. Some feeds give one GUID to different episodes. */
  async #readPages(first: FeedPage): Promise<Episode[]> {
    const episodes: Episode[] = [];
    const waiting: URL[] = [];
    const [links, onEarlierPages] = [new Set<string>(), new Set<string>()];
    const descriptionOf = (episode: Episode): string => `${episode.id} ${dateAndTitleOf(episode)}`;
    const history = new PageHistory();
    let [pagesWithoutNews, pageNumber]: [number, number | null] = [0, null];
    for (let page: FeedPage | null = first; page; ) {
      for (const [reason, type] of page.notes) this.#notes.set(reason, type);
      this.#isComplete &&= page.isComplete;
      const [countBefore, entries] = [episodes.length, createHash('sha256')];
      for (const episode of page.episodes) {
        await pace();
        const description = descriptionOf(episode);
        entries.update(`${description}\n`);
        if (onEarlierPages.has(description)) continue;
        if (!episode.link || addIfNew(links, `${episode.id} ${episode.link.href}`)) episodes.push(episode);
      }
      pagesWithoutNews = episodes.length > countBefore ? 0 : pagesWithoutNews + 1;
      if (page.episodes.length > 0 && history.isWrongPage(entries.digest('base64'), pageNumber))
        this.#notes.set(REPEATED_PAGE, 'leftOut');
      for (const url of page.furtherPages) if (addIfNew(this.#visited, url.href)) waiting.push(url);
      const next = waiting.shift();
      if (!next) break;
      if (pagesWithoutNews >= MAX_PAGES_WITHOUT_NEWS) {
        this.#notes.set(NO_NEWS, 'leftOut');
        break;
      }
      pageNumber = pageNumberIn(next);
      for (const episode of page.episodes) onEarlierPages.add(descriptionOf(episode));
      page = await this.#fetch(next, 'A further page of the feed', 'unreadable');
    }
    return episodes.reverse();
  }
}

export async function listFeed(document: Document, read: ReadDocument): Promise<Findings> {
  const [{ url }, limits] = [document, new ReadingLimits()];
  const first = await readFeedPage(document, limits);
  return { kind: 'feed', name: first.title, open: async () => new FeedWalk(read, limits).entries(first, url) };
}
