// Decides whether a linked page is the expected index, an empty folder, or something else.

import { lastSegmentOf, percentDecode } from '../../../model/file-name.ts';
import type { PageHistory } from '../page-history.ts';
import type { Page } from './html-page.ts';
import { detectIndex, type IndexEvidence } from './index-detection.ts';
import { asFolder, folderWithoutPage, isFileName, type LinkTarget, segmentsBelow } from './link-target.ts';
import { type PendingLink, REASONS } from './page-entries.ts';

const EMPTY_MESSAGE = /\b(empty|no (more )?(files|items|entries|results)|nothing to (show|display))\b/i;
/** An error message may also contain "empty", as in "empty reply from the database". */
const ERROR_WORD = /^(error|fail\w*|denied|forbidden|unavailable|maintenance|timeout|requests|again)$/;
/** A notice is a sentence or two long. Fewer new words may be a label, and more may be a README. */
const NOTICE_WORDS = { min: 3, max: 15 };
export const NO_INDEX = 'The site returned a different page instead of the directory index.';
const NO_NEXT_PAGE = 'The site returned a different page instead of the next page of the list.';

/** Properties of a listing's first page, which its other pages are compared with. */
export interface FirstPage
  extends Pick<Page, 'title' | 'asksForPassword'>,
    Pick<IndexEvidence, 'folder' | 'hasIndexTitle'> {
  words: Set<string>;
  isIndex: boolean;
  /** The page's folders are certain to be indexes too, rather than pages of a website. */
  isDefiniteIndex: boolean;
}

/** The page on which a link was found. */
export interface Referrer {
  hash: string;
  /** The URL of the first page that was read for the same folder. */
  start: URL;
  history: PageHistory;
  /** The number of consecutive pages that had no new entry. */
  pagesWithoutNewEntries: number;
}

/** Why a linked page is not read. `unreadable` makes the listing incomplete. */
export interface PageRejection {
  type: 'unreadable' | 'leftOut';
  reason: string;
}

export function wordsIn(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/\p{L}{2,}/gu));
}

/**
 * Classifies a page without entries, which is either an empty folder or a notice such as "Too many requests". An empty
 * folder looks like the rest of its index and adds no new words.
 */
function classifyEmptyPage(page: Page, evidence: IndexEvidence, firstPage: FirstPage): 'empty' | 'doubtful' | 'no' {
  const { children, hasIndexTitle, hasParentLink } = evidence;
  const name = lastSegmentOf(new URL(asFolder(page.url)));
  const looksLikeIndex = hasIndexTitle || hasParentLink || (name !== '' && page.title.includes(name));
  if (
    children.length > 0 ||
    page.isBlank ||
    page.ending !== 'closed' ||
    !(looksLikeIndex || page.title === firstPage.title)
  )
    return 'no';
  const wordsInUrl = wordsIn(percentDecode(page.url.href));
  const newWords = [...wordsIn(page.nonLinkText)].filter((word) => !firstPage.words.has(word) && !wordsInUrl.has(word));
  const hasEmptyMessage = EMPTY_MESSAGE.test(page.nonLinkText) && !newWords.some((word) => ERROR_WORD.test(word));
  if (newWords.length === 0 || hasEmptyMessage) return 'empty';
  // Apache shows the text of a README but does not list the file.
  const mayBeReadme = hasIndexTitle && hasParentLink && newWords.length > NOTICE_WORDS.max;
  return mayBeReadme || (looksLikeIndex && newWords.length < NOTICE_WORDS.min) ? 'doubtful' : 'no';
}

function hasEntries(page: Page, evidence: IndexEvidence, pendingLink: PendingLink, firstPage: FirstPage): boolean {
  // A notice may have a footer that links to a file elsewhere on the site.
  const isFileOfList = ({ type, url, isShownByName }: LinkTarget): boolean =>
    type === 'file' && (isShownByName || !firstPage.isIndex || segmentsBelow(firstPage.folder, url) !== null);
  if (pendingLink.type === 'page' && evidence.targets.some(isFileOfList)) return true;
  const isOwnFolder =
    pendingLink.type === 'page' || pendingLink.isByQuery || evidence.folder.href === asFolder(page.url);
  const children = isOwnFolder ? evidence.children : [];
  // If the link was not clearly listed as a folder, its page must be recognizable as an index on its own.
  if (!pendingLink.isRequired && !(firstPage.isIndex && pendingLink.type === 'folder'))
    return children.some(({ isShownByName }) => isShownByName) && detectIndex(page, evidence, undefined) !== 'no';
  return children.some(({ type, name, isShownByName }) => isShownByName || type === 'folder' || isFileName(name));
}

/**
 * Whether a redirect led away from the folder's list. A subsequent page must stay in its own folder, and its new URL
 * must still select a page, as `/pub/2/` and `list.php?page=2` do.
 */
function hasLeftFolder({ url }: Page, pendingLink: PendingLink, firstPage: FirstPage, { start }: Referrer): boolean {
  if (asFolder(url) === asFolder(pendingLink.url) && (pendingLink.url.search === '' || url.search !== '')) return false;
  const isInside = segmentsBelow(firstPage.folder, url) !== null;
  if (pendingLink.type !== 'page') return !isInside;
  // A pagination link to page 1 often redirects to the folder's plain URL.
  const [folder, ownFolder] = [percentDecode(asFolder(url)), percentDecode(folderWithoutPage(start))];
  if (pendingLink.isByQuery ? url.href === start.href : folder === ownFolder) return false;
  const baseFolder =
    pendingLink.isByQuery || pendingLink.path === '' ? percentDecode(firstPage.folder.href) : ownFolder;
  const selectsPage = pendingLink.pageNumber === 1 || url.search !== '' || /\d/.test(folder.slice(baseFolder.length));
  return !(isInside && folder.startsWith(baseFolder) && selectsPage);
}

/** Returns why a linked page must not be read, or null if it should be read. */
export function findPageRejection(
  page: Page,
  evidence: IndexEvidence,
  pendingLink: PendingLink,
  firstPage: FirstPage,
  referrer: Referrer,
): PageRejection | null {
  const rejection = (reason: string, isProblem = pendingLink.isRequired): PageRejection =>
    isProblem ? { type: 'unreadable', reason } : { type: 'leftOut', reason: REASONS.webPage };
  if (hasLeftFolder(page, pendingLink, firstPage, referrer))
    return rejection(pendingLink.type === 'page' ? NO_NEXT_PAGE : 'The link leads outside the folder.');
  if (page.asksForPassword && !firstPage.asksForPassword) return rejection('The site returned a login page.');
  // Some sites answer every link with the same page. Two different folders can have identical pages only if they use
  // relative links.
  const isRepeat = pendingLink.type !== 'page' && page.hash === referrer.hash;
  if (isRepeat && (pendingLink.isByQuery || evidence.children.length === 0)) return rejection(NO_INDEX);
  if (hasEntries(page, evidence, pendingLink, firstPage)) return null;
  const emptiness = pendingLink.isRequired ? classifyEmptyPage(page, evidence, firstPage) : 'no';
  if (emptiness === 'empty') return null;
  if (emptiness === 'doubtful') return { type: 'leftOut', reason: 'The page contains text, but no files or folders.' };
  if (pendingLink.type === 'page') return rejection(NO_NEXT_PAGE);
  return rejection(NO_INDEX, pendingLink.isRequired && (firstPage.isDefiniteIndex || pendingLink.isByQuery));
}
