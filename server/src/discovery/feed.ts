// A whole feed: its further pages (RFC 5005), and its new address if it has moved.

import { withoutSignature } from '../core/link-signature.ts';
import { TransferError } from '../core/transfer-error.ts';
import { pace } from '../lib/time-slice.ts';
import { boundedId } from './bounded-id.ts';
import { type Document, type ReadDocument, startOf } from './documents.ts';
import { type Episode, FEED_ROOTS, type FeedPage, readFeedPage } from './episodes.ts';
import { rootOf } from './markup.ts';
import { type Findings, ListingTooLarge, listingFailed, type Reader } from './reader.ts';
import { ReadingLimits } from './xml-records.ts';

const MAX_PAGES = 2000;
const MAX_MOVES = 10;
/** Some sites name a next page for ever, and fill it with nothing or with the same episodes. */
const MAX_PAGES_WITHOUT_NEWS = 3;
const NO_NEWS = `The feed names further pages, but the last ${MAX_PAGES_WITHOUT_NEWS} pages had no new entries.`;

function dateOf({ entry }: Episode): number {
  return (entry.type === 'file' && entry.file.date) || 0;
}

/** Some feeds give one GUID to different episodes, so the date, the name or the link must agree too. */
function isSameEpisode({ entry: a }: Episode, { entry: b }: Episode): boolean {
  if (a.type !== 'file' || b.type !== 'file') return a.type === b.type;
  const [linkA, linkB] = [a, b].map(({ file: { source } }) => source.kind === 'link' && withoutSignature(source.url));
  return (a.file.date !== null && a.file.date === b.file.date) || a.file.path === b.file.path || linkA === linkB;
}

/** A move to another host may change the GUIDs, but leaves the dates and titles. */
function dateAndNameOf({ key, entry }: Episode): string {
  return entry.type === 'file' ? `${entry.file.date ?? key} ${entry.file.path}` : entry.path;
}

/** Collects the episodes of all pages, because the oldest episode must come first and is on the last page. */
class FeedWalk {
  readonly #read: ReadDocument;
  readonly #limits: ReadingLimits;
  readonly #visited = new Set<string>();
  readonly #episodes: Episode[] = [];
  readonly #byKey = new Map<string, Episode>();
  readonly #problems = new Set<string>();
  #failure: TransferError | null = null;
  #isComplete = true;
  #isEndless = false;
  #pageCount = 1;

  constructor(address: URL, read: ReadDocument, limits: ReadingLimits) {
    this.#read = read;
    this.#limits = limits;
    this.#isFirstVisit(address);
  }

  /** Oldest first, so that a name or a GUID which is used twice stays with the episode that had it first. */
  async *entries(first: FeedPage, address: URL): Reader {
    const { current, former } = await this.#followMoves(first, address);
    await this.#addPages(current);
    await this.#addMissing(former);
    for (const { entry } of this.#episodes.reverse().sort((a, b) => dateOf(a) - dateOf(b))) yield entry;
    if (this.#isEndless) yield { type: 'leftOut', path: '', reason: NO_NEWS };
    for (const reason of this.#problems) yield { type: 'unreadable', path: '', reason };
    if (this.#failure) throw this.#failure;
    return this.#isComplete;
  }

  #isFirstVisit(url: URL): boolean {
    const id = boundedId(url.href);
    return !this.#visited.has(id) && Boolean(this.#visited.add(id));
  }

  /** Null if the page cannot be read. The failure is thrown after the episodes, and keeps its kind for the retry. */
  async #fetch(url: URL, what: string): Promise<FeedPage | null> {
    if (++this.#pageCount > MAX_PAGES) throw new ListingTooLarge(MAX_PAGES, 'pages');
    try {
      const document = await this.#read(url);
      if (!document || !FEED_ROOTS.includes(rootOf(startOf(document))))
        throw listingFailed(`${url.host} did not answer with a feed.`);
      return await readFeedPage(document, this.#limits);
    } catch (error) {
      if (!(error instanceof TransferError) || error instanceof ListingTooLarge) throw error;
      const message = `${what} could not be read. ${error.message}`;
      this.#failure ??= new TransferError(error.kind, error.code, message, error.details);
      return null;
    }
  }

  /** `former` has the pages at the earlier addresses, the latest first. */
  async #followMoves(first: FeedPage, firstAddress: URL): Promise<{ current: FeedPage; former: FeedPage[] }> {
    const former: FeedPage[] = [];
    let [current, address] = [first, firstAddress];
    for (let next = current.newAddress; next; next = current.newAddress) {
      // A private feed may name its own address without the subscriber's token.
      const isOwnAddress = next.href === withoutSignature(address);
      if (isOwnAddress || !this.#isFirstVisit(next)) break;
      if (former.length === MAX_MOVES) {
        this.#problems.add(`The feed names a new address more than ${MAX_MOVES} times in a row.`);
        break;
      }
      const moved = await this.#fetch(next, "The feed's new address");
      if (!moved) break;
      former.unshift(current);
      [current, address] = [moved, next];
    }
    return { current, former };
  }

  async #addPages(first: FeedPage): Promise<void> {
    const waiting: URL[] = [];
    let pagesWithoutNews = 0;
    for (let page: FeedPage | null = first; page; ) {
      for (const problem of page.problems) this.#problems.add(problem);
      this.#isComplete &&= page.isComplete;
      pagesWithoutNews = (await this.#addNew(page.episodes)) > 0 ? 0 : pagesWithoutNews + 1;
      for (const url of page.furtherPages) if (this.#isFirstVisit(url)) waiting.push(url);
      const next = waiting.shift();
      this.#isEndless = next !== undefined && pagesWithoutNews >= MAX_PAGES_WITHOUT_NEWS;
      page = next && !this.#isEndless ? await this.#fetch(next, 'A further page of the feed') : null;
    }
  }

  /** Adds the episodes that no earlier page had, and resolves to their number. */
  async #addNew(episodes: Episode[]): Promise<number> {
    const countBefore = this.#episodes.length;
    for (const episode of episodes) {
      await pace();
      const earlier = this.#byKey.get(episode.key);
      if (!earlier || !isSameEpisode(earlier, episode)) this.#episodes.push(episode);
    }
    const added = this.#episodes.slice(countBefore);
    for (const episode of added) this.#byKey.set(episode.key, episode);
    return added.length;
  }

  /** Adds the episodes that only an earlier address has. */
  async #addMissing(former: FeedPage[]): Promise<void> {
    for (const { episodes } of former) {
      const names = new Set(this.#episodes.map(dateAndNameOf));
      await this.#addNew(episodes.filter((one) => !this.#byKey.has(one.key) && !names.has(dateAndNameOf(one))));
    }
  }
}

export async function listFeed(document: Document, read: ReadDocument): Promise<Findings> {
  const [{ url }, limits] = [document, new ReadingLimits()];
  const first = await readFeedPage(document, limits);
  return { kind: 'feed', name: first.title, open: async () => new FeedWalk(url, read, limits).entries(first, url) };
}
