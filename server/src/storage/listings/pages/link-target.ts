// Classifies the target of a link on a page, using only what the page shows.

import { lookup as typeOfName } from 'mime-types';
import { lastSegmentOf, percentDecode, splitExtension } from '../../../model/file-name.ts';
import { pageNumberFromUrl } from '../page-history.ts';
import type { Page, PageLink } from './html-page.ts';

export const SCRIPT_EXTENSION = /\.(php\d?|[aj]spx?|cgi|pl|cfm|do|action|s?html?|xhtml)$/i;
const DEFAULT_PAGE = /\/(index|default)\.(php\d?|[aj]spx?|cgi|s?html?)$/i;
/** Query parameters that change how a list is displayed, but not what it contains. */
const VIEW_PARAMETERS = [
  /^[CONMSD]=[A-Z]?$/,
  /^(sort\w*|order\w*|srt|asc|desc|lang\w*|locale|theme|limit|per_?page|share|replytocom)=[\w-]*$/i,
  /^(layout|view|mode|style)=(list|grid|table|tiles?|icons?|details?|thumb\w*|gallery|compact|\d*)$/i,
];
const COLUMN_HEADING = /^(name|size|type|date|description|(last )?modified)$/i;
/**
 * Query parameters, with their values, that always select a page of a list. `p` is excluded because blogs use it for
 * post numbers.
 */
const PAGING = /^((page(d|_?(no|num|number))?|pg|offset|start|skip|from)=\d+|(after|cursor|marker|page_?token)=.+)$/i;
/**
 * Query parameters that usually set the page size. Some pagination links use them for an offset or a growing total
 * instead.
 */
const PAGE_SIZE = /^(size|page_?size|rows|count|length|limit|per_?page)$/i;
const FOLDER_PARAMETER = /^(dir|directory|folder)$/i;
const NEXT_TEXT =
  /^((next|older|(load |show )?more)( \d+)?( page)?( files| entries| (of )?results)?\s*[»›→>]*|[»›→>]{1,2})$/i;
const PAGE_IN_PATH = /\b(page|index)[/_-]?\d+(\/|\.\w+)?$/i;

export interface LinkTarget {
  /**
   * `unknown` may be a file or a folder. `nextPage` continues the list. `self` is the same page in a different view or
   * sort order, or an ancestor folder.
   */
  type: 'file' | 'folder' | 'unknown' | 'nextPage' | 'self';
  link: PageLink;
  url: URL;
  name: string;
  /** The link's text is the target's name, which is how an index shows its entries. */
  isShownByName: boolean;
  /** The name comes from the link's query or text, not from its path. */
  isIndirect: boolean;
}

function segmentsOf({ pathname }: URL): string[] {
  return pathname.split('/').slice(1).map(percentDecode);
}

/**
 * Returns the decoded segments of a URL's path relative to a folder, ignoring a trailing slash. Returns null if the URL
 * is not inside the folder.
 */
export function segmentsBelow(folder: URL, url: URL): string[] | null {
  const [baseSegments, segments] = [segmentsOf(folder).slice(0, -1), segmentsOf(url)];
  if (url.origin !== folder.origin || baseSegments.some((segment, index) => segment !== segments[index])) return null;
  const below = segments.slice(baseSegments.length, segments.at(-1) === '' ? -1 : undefined);
  // Some servers decode an escaped slash before they resolve `..`, so check inside each segment too.
  const pointsToAncestor = below.some((segment) => segment.split(/[/\\;]/).includes('..'));
  return pointsToAncestor || below.length === 0 || below.includes('') ? null : below;
}

/**
 * Returns the URL in folder form: with a trailing slash, and without a query or a default page such as `index.html`.
 */
export function asFolder({ origin, pathname, search }: URL): string {
  // `index.php/?dir=a` is a script, but `index.php/` is a folder.
  return origin + (search ? pathname.replace(/\/$/, '') : pathname).replace(DEFAULT_PAGE, '').replace(/\/?$/, '/');
}

/** `/pub/`, `/pub/?page=2` and `/pub/page/2/` all give the folder `/pub/`. */
export function folderWithoutPage(url: URL): string {
  return asFolder(new URL(url.origin + url.pathname.replace(PAGE_IN_PATH, '')));
}

/** Returns the folder that a page lists. Some servers serve `/pub` without redirecting to `/pub/`. */
export function folderOfPage({ url, base, links }: Page): URL {
  const pageAsFolder = asFolder(url);
  const isPageAFolder =
    base.href === pageAsFolder ||
    DEFAULT_PAGE.test(url.pathname) ||
    links.some(({ href }) => href?.startsWith(pageAsFolder));
  return new URL(isPageAFolder ? pageAsFolder : '.', url.origin + url.pathname);
}

