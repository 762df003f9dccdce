// Web pages: a directory index, which is followed down into its folders, and any other page of links.

import { lastSegmentOf } from '../../core/file-name.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { textCounter } from '../../lib/text-counter.ts';
import { pace } from '../../lib/time-slice.ts';
import type { Document, ReadDocument } from '../documents.ts';
import { type Findings, type Part, type Reader, readerOf } from '../reader.ts';
import { type Page, readPage } from './html-page.ts';
import { isEmptyFolder, isOpenedByQuery, judgeIndex, type Signs, type Style, signsOf, styleOf } from './index-signs.ts';
import { asFolder, segmentsBelow } from './link-target.ts';
import { type Lead, PageEntries, type Position, REASONS, type Site } from './page-entries.ts';

const PAGES_AT_ONCE = 4;
/** Some lists offer a next page for ever. */
const MAX_PAGES_WITHOUT_NEWS = 3;
const NO_INDEX = 'The site shows another page in place of the index.';

/** The page on which a link was found. */
interface Referrer {
  hash: string;
  /** How many pages in a row have had no new entry. */
  pagesWithoutNews: number;
}

function leaveOut({ isRequired, path }: Lead, reason: string): Reader {
  return readerOf([{ type: isRequired ? 'unreadable' : 'leftOut', path, reason }], true);
}

/** Reads the pages of one listing. */
class PageReaders {
  constructor(
    readonly site: Site,
    readonly style: Style,
    readonly readDocument: ReadDocument,
  ) {}

  async *read(page: Page, signs: Signs, at: Position, pagesWithoutNews: number): Reader {
    const referrer = { hash: page.hash, pagesWithoutNews: pagesWithoutNews + 1 };
    const nextPages: Lead[] = [];
    for (const entry of new PageEntries(this.site, page, signs, at).read()) {
      if (!entry) await pace();
      else if (entry.type === 'leftOut') yield entry;
      else if (entry.type === 'page') nextPages.push(entry);
      else {
        referrer.pagesWithoutNews = 0;
        yield entry.type === 'file' ? entry : { type: entry.type, ...this.#partFor(entry, referrer) };
      }
    }
    if (referrer.pagesWithoutNews <= MAX_PAGES_WITHOUT_NEWS)
      for (const lead of nextPages) yield { type: 'page', ...this.#partFor(lead, referrer) };
    return page.isComplete;
  }

  #partFor(lead: Lead, referrer: Referrer): Part {
    const open = async (): Promise<Reader> => {
      try {
        const document = await this.readDocument(lead.url, lead.file ? 'page' : 'any');
        if (document) return this.#readLinked(document, lead, referrer);
        return lead.file ? readerOf([{ type: 'file', file: lead.file }], true) : leaveOut(lead, NO_INDEX);
      } catch (error) {
        if (lead.isRequired || !(error instanceof TransferError) || error.kind !== 'permanent') throw error;
        return leaveOut(lead, error.message);
      }
    };
    return { path: lead.path, url: lead.url, open };
  }

  async *#readLinked(document: Document, lead: Lead, referrer: Referrer): Reader {
    const page = await readPage(document);
    const signs = signsOf(page);
    const objection = this.#objectionTo(page, signs, lead, referrer);
    if (objection) return yield* leaveOut(lead, lead.isRequired ? objection : REASONS.webPage);
    // A site's own page in a folder hides the folder's index, and may link to only some of the folder's files.
    if (this.style.hasIndexTitle && !signs.hasIndexTitle && !signs.hasParentLink) yield* leaveOut(lead, NO_INDEX);
    const at = { path: lead.file ? `${lead.path}/` : lead.path, isByQuery: lead.isByQuery };
    return yield* this.read(page, signs, at, lead.type === 'page' ? referrer.pagesWithoutNews : 0);
  }

  /** Why a page is not the index that its link promised. Null if the page is that index. */
  #objectionTo(page: Page, signs: Signs, lead: Lead, referrer: Referrer): string | null {
    const { site, style } = this;
    const keepsAddress = lead.type === 'page' || lead.isByQuery;
    const isAsAsked = asFolder(page.url) === asFolder(lead.url) && (lead.url.search === '' || page.url.search !== '');
    if (!isAsAsked && !segmentsBelow(site.root, page.url)) return 'The link leads out of the folder.';
    if (page.asksForPassword && !style.asksForPassword) return 'The site shows a login page.';
    // Some sites answer every link with the same page. Two folders can look the same only by relative links.
    const isRepeat = lead.type !== 'page' && page.hash === referrer.hash;
    if (isRepeat && (lead.isByQuery || signs.children.length === 0)) return NO_INDEX;
    if (lead.isRequired && isEmptyFolder(page, signs, style)) return null;
    if (lead.type === 'page')
      return signs.targets.some(({ type, isShownByName }) => type === 'file' || isShownByName) ? null : NO_INDEX;
    const children = keepsAddress || signs.folder.href === asFolder(page.url) ? signs.children : [];
    return children.some(
      ({ isShownByName }) => isShownByName || (site.isIndex && (lead.type === 'folder' || lead.isRequired)),
    )
      ? null
      : NO_INDEX;
  }
}

export async function listPage(
  document: Document,
  read: ReadDocument,
  wasIndex: boolean | undefined,
): Promise<Findings> {
  const page = await readPage(document);
  const signs = signsOf(page);
  const verdict = judgeIndex(page, signs, wasIndex);
  const [root, isIndex] = [signs.folder, verdict !== 'no'];
  const readers = new PageReaders(
    { root, isIndex, timesSeen: textCounter(), marksFolders: false },
    styleOf(page, signs),
    read,
  );
  const reader = readers.read(page, signs, { path: '', isByQuery: isIndex && isOpenedByQuery(page, signs) }, 0);
  const findings = { open: async () => reader, atOnce: PAGES_AT_ONCE };
  return isIndex
    ? { ...findings, kind: 'index', isLikelyIndex: verdict === 'likely', name: lastSegmentOf(root) }
    : { ...findings, kind: 'page', name: page.title.trim() || lastSegmentOf(page.url) };
}
