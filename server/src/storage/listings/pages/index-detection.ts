// Distinguishes a directory index from other web pages.

import type { Page } from './html-page.ts';
import {
  asFolder,
  classifyLink,
  folderOfPage,
  isFileName,
  type LinkTarget,
  segmentsBelow,
  textLinesOf,
} from './link-target.ts';

const SAMPLE_LINKS = 500;
const INDEX_TITLE = /^\s*(index of|directory listing)/i;
const USUAL_PARENT_TEXT = /^(\.\.\/?|parent directory)$/i;
export const PARENT_TEXT = /^\[?(\.\.\/?|(go )?up|((go|back|up) )?(to )?(the )?parent( directory| folder)?\/?)\]?$/i;

/** The evidence for a directory index, taken from the first links of a page. */
export interface IndexEvidence {
  /** The folder that the page lists. */
  folder: URL;
  hasIndexTitle: boolean;
  hasParentLink: boolean;
  targets: LinkTarget[];
  /** The targets that are direct entries of the folder. */
  children: LinkTarget[];
}

export function collectIndexEvidence(page: Page): IndexEvidence {
  const [folder, sample] = [folderOfPage(page), page.links.slice(0, SAMPLE_LINKS)];
  const targets = sample.flatMap((link) => classifyLink(page, folder, link) ?? []);
  const children = targets.filter(({ type, url, isIndirect, isShownByName }) => {
    if (type === 'self' || type === 'nextPage') return false;
    if (isIndirect) return isShownByName && url.origin === folder.origin;
    const depth = segmentsBelow(folder, type === 'folder' ? new URL(asFolder(url)) : url)?.length;
    // If a query selects the folder, its files may be at any depth below the script's path.
    return depth === 1 || (depth !== undefined && isShownByName && page.url.search !== '');
  });
  const hasParentLink = sample.some((link) => textLinesOf(link).some((line) => PARENT_TEXT.test(line)));
  return { folder, hasIndexTitle: INDEX_TITLE.test(page.title), hasParentLink, children, targets };
}

/**
 * Decides whether the page is a directory index. An ordinary page may also link to a few neighbouring files by name, so
 * that alone is not enough. `wasIndex` is the earlier result for a followed page, which is kept unless the evidence is
 * conclusive.
 */
export function detectIndex(
  page: Page,
  evidence: IndexEvidence,
  wasIndex: boolean | undefined,
): 'yes' | 'likely' | 'no' {
  const { folder, hasIndexTitle, hasParentLink, children, targets } = evidence;
  if (hasIndexTitle) return 'yes';
  const directChildren = page.url.pathname.endsWith('/') ? children.filter(({ isIndirect }) => !isIndirect) : [];
  const linksToParent = targets.some(({ link }) => USUAL_PARENT_TEXT.test(link.text.trim()));
  if (
    directChildren.some(({ link, isShownByName }) => isShownByName && (linksToParent || link.text.trim().endsWith('/')))
  )
    return 'yes';
  if (children.length === 0 || wasIndex === false) return 'no';

  // Listing a page as an index skips the files outside its folder. So the more such files a page links to, the less
  // likely it is to be treated as an index.
  const outside = targets.filter(
    ({ type, link, url, name }) =>
      type === 'file' && (link.isDownload || isFileName(name)) && !url.href.startsWith(folder.href),
  );
  const hasOwnFiles = wasIndex || directChildren.some(({ type, isShownByName }) => type === 'file' || isShownByName);
  const outsideInContent = outside.filter(({ link }) => !link.isNavigation);
  const isOutweighed =
    outsideInContent.some(({ link }) => link.isDownload) ||
    (!hasOwnFiles && outsideInContent.length >= directChildren.length);
  if (directChildren.length * 2 >= targets.length && !isOutweighed) return 'likely';
  const hasWeakEvidence = children.some(
    ({ type, isShownByName }) => isShownByName && (hasParentLink || type === 'folder'),
  );
  return outside.length === 0 && (wasIndex || hasWeakEvidence) ? 'likely' : 'no';
}

/** Whether the page shows a folder that is selected by its query, such as `?dir=docs`. */
export function isOpenedByQuery({ url }: Page, { folder, children }: IndexEvidence): boolean {
  const isElsewhere = (child: LinkTarget): boolean =>
    child.type === 'file' && segmentsBelow(folder, child.url)?.length !== 1;
  return url.search !== '' && children.some(isElsewhere);
}
