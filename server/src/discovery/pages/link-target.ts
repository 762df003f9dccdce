// What a link on a page leads to, as far as the page shows that.

import { lookup as typeOfName } from 'mime-types';
import { lastSegmentOf, percentDecoded, splitExtension } from '../../core/file-name.ts';
import { pageNumberIn } from '../page-history.ts';
import type { Page, PageLink } from './html-page.ts';

export const SCRIPT = /\.(php\d?|[aj]spx?|cgi|pl|cfm|do|action|s?html?|xhtml)$/i;
const DEFAULT_PAGE = /\/(index|default)\.(php\d?|[aj]spx?|cgi|s?html?)$/i;
/** Parameters that change how a list is shown, and not what the list holds. */
const VIEW = [
  /^[CONMSD]=[A-Z]?$/,
  /^(sort\w*|order\w*|srt|asc|desc|lang\w*|locale|theme|limit|per_?page|share|replytocom)=[\w-]*$/i,
  /^(layout|view|mode|style)=(list|grid|table|tiles?|icons?|details?|thumb\w*|gallery|compact|\d*)$/i,
];
const COLUMN = /^(name|size|type|date|description|(last )?modified)$/i;
/** Parameters with a value that always select a page of a list. `p` is not among them, because blogs number posts with it. */
const PAGING = /^((page(d|_?(no|num|number))?|pg|offset|start|skip|from)=\d+|(after|cursor|marker|page_?token)=.+)$/i;
/** Parameters that usually set the size of a page. Some pagers put an offset or a growing total in them. */
const PAGE_SIZE = /^(size|page_?size|rows|count|length|limit|per_?page)$/i;
const FOLDER_PARAMETER = /^(dir|directory|folder)$/i;
const NEXT_TEXT =
  /^((next|older|(load |show )?more)( \d+)?( page)?( files| entries| (of )?results)?\s*[»›→>]*|[»›→>]{1,2})$/i;
const PAGE_IN_PATH = /\b(page|index)[/_-]?\d+(\/|\.\w+)?$/i;

export interface Target {
  /**
   * `unknown` may be a file or a folder. `nextPage` continues the list. `self` is the page itself in another order, or a
   * folder above the page.
   */
  type: 'file' | 'folder' | 'unknown' | 'nextPage' | 'self';
  link: PageLink;
  url: URL;
  name: string;
  /** The link's text is the target's name. That is how an index shows its entries. */
  isShownByName: boolean;
  /** The name is not in the link's path, but in its query or its text. */
  isIndirect: boolean;
}

function segmentsOf({ pathname }: URL): string[] {
  return pathname.split('/').slice(1).map(percentDecoded);
}

/** The decoded segments of a link's path below a folder, without a last slash. Null if the link leads elsewhere. */
export function segmentsBelow(folder: URL, url: URL): string[] | null {
  const [above, segments] = [segmentsOf(folder).slice(0, -1), segmentsOf(url)];
  if (url.origin !== folder.origin || above.some((segment, index) => segment !== segments[index])) return null;
  const below = segments.slice(above.length, segments.at(-1) === '' ? -1 : undefined);
  // Some servers decode a slash before they look at the dots.
  const leadsUp = below.some((segment) => segment.split(/[/\\;]/).includes('..'));
  return leadsUp || below.length === 0 || below.includes('') ? null : below;
}

/** The link as that of a folder: with a last slash, and without a query or a default page. */
export function asFolder({ origin, pathname, search }: URL): string {
  // `index.php/?dir=a` is a script, but `index.php/` is a folder.
  return origin + (search ? pathname.replace(/\/$/, '') : pathname).replace(DEFAULT_PAGE, '').replace(/\/?$/, '/');
}

/** `/pub/`, `/pub/?page=2` and `/pub/page/2/` all give the folder `/pub/`. */
export function folderWithoutPage(url: URL): string {
  return asFolder(new URL(url.origin + url.pathname.replace(PAGE_IN_PATH, '')));
}

/** The folder that a page lists. Some servers answer for `/pub` without a redirect to `/pub/`. */
export function folderOfPage({ url, base, links }: Page): URL {
  const own = asFolder(url);
  const isOwn = base.href === own || DEFAULT_PAGE.test(url.pathname) || links.some(({ href }) => href?.startsWith(own));
  return new URL(isOwn ? own : '.', url.origin + url.pathname);
}

