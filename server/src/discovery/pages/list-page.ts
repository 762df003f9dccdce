// Web pages: a directory index, which is followed down into its folders, and any other page of links.

import { lastSegmentOf, percentDecoded } from '../../core/file-name.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { textCounter } from '../../lib/text-counter.ts';
import { pace } from '../../lib/time-slice.ts';
import type { Document, ReadDocument } from '../documents.ts';
import { PageHistory, REPEATED_PAGE } from '../page-history.ts';
import { type Findings, type Part, type Reader, readerOf } from '../reader.ts';
import { type Page, readPage } from './html-page.ts';
import { isOpenedByQuery, judgeIndex, type Signs, signsOf } from './index-signs.ts';
import { asFolder } from './link-target.ts';
import { type FirstPage, NO_INDEX, objectionTo, type Referrer, wordsIn } from './linked-page.ts';
import { type Lead, PageEntries, type Position, type Site } from './page-entries.ts';

const PAGES_AT_ONCE = 4;
/** Some lists offer a next page for ever. */
const MAX_PAGES_WITHOUT_NEWS = 3;
/** After this many candidates that were files, and none that was a folder, the other candidates are taken as files. */
const MAX_FILES_CHECKED = 200;
const NO_END_TAG = 'The page has no end tag, so further entries may be missing.';
const REDIRECTED = 'The link redirects to another folder. The files there keep the path of that folder.';

function leaveOut({ isRequired, path }: Lead, reason: string): Reader {
  return readerOf([{ type: isRequired ? 'unreadable' : 'leftOut', path, reason }], true);
}

/** Reads the pages of one listing. */
class PageReaders {
  #checkedFiles = 0;
  #hasCheckedFolder = false;

  constructor(
    readonly site: Site,
    readonly first: FirstPage,
    readonly readDocument: ReadDocument,
  ) {}

  /** `previous` is the page of the same folder that links to this page. */
  async *read(
    page: Page,
    signs: Signs,
    at: Position,
    previous: Referrer | null,
    pageNumber: number | null = null,
  ): Reader {
    const pagesWithoutNews = (previous?.pagesWithoutNews ?? 0) + 1;
    const { start, history } = previous ?? { start: page.url, history: new PageHistory() };
    const referrer = { hash: page.hash, start, history, pagesWithoutNews };
    const entries = new PageEntries(this.site, page, signs, at);
    const nextPages: Lead[] = [];
    for (const entry of entries.read()) {
      if (!entry) await pace();
      else if (entry.type === 'leftOut') yield entry;
      else if (entry.type === 'page') nextPages.push(entry);
      else {
        referrer.pagesWithoutNews = 0;
        yield entry.type === 'file' ? entry : { type: entry.type, ...this.#partFor(entry, referrer) };
      }
    }
    const { entriesHash, pageSizeReport } = entries;
    // Only a first page is reported, because the last page of a longer list may also lack a pager.
    if (pageSizeReport && (previous === null || pageNumber === 1)) yield pageSizeReport;
    const isWrongPage = entriesHash !== null && history.isWrongPage(entriesHash, pageNumber);
    if (isWrongPage && this.site.timesSeen(`${REPEATED_PAGE} ${at.path}`) === 0)
      yield { type: 'leftOut', path: at.path, reason: REPEATED_PAGE };
    if (referrer.pagesWithoutNews <= MAX_PAGES_WITHOUT_NEWS)
      for (const lead of nextPages.filter(({ url }) => url.href !== start.href))
        yield { type: 'page', ...this.#partFor(lead, referrer) };
    if (page.ending === 'open') yield { type: 'leftOut', path: at.path, reason: NO_END_TAG };
    return page.ending !== 'cut';
  }

  #partFor(lead: Lead, referrer: Referrer): Part {
    const open = async (): Promise<Reader> => {
      const isTrusted = lead.isRequired && this.#checkedFiles >= MAX_FILES_CHECKED && !this.#hasCheckedFolder;
      try {
        const document = lead.file && isTrusted ? null : await this.readDocument(lead.url, lead.file ? 'page' : 'any');
        if (document) return this.#readLinked(document, lead, referrer);
        if (!lead.file) return leaveOut(lead, NO_INDEX);
        this.#checkedFiles += 1;
        return readerOf([{ type: 'file', file: lead.file }], true);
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
    const objection = objectionTo(page, signs, lead, this.first, referrer);
    if (objection) return yield* readerOf([{ ...objection, path: lead.path }], true);
    this.#hasCheckedFolder ||= lead.type === 'candidate';
    // A site's own page in a folder hides the folder's index, and may link to only some of the folder's files.
    if (this.first.hasIndexTitle && !signs.hasIndexTitle && !signs.hasParentLink) yield* leaveOut(lead, NO_INDEX);
    const isRedirected = percentDecoded(asFolder(page.url)) !== percentDecoded(asFolder(lead.url));
    if (isRedirected && lead.type !== 'page' && !lead.isByQuery)
      yield { type: 'leftOut', path: lead.path, reason: REDIRECTED };
    const at = { path: lead.file ? `${lead.path}/` : lead.path, isByQuery: lead.isByQuery };
    return yield* this.read(page, signs, at, lead.type === 'page' ? referrer : null, lead.pageNumber);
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
  const first: FirstPage = {
    title: page.title,
    asksForPassword: page.asksForPassword,
    words: wordsIn(page.prose),
    folder: root,
    hasIndexTitle: signs.hasIndexTitle,
    isIndex,
    isSureIndex: verdict === 'yes' || signs.hasParentLink,
  };
  const readers = new PageReaders({ root, isIndex, timesSeen: textCounter(), marksFolders: false }, first, read);
  const reader = readers.read(page, signs, { path: '', isByQuery: isIndex && isOpenedByQuery(page, signs) }, null);
  const findings = { open: async () => reader, atOnce: PAGES_AT_ONCE };
  return isIndex
    ? { ...findings, kind: 'index', isLikelyIndex: verdict === 'likely', name: lastSegmentOf(root) }
    : { ...findings, kind: 'page', name: page.title.trim() || lastSegmentOf(page.url) };
}
