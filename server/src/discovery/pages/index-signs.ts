// Tells a directory index from other pages.

import type { Page } from './html-page.ts';
import { asFolder, folderOfPage, isFileName, linesOf, segmentsBelow, type Target, targetOf } from './link-target.ts';

const SAMPLE_LINKS = 500;
const INDEX_TITLE = /^\s*(index of|directory listing)/i;
const USUAL_PARENT_TEXT = /^(\.\.\/?|parent directory)$/i;
export const PARENT_TEXT = /^\[?(\.\.\/?|(go )?up|((go|back|up) )?(to )?(the )?parent( directory| folder)?\/?)\]?$/i;

/** What the first links of a page show. */
export interface Signs {
  /** The folder that the page lists. */
  folder: URL;
  hasIndexTitle: boolean;
  hasParentLink: boolean;
  targets: Target[];
  /** The targets that are entries of the folder itself. */
  children: Target[];
}

export function signsOf(page: Page): Signs {
  const [folder, sample] = [folderOfPage(page), page.links.slice(0, SAMPLE_LINKS)];
  const targets = sample.flatMap((link) => targetOf(page, folder, link) ?? []);
  const children = targets.filter(({ type, url, isIndirect, isShownByName }) => {
    if (type === 'self' || type === 'nextPage') return false;
    if (isIndirect) return isShownByName && url.origin === folder.origin;
    const depth = segmentsBelow(folder, type === 'folder' ? new URL(asFolder(url)) : url)?.length;
    // A folder that is opened by a query has its files anywhere below the script.
    return depth === 1 || (depth !== undefined && isShownByName && page.url.search !== '');
  });
  const hasParentLink = sample.some((link) => linesOf(link).some((line) => PARENT_TEXT.test(line)));
  return { folder, hasIndexTitle: INDEX_TITLE.test(page.title), hasParentLink, children, targets };
}

/**
 * A page of links may also show a few files beside it by their names, so that alone does not make an index. A followed
 * page keeps its kind by `wasIndex` unless the signs are certain.
 */
export function judgeIndex(page: Page, signs: Signs, wasIndex: boolean | undefined): 'yes' | 'likely' | 'no' {
  const { folder, hasIndexTitle, hasParentLink, children, targets } = signs;
  if (hasIndexTitle) return 'yes';
  const direct = page.url.pathname.endsWith('/') ? children.filter(({ isIndirect }) => !isIndirect) : [];
  const leadsUp = targets.some(({ link }) => USUAL_PARENT_TEXT.test(link.text.trim()));
  if (direct.some(({ link, isShownByName }) => isShownByName && (leadsUp || link.text.trim().endsWith('/'))))
    return 'yes';
  if (children.length === 0 || wasIndex === false) return 'no';

  // An index leaves out the files outside its folder. So the more such files a page has, the less it is taken for one.
  const outside = targets.filter(
    ({ type, link, url, name }) =>
      type === 'file' && (link.isDownload || isFileName(name)) && !url.href.startsWith(folder.href),
  );
  const hasOwnFiles = wasIndex || direct.some(({ type, isShownByName }) => type === 'file' || isShownByName);
  const inText = outside.filter(({ link }) => !link.isNavigation);
  const isOutweighed = inText.some(({ link }) => link.isDownload) || (!hasOwnFiles && inText.length >= direct.length);
  if (direct.length * 2 >= targets.length && !isOutweighed) return 'likely';
  const hasWeakSigns = children.some(
    ({ type, isShownByName }) => isShownByName && (hasParentLink || type === 'folder'),
  );
  return outside.length === 0 && (wasIndex || hasWeakSigns) ? 'likely' : 'no';
}

/** Whether the page shows a folder that its query names, such as `?dir=docs`. */
export function isOpenedByQuery({ url }: Page, { folder, children }: Signs): boolean {
  const isElsewhere = (child: Target): boolean =>
    child.type === 'file' && segmentsBelow(folder, child.url)?.length !== 1;
  return url.search !== '' && children.some(isElsewhere);
}