/** `a.zip` has a known type. `data.h5ad` and the folder `node.v2` have only an extension. */
export function hasKnownType(name: string): boolean {
  return (name.includes('.') && Boolean(typeOfName(name))) || /SUMS$/.test(name);
}

export function isFileName(name: string): boolean {
  const hasExtension = /^(\.tar)?\.(?=.*[a-z])[a-z\d]{1,11}$|^\.\d{3}$/i.test(splitExtension(name).extension);
  return !SCRIPT.test(name) && (hasKnownType(name) || hasExtension);
}

export function linesOf({ text }: PageLink): string[] {
  return text.split('\n').flatMap((line) => line.replace(/\s+/g, ' ').trim() || []);
}

/** An index may shorten a long name, put an icon before a name, or put a folder's name in brackets. */
function shows(lines: string[], name: string): boolean {
  const wanted = name.replace(/\s+/g, ' ').trim();
  return lines.some((line) => {
    const bare = line.replace(/^[^\p{L}\p{N}]+ |^[[/]|[\]/@]{1,2}$/gu, '').trim();
    const start = /^(.{8,}?)(\.\.[.>]|…)/.exec(line)?.[1];
    return (
      wanted !== '' &&
      ([line, bare, percentDecoded(bare)].includes(wanted) || Boolean(start && wanted.startsWith(start)))
    );
  });
}

function parametersOf({ search }: URL): URLSearchParams {
  // A query without `=` is one value with no name.
  return new URLSearchParams(search.includes('=') ? search.replaceAll(';', '&') : search.replace('?', '='));
}

/** Whether the URL may select a further page. Menus use 0 and 1 for switches, so those values alone do not count. */
export function mayBePager(page: URL, url: URL): boolean {
  const before = parametersOf(page);
  const selectsPage = ([parameter, value]: [string, string]): boolean =>
    value !== before.get(parameter) && (Number(value) > 1 || PAGING.test(`${parameter}=${value}`));
  return asFolder(url) === asFolder(page) ? [...parametersOf(url)].some(selectsPage) : PAGE_IN_PATH.test(url.pathname);
}

/** The number in a text such as "2" or "Page 2". */
function numberIn(lines: string[]): string | undefined {
  return lines.map((line) => /^(?:\p{L}+ )?(\d{1,6})$/u.exec(line)?.[1]).find(Boolean);
}

/** Gives a test of whether a parameter only changes how the list is shown. `shownNumber` is from the link's text. */
function viewMatcher(url: URL, shownNumber: string | undefined): (parameter: string, value: string) => boolean {
  const hasPaging = [...parametersOf(url)].some((pair) => PAGING.test(pair.join('=')));
  return (parameter, value) =>
    (PAGE_SIZE.test(parameter) && (hasPaging || value === shownNumber)) ||
    VIEW.some((view) => view.test(`${parameter}=${value}`));
}

function changedParameters(before: URLSearchParams, url: URL): [string, string][] {
  return [...parametersOf(url)].filter(([parameter, value]) => value !== (before.get(parameter) ?? ''));
}

/** Whether the link leads to the same list with another page size, as "Show 50" does. */
export function changesOnlyPageSize(page: URL, { type, url, isIndirect }: Target): boolean {
  const changed = type === 'self' && isIndirect ? changedParameters(parametersOf(page), url) : [];
  return changed.length > 0 && changed.every(([parameter]) => PAGE_SIZE.test(parameter));
}

/** The number of the page that a pager's link promises. Null if the link does not tell. */
export function pageNumberOf({ link, url }: Target): number | null {
  const shown = numberIn(linesOf(link));
  const isView = viewMatcher(url, shown);
  const isPageSize = [...parametersOf(url)].some(([parameter, value]) => value === shown && isView(parameter, value));
  return shown && !isPageSize ? Math.max(Number(shown), 1) : pageNumberIn(url);
}

function pathIn(value: string | null): string[] {
  return (value ?? '').split(/[/\\]/).filter((part) => part !== '' && part !== '.');
}

/**
 * For a link such as `?dir=docs/2026`, `?page=2` or `get.php?file=a.zip`. Only a value that the link shows as its text
 * counts as a name, so that a link such as `?delete=a.zip` is never requested. Null if the query tells nothing.
 */
