// Lists a web page: either a directory index, whose subfolders are followed, or any other page of links.

import { textCounter } from '../../../lib/text-counter.ts';
import { yieldIfBusy } from '../../../lib/time-slice.ts';
import { lastSegmentOf, percentDecode } from '../../../model/file-name.ts';
import type { ListedFile } from '../../../model/listing.ts';
import { TransferError } from '../../../model/transfer-error.ts';
import type { Document, ReadDocument } from '../documents.ts';
import { PageHistory, REPEATED_PAGE } from '../page-history.ts';
import { type DiscoveredListing, type ListingPart, type OpenOptions, type Reader, readerOf } from '../reader.ts';
import { type Page, readPage } from './html-page.ts';
import { collectIndexEvidence, detectIndex, type IndexEvidence, isOpenedByQuery } from './index-detection.ts';
import { asFolder } from './link-target.ts';
import { type FirstPage, findPageRejection, NO_INDEX, type Referrer, wordsIn } from './linked-page.ts';
import { type FolderPosition, PageEntries, type PendingLink, type Site } from './page-entries.ts';

/** Some lists link to a next page forever. */
const MAX_PAGES_WITHOUT_NEW_ENTRIES = 3;
/**
 * Once this many candidates have turned out to be files and none a folder, the remaining candidates are assumed to be
 * files.
 */
const MAX_FILES_CHECKED = 200;
const NO_END_TAG = 'The page has no closing tag, so it may be incomplete and entries may be missing.';
const REDIRECTED = 'The link redirects to another folder. Its files are saved under the path of that folder.';

function skippedLinkReader({ isRequired, path }: PendingLink, reason: string): Reader {
  return readerOf([{ type: isRequired ? 'unreadable' : 'leftOut', path, reason }], true);
}

/** Reads the pages of one listing. */
class PageReaders {
  #checkedFiles = 0;
  #hasFoundFolder = false;

  constructor(
    readonly site: Site,
    readonly firstPage: FirstPage,
    readonly readDocument: ReadDocument,
  ) {}

  /** `previous` is the page of the same folder that links to this page. */
  async *read(
    page: Page,
    evidence: IndexEvidence,
    position: FolderPosition,
    previous: Referrer | null,
    pageNumber: number | null = null,
  ): Reader {
    const pagesWithoutNewEntries = (previous?.pagesWithoutNewEntries ?? 0) + 1;
    const { start, history } = previous ?? { start: page.url, history: new PageHistory() };
    const referrer = { hash: page.hash, start, history, pagesWithoutNewEntries };
    const entries = new PageEntries(this.site, page, evidence, position);
    const nextPages: PendingLink[] = [];
    for (const entry of entries.read()) {
      if (!entry) await yieldIfBusy();
      else if (entry.type === 'leftOut') yield entry;
      else if (entry.type === 'page') nextPages.push(entry);
      else {
        referrer.pagesWithoutNewEntries = 0;
        yield entry.type === 'file' ? entry : { type: entry.type, ...this.#partFor(entry, referrer) };
      }
    }
    const { entriesHash, pageSizeReport } = entries;
    // Report this only for the first page, because the last page of a longer list may also lack pagination links.
    if (pageSizeReport && (previous === null || pageNumber === 1)) yield pageSizeReport;
    const isWrongPage = entriesHash !== null && history.isWrongPage(entriesHash, pageNumber);
    if (isWrongPage && this.site.timesSeen(`${REPEATED_PAGE} ${position.path}`) === 0)
      yield { type: 'leftOut', path: position.path, reason: REPEATED_PAGE };
    if (referrer.pagesWithoutNewEntries <= MAX_PAGES_WITHOUT_NEW_ENTRIES)
      for (const pendingLink of nextPages.filter(({ url }) => url.href !== start.href))
        yield { type: 'page', ...this.#partFor(pendingLink, referrer) };
    if (page.ending === 'open') yield { type: 'leftOut', path: position.path, reason: NO_END_TAG };
    return page.ending !== 'cut';
  }

  #partFor(pendingLink: PendingLink, referrer: Referrer): ListingPart {
    const open = async (options: OpenOptions): Promise<Reader> => {
      const canAssumeFile = pendingLink.isRequired && this.#checkedFiles >= MAX_FILES_CHECKED && !this.#hasFoundFolder;
      try {
        const document =
          pendingLink.file && canAssumeFile
            ? null
            : await this.readDocument(pendingLink.url, pendingLink.file ? 'page' : 'any', options);
        if (document) return this.#readLinked(document, pendingLink, referrer);
        if (!pendingLink.file) return skippedLinkReader(pendingLink, NO_INDEX);
        return this.#readChecked(pendingLink.file);
      } catch (error) {
        if (pendingLink.isRequired || !(error instanceof TransferError) || error.kind !== 'permanent') throw error;
        return skippedLinkReader(pendingLink, error.message);
      }
    };
    return { path: pendingLink.path, url: pendingLink.url, open };
  }

  /** Counts the file when it is read, so that the count does not depend on the order in which responses arrive. */
  async *#readChecked(file: ListedFile): Reader {
    this.#checkedFiles += 1;
    yield { type: 'file', file };
    return true;
  }