/** `a.zip` has a known MIME type. `data.h5ad` and the folder `node.v2` only have an extension. */
export function hasKnownType(name: string): boolean {
  return (name.includes('.') && Boolean(typeOfName(name))) || /SUMS$/.test(name);
}

export function isFileName(name: string): boolean {
  const hasExtension = /^(\.tar)?\.(?=.*[a-z])[a-z\d]{1,11}$|^\.\d{3}$/i.test(splitExtension(name).extension);
  return !SCRIPT_EXTENSION.test(name) && (hasKnownType(name) || hasExtension);
}

export function textLinesOf({ text }: PageLink): string[] {
  return text.split('\n').flatMap((line) => line.replace(/\s+/g, ' ').trim() || []);
}

/**
 * Whether a link's text shows this name. An index may shorten a long name, put an icon before a name, or put a folder's
 * name in brackets.
 */
function textShowsName(lines: string[], name: string): boolean {
  const wanted = name.replace(/\s+/g, ' ').trim();
  return lines.some((line) => {
    const bare = line.replace(/^[^\p{L}\p{N}]+ |^[[/]|[\]/@]{1,2}$/gu, '').trim();
    const start = /^(.{8,}?)(\.\.[.>]|…)/.exec(line)?.[1];
    return (
      wanted !== '' &&
      ([line, bare, percentDecode(bare)].includes(wanted) || Boolean(start && wanted.startsWith(start)))
    );
  });
}

function parametersOf({ search }: URL): URLSearchParams {
  // A query without `=` is treated as a single value with an empty name.
  return new URLSearchParams(search.includes('=') ? search.replaceAll(';', '&') : search.replace('?', '='));
}

/**
 * Whether the URL may select another page of the list. Menus use 0 and 1 as on/off switches, so those values alone do
 * not count.
 */
export function mayBePaginationLink(page: URL, url: URL): boolean {
  const pageParameters = parametersOf(page);
  const selectsPage = ([parameter, value]: [string, string]): boolean =>
    value !== pageParameters.get(parameter) && (Number(value) > 1 || PAGING.test(`${parameter}=${value}`));
  return asFolder(url) === asFolder(page) ? [...parametersOf(url)].some(selectsPage) : PAGE_IN_PATH.test(url.pathname);
}

/** The number in a text such as "2" or "Page 2". */
function pageNumberInText(lines: string[]): string | undefined {
  return lines.map((line) => /^(?:\p{L}+ )?(\d{1,6})$/u.exec(line)?.[1]).find(Boolean);
}

/**
 * Returns a predicate for parameters that only change how the list is displayed. `shownNumber` is the number in the
 * link's text.
 */
function createViewMatcher(url: URL, shownNumber: string | undefined): (parameter: string, value: string) => boolean {
  const hasPaging = [...parametersOf(url)].some((pair) => PAGING.test(pair.join('=')));
  return (parameter, value) =>
    (PAGE_SIZE.test(parameter) && (hasPaging || value === shownNumber)) ||
    VIEW_PARAMETERS.some((view) => view.test(`${parameter}=${value}`));
}

function changedParameters(pageParameters: URLSearchParams, url: URL): [string, string][] {
  return [...parametersOf(url)].filter(([parameter, value]) => value !== (pageParameters.get(parameter) ?? ''));
}

/** Whether the link leads to the same list with another page size, as "Show 50" does. */
export function changesOnlyPageSize(page: URL, { type, url, isIndirect }: LinkTarget): boolean {
  const changed = type === 'self' && isIndirect ? changedParameters(parametersOf(page), url) : [];
  return changed.length > 0 && changed.every(([parameter]) => PAGE_SIZE.test(parameter));
}

/** Returns the page number that a pagination link indicates, or null if it indicates none. */
export function pageNumberOf({ link, url }: LinkTarget): number | null {
  const shown = pageNumberInText(textLinesOf(link));
  const isView = createViewMatcher(url, shown);
  const isPageSize = [...parametersOf(url)].some(([parameter, value]) => value === shown && isView(parameter, value));
  return shown && !isPageSize ? Math.max(Number(shown), 1) : pageNumberFromUrl(url);
}

function splitPath(value: string | null): string[] {
  return (value ?? '').split(/[/\\]/).filter((part) => part !== '' && part !== '.');
}

/**
 * Classifies a link such as `?dir=docs/2026`, `?page=2` or `get.php?file=a.zip`. A value counts as a name only if the
 * link shows it as its text, so that a link such as `?delete=a.zip` is never requested. Returns null if the query is
 * inconclusive.
 */