function targetInQuery(page: URL, url: URL, lines: string[], isOwnPage: boolean): Pick<Target, 'type' | 'name'> | null {
  const [before, pageNumber] = [parametersOf(page), numberIn(lines)];
  const isView = viewMatcher(url, pageNumber);
  const changed = changedParameters(before, url).filter(([parameter, value]) => !isView(parameter, value));
  function isPaging([parameter, value]: [string, string]): boolean {
    if (PAGING.test(`${parameter}=${value}`)) return true;
    if (!/^\d+$/.test(value) || FOLDER_PARAMETER.test(parameter)) return false;
    if (parameter === 'p') return value.length <= 3 && (lines.length === 0 || pageNumber === value);
    // The link to page 2 may hold an offset under any name.
    return lines.some((line) => /^\d{1,3}$/.test(line) && line !== value);
  }
  if (isOwnPage && changed.length > 0 && changed.every(isPaging)) return { type: 'nextPage', name: '' };
  let leadsUp = true;
  for (const [parameter, value] of changed) {
    const [path, above] = [pathIn(value), pathIn(before.get(parameter))];
    const name = path.at(-1) ?? '';
    leadsUp &&= name === '..' || path.every((part, index) => part === above[index]);
    const isBelow =
      !path.includes('..') && path.length > above.length && above.every((part, index) => part === path[index]);
    if (!isBelow || !shows(lines, name) || isPaging([parameter, value])) continue;
    if (isOwnPage && (FOLDER_PARAMETER.test(parameter) || value.endsWith('/'))) return { type: 'folder', name };
    return { type: hasKnownType(name) ? 'file' : 'unknown', name };
  }
  if (!isOwnPage) return null;
  if (leadsUp || lines.some((line) => COLUMN.test(line))) return { type: 'self', name: '' };
  if (changed.some(([parameter]) => FOLDER_PARAMETER.test(parameter))) return null;
  const hasPaging = changed.some(isPaging);
  return lines.some((line) => NEXT_TEXT.test(line) || (hasPaging && /^\d+$/.test(line)))
    ? { type: 'nextPage', name: '' }
    : null;
}

/** `folder` is the folder that the page lists. Null if the link cannot be downloaded. */
export function targetOf(page: Page, folder: URL, link: PageLink): Target | null {
  if (link.href === null) return null;
  const [url, lines] = [new URL(link.href), linesOf(link)];
  const [name, inFolder] = [lastSegmentOf(url), asFolder(url)];
  const isShownByName = shows(lines, name);
  const direct = (type: Target['type']): Target => ({ type, link, url, name, isShownByName, isIndirect: false });
  const indirect = (found: Pick<Target, 'type' | 'name'>): Target => ({
    ...found,
    link,
    url,
    isShownByName: shows(lines, found.name),
    isIndirect: true,
  });

  if (link.isNext) return direct('nextPage');
  if (SCRIPT.test(name) && isShownByName && !url.pathname.endsWith('/')) return direct('file');
  const isOwnPage = inFolder === asFolder(page.url) || inFolder === folder.href;
  const mayBeScript = isOwnPage || (!isFileName(name) && !isShownByName && url.search !== '');
  const inQuery = mayBeScript && targetInQuery(page.url, url, lines, isOwnPage);
  if (inQuery) return indirect(inQuery);
  if (link.isDownload) return direct('file');
  if (!isOwnPage && folder.href.startsWith(inFolder)) return direct('self');

  const isEntry = isShownByName && segmentsBelow(folder, url)?.length === 1;
  if (!isEntry && PAGE_IN_PATH.test(url.pathname) && lines.some((line) => /^\d+$/.test(line) || NEXT_TEXT.test(line)))
    return direct('nextPage');
  if (!isOwnPage) {
    // Some indexes leave a folder's last slash out of its link, and only show it.
    const showsSlash = isShownByName && (lines.some((line) => line.endsWith('/')) || /^\/(\s|$)/.test(link.details));
    if (showsSlash || url.pathname.endsWith('/')) return { ...direct('folder'), url: new URL(inFolder) };
    const folderName = lastSegmentOf(new URL(inFolder));
    if (DEFAULT_PAGE.test(url.pathname) && shows(lines, folderName))
      return { ...direct('folder'), name: folderName, isShownByName: true };
    if (isFileName(name)) return direct('file');
  }
  const shownFile = lines.find((line) => /^[^/@]*\S\.\w+$/.test(line) && hasKnownType(line) && !/ \./.test(line));
  if (shownFile && !isShownByName && !url.host.endsWith(shownFile))
    return indirect({ type: 'unknown', name: shownFile });
  return isOwnPage ? indirect({ type: 'unknown', name: '' }) : direct('unknown');
}