  async *#readLinked(document: Document, pendingLink: PendingLink, referrer: Referrer): Reader {
    const page = await readPage(document);
    const evidence = collectIndexEvidence(page);
    const rejection = findPageRejection(page, evidence, pendingLink, this.firstPage, referrer);
    if (rejection) return yield* readerOf([{ ...rejection, path: pendingLink.path }], true);
    this.#hasFoundFolder ||= pendingLink.type === 'candidate';
    // A custom page in a folder replaces the folder's index, and may link to only some of the folder's files.
    if (this.firstPage.hasIndexTitle && !evidence.hasIndexTitle && !evidence.hasParentLink)
      yield* skippedLinkReader(pendingLink, NO_INDEX);
    const isRedirected = percentDecode(asFolder(page.url)) !== percentDecode(asFolder(pendingLink.url));
    if (isRedirected && pendingLink.type !== 'page' && !pendingLink.isByQuery)
      yield { type: 'leftOut', path: pendingLink.path, reason: REDIRECTED };
    const position = {
      path: pendingLink.file ? `${pendingLink.path}/` : pendingLink.path,
      isByQuery: pendingLink.isByQuery,
    };
    return yield* this.read(
      page,
      evidence,
      position,
      pendingLink.type === 'page' ? referrer : null,
      pendingLink.pageNumber,
    );
  }
}

export async function listPage(
  document: Document,
  read: ReadDocument,
  wasIndex: boolean | undefined,
): Promise<DiscoveredListing> {
  const page = await readPage(document);
  const evidence = collectIndexEvidence(page);
  const verdict = detectIndex(page, evidence, wasIndex);
  const [root, isIndex] = [evidence.folder, verdict !== 'no'];
  const firstPage: FirstPage = {
    title: page.title,
    asksForPassword: page.asksForPassword,
    words: wordsIn(page.nonLinkText),
    folder: root,
    hasIndexTitle: evidence.hasIndexTitle,
    isIndex,
    isDefiniteIndex: verdict === 'yes' || evidence.hasParentLink,
  };
  const readers = new PageReaders({ root, isIndex, timesSeen: textCounter(), marksFolders: false }, firstPage, read);
  const reader = readers.read(
    page,
    evidence,
    { path: '', isByQuery: isIndex && isOpenedByQuery(page, evidence) },
    null,
  );
  const findings = { open: async () => reader };
  return isIndex
    ? { ...findings, kind: 'index', isLikelyIndex: verdict === 'likely', name: lastSegmentOf(root) }
    : { ...findings, kind: 'page', name: page.title.trim() || lastSegmentOf(page.url) };
}