function classifyQuery(
  page: URL,
  url: URL,
  lines: string[],
  isSamePage: boolean,
): Pick<LinkTarget, 'type' | 'name'> | null {
  const [pageParameters, pageNumber] = [parametersOf(page), pageNumberInText(lines)];
  const isView = createViewMatcher(url, pageNumber);
  const changed = changedParameters(pageParameters, url).filter(([parameter, value]) => !isView(parameter, value));
  function isPaging([parameter, value]: [string, string]): boolean {
    if (PAGING.test(`${parameter}=${value}`)) return true;
    if (!/^\d+$/.test(value) || FOLDER_PARAMETER.test(parameter)) return false;
    if (parameter === 'p') return value.length <= 3 && (lines.length === 0 || pageNumber === value);
    // The link to page 2 may carry an offset in a parameter of any name.
    return lines.some((line) => /^\d{1,3}$/.test(line) && line !== value);
  }
  if (isSamePage && changed.length > 0 && changed.every(isPaging)) return { type: 'nextPage', name: '' };
  let pointsToAncestor = true;
  for (const [parameter, value] of changed) {
    const [path, baseSegments] = [splitPath(value), splitPath(pageParameters.get(parameter))];
    const name = path.at(-1) ?? '';
    pointsToAncestor &&= name === '..' || path.every((part, index) => part === baseSegments[index]);
    const isBelow =
      !path.includes('..') &&
      path.length > baseSegments.length &&
      baseSegments.every((part, index) => part === path[index]);
    if (!isBelow || !textShowsName(lines, name) || isPaging([parameter, value])) continue;
    if (isSamePage && (FOLDER_PARAMETER.test(parameter) || value.endsWith('/'))) return { type: 'folder', name };
    return { type: hasKnownType(name) ? 'file' : 'unknown', name };
  }
  if (!isSamePage) return null;
  if (pointsToAncestor || lines.some((line) => COLUMN_HEADING.test(line))) return { type: 'self', name: '' };
  if (changed.some(([parameter]) => FOLDER_PARAMETER.test(parameter))) return null;
  const hasPaging = changed.some(isPaging);
  return lines.some((line) => NEXT_TEXT.test(line) || (hasPaging && /^\d+$/.test(line)))
    ? { type: 'nextPage', name: '' }
    : null;
}

/** `folder` is the folder that the page lists. Returns null if the link cannot be downloaded. */
export function classifyLink(page: Page, folder: URL, link: PageLink): LinkTarget | null {
  if (link.href === null) return null;
  const [url, lines] = [new URL(link.href), textLinesOf(link)];
  const [name, urlAsFolder] = [lastSegmentOf(url), asFolder(url)];
  const isShownByName = textShowsName(lines, name);
  const direct = (type: LinkTarget['type']): LinkTarget => ({
    type,
    link,
    url,
    name,
    isShownByName,
    isIndirect: false,
  });
  const indirect = (match: Pick<LinkTarget, 'type' | 'name'>): LinkTarget => ({
    ...match,
    link,
    url,
    isShownByName: textShowsName(lines, match.name),
    isIndirect: true,
  });

  if (link.isNext) return direct('nextPage');
  if (SCRIPT_EXTENSION.test(name) && isShownByName && !url.pathname.endsWith('/')) return direct('file');
  const isSamePage = urlAsFolder === asFolder(page.url) || urlAsFolder === folder.href;
  const mayBeScript = isSamePage || (!isFileName(name) && !isShownByName && url.search !== '');
  const inQuery = mayBeScript && classifyQuery(page.url, url, lines, isSamePage);
  if (inQuery) return indirect(inQuery);
  if (link.isDownload) return direct('file');
  if (!isSamePage && folder.href.startsWith(urlAsFolder)) return direct('self');

  const isEntry = isShownByName && segmentsBelow(folder, url)?.length === 1;
  if (!isEntry && PAGE_IN_PATH.test(url.pathname) && lines.some((line) => /^\d+$/.test(line) || NEXT_TEXT.test(line)))
    return direct('nextPage');
  if (!isSamePage) {
    // Some indexes show a folder's trailing slash in the text but omit it from the link.
    const showsSlash = isShownByName && (lines.some((line) => line.endsWith('/')) || /^\/(\s|$)/.test(link.details));
    if (showsSlash || url.pathname.endsWith('/')) return { ...direct('folder'), url: new URL(urlAsFolder) };
    const folderName = lastSegmentOf(new URL(urlAsFolder));
    if (DEFAULT_PAGE.test(url.pathname) && textShowsName(lines, folderName))
      return { ...direct('folder'), name: folderName, isShownByName: true };
    if (isFileName(name)) return direct('file');
  }
  const shownFile = lines.find((line) => /^[^/@]*\S\.\w+$/.test(line) && hasKnownType(line) && !/ \./.test(line));
  if (shownFile && !isShownByName && !url.host.endsWith(shownFile))
    return indirect({ type: 'unknown', name: shownFile });
  return isSamePage ? indirect({ type: 'unknown', name: '' }) : direct('unknown');
}
