// Decides whether a page is the index that its link promised, an empty folder, or something else.

import { lastSegmentOf, percentDecoded } from '../../core/file-name.ts';
import type { PageHistory } from '../page-history.ts';
import type { Page } from './html-page.ts';
import { judgeIndex, type Signs } from './index-signs.ts';
import { asFolder, folderWithoutPage, isFileName, segmentsBelow, type Target } from './link-target.ts';
import { type Lead, REASONS } from './page-entries.ts';

const SAYS_EMPTY = /\b(empty|no (more )?(files|items|entries|results)|nothing to (show|display))\b/i;
/** An error message may also contain "empty", as in "empty reply from the database". */
const ERROR_WORD = /^(error|fail\w*|denied|forbidden|unavailable|maintenance|timeout|requests|again)$/;
/** A notice is a sentence or two. Fewer new words may be a label, and more may be a README. */
const NOTICE_WORDS = { min: 3, max: 15 };
export const NO_INDEX = 'The site shows another page in place of the index.';
const NO_NEXT_PAGE = 'The site shows another page in place of the next page of the list.';

/** What the first page of a listing shows, to compare its other pages with. */
export interface FirstPage extends Pick<Page, 'title' | 'asksForPassword'>, Pick<Signs, 'folder' | 'hasIndexTitle'> {
  words: Set<string>;
  isIndex: boolean;
  /** It is certain that the page's folders are indexes too, and not the pages of a web site. */
  isSureIndex: boolean;
}

/** The page on which a link was found. */
export interface Referrer {
  hash: string;
  /** The page of the same folder that was read first. */
  start: URL;
  history: PageHistory;
  /** How many pages in a row have had no new entry. */
  pagesWithoutNews: number;
}

/** Why a linked page is not read. `unreadable` makes the listing incomplete. */
export interface Objection {
  type: 'unreadable' | 'leftOut';
  reason: string;
}

export function wordsIn(text: string): Set<string> {
  return new Set(text.toLowerCase().match(/\p{L}{2,}/gu));
}

/**
 * A page without entries is an empty folder, or a notice such as "Too many requests". An empty folder looks like the rest
 * of its index, and says nothing new.
 */
function judgeEmptiness(page: Page, signs: Signs, first: FirstPage): 'empty' | 'doubtful' | 'no' {
  const { children, hasIndexTitle, hasParentLink } = signs;
  const name = lastSegmentOf(new URL(asFolder(page.url)));
  const isMarked = hasIndexTitle || hasParentLink || (name !== '' && page.title.includes(name));
  if (children.length > 0 || page.isBlank || page.ending !== 'closed' || !(isMarked || page.title === first.title))
    return 'no';
  const inLink = wordsIn(percentDecoded(page.url.href));
  const newWords = [...wordsIn(page.prose)].filter((word) => !first.words.has(word) && !inLink.has(word));
  const saysEmpty = SAYS_EMPTY.test(page.prose) && !newWords.some((word) => ERROR_WORD.test(word));
  if (newWords.length === 0 || saysEmpty) return 'empty';
  // Apache shows the text of a README, and hides the file.
  const mayBeReadme = hasIndexTitle && hasParentLink && newWords.length > NOTICE_WORDS.max;
  return mayBeReadme || (isMarked && newWords.length < NOTICE_WORDS.min) ? 'doubtful' : 'no';
}

function hasEntries(page: Page, signs: Signs, lead: Lead, first: FirstPage): boolean {
  // A notice may have a footer that links to a file elsewhere on the site.
  const isFileOfList = ({ type, url, isShownByName }: Target): boolean =>
    type === 'file' && (isShownByName || !first.isIndex || segmentsBelow(first.folder, url) !== null);
  if (lead.type === 'page' && signs.targets.some(isFileOfList)) return true;
  const isOwnFolder = lead.type === 'page' || lead.isByQuery || signs.folder.href === asFolder(page.url);
  const children = isOwnFolder ? signs.children : [];
  // A link that the first page only may list as a folder must prove to be an index by itself.
  if (!lead.isRequired && !(first.isIndex && lead.type === 'folder'))
    return children.some(({ isShownByName }) => isShownByName) && judgeIndex(page, signs, undefined) !== 'no';
  return children.some(({ type, name, isShownByName }) => isShownByName || type === 'folder' || isFileName(name));
}

/**
 * Whether a redirect has led away from the folder's list. A further page must stay in its own folder, and its new link
 * must still select a page, as `/pub/2/` and `list.php?page=2` do.
 */
function hasLeftFolder({ url }: Page, lead: Lead, first: FirstPage, { start }: Referrer): boolean {
  if (asFolder(url) === asFolder(lead.url) && (lead.url.search === '' || url.search !== '')) return false;
  const isInside = segmentsBelow(first.folder, url) !== null;
  if (lead.type !== 'page') return !isInside;
  // A pager's link to page 1 often redirects to the folder's plain link.
  const [folder, ownFolder] = [percentDecoded(asFolder(url)), percentDecoded(folderWithoutPage(start))];
  if (lead.isByQuery ? url.href === start.href : folder === ownFolder) return false;
  const above = lead.isByQuery || lead.path === '' ? percentDecoded(first.folder.href) : ownFolder;
  const selectsPage = lead.pageNumber === 1 || url.search !== '' || /\d/.test(folder.slice(above.length));
  return !(isInside && folder.startsWith(above) && selectsPage);
}

/** Null if the page is to be read. */
export function objectionTo(
  page: Page,
  signs: Signs,
  lead: Lead,
  first: FirstPage,
  referrer: Referrer,
): Objection | null {
  const refusal = (reason: string, isProblem = lead.isRequired): Objection =>
    isProblem ? { type: 'unreadable', reason } : { type: 'leftOut', reason: REASONS.webPage };
  if (hasLeftFolder(page, lead, first, referrer))
    return refusal(lead.type === 'page' ? NO_NEXT_PAGE : 'The link leads out of the folder.');
  if (page.asksForPassword && !first.asksForPassword) return refusal('The site shows a login page.');
  // Some sites answer every link with the same page. Two folders can look the same only by relative links.
  const isRepeat = lead.type !== 'page' && page.hash === referrer.hash;
  if (isRepeat && (lead.isByQuery || signs.children.length === 0)) return refusal(NO_INDEX);
  if (hasEntries(page, signs, lead, first)) return null;
  const emptiness = lead.isRequired ? judgeEmptiness(page, signs, first) : 'no';
  if (emptiness === 'empty') return null;
  if (emptiness === 'doubtful') return { type: 'leftOut', reason: 'The page shows some text, but no entries.' };
  if (lead.type === 'page') return refusal(NO_NEXT_PAGE);
  return refusal(NO_INDEX, lead.isRequired && (first.isSureIndex || lead.isByQuery));
}
