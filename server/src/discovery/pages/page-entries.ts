// Decides what becomes of each link on a page: a file, a link to open, an entry that is left out, or no entry at all.

import { createHash, type Hash } from 'node:crypto';
import { withoutSignature } from '../../core/link-signature.ts';
import type { ListedFile } from '../../core/listing.ts';
import { shortened } from '../../core/listing-report.ts';
import { KiB } from '../../lib/bytes.ts';
import type { TextCounter } from '../../lib/text-counter.ts';
import { boundedId } from '../bounded-id.ts';
import { type Entry, linkTo } from '../reader.ts';
import type { Page, PageLink } from './html-page.ts';
import { PARENT_TEXT, type Signs } from './index-signs.ts';
import {
  asFolder,
  changesOnlyPageSize,
  hasKnownType,
  isFileName,
  linesOf,
  mayBePager,
  pageNumberOf,
  SCRIPT,
  segmentsBelow,
  type Target,
  targetOf,
} from './link-target.ts';

/** What nginx and Apache put after a name: its date and time, and its size in bytes or rounded. */
const DETAILS =
  /(\d{4}-\d\d-\d\d|\d\d-[a-z]{3}-\d{4}) (\d\d:\d\d)(?::\d\d)?\s+(\d+(?:\.\d+)?)(?: ?([KMGT])(?:i?B)?)?(?!\S)/i;
/** A request for such a link may change something, so it is made only if an index shows the link by its name. */
const ACTION = /(log|sign)[_-]?(out|off)|delete|remove|unsubscribe/i;
const DISK_BLOCK_BYTES = 4 * KiB;
export const REASONS = {
  outside: 'The link leads outside the folder.',
  webPage: 'The link leads to a web page.',
  unknown: 'Towline could not tell whether this link leads to a file.',
  insideFile: 'The link shows the contents of a file that is downloaded as a whole.',
  nextPage: 'Further pages are read only if the page is a list of file names.',
  mayBeNextPage: 'The link may lead to a further page of the list. Towline did not follow the link.',
  mayShowMore: 'The link changes the size of the page, and may show further entries. Towline did not follow the link.',
  unusable: 'The entry has no HTTP or FTP link.',
};

/** What all pages of a listing share. */
export interface Site {
  root: URL;
  isIndex: boolean;
  /** Counts the links that have been dealt with. A menu repeats its links on each page. */
  timesSeen: TextCounter;
  /** The index ends the links of its folders with a slash, so no request is needed to tell a file from a folder. */
  marksFolders: boolean;
}

/** The folder that a page shows. */
export interface Position {
  path: string;
  /** The folder was opened by a query, so its links do not tell where its files belong. */
  isByQuery: boolean;
}

/** A link that must be opened to see what it holds. */
export interface Lead extends Position {
  type: 'folder' | 'page' | 'candidate';
  url: URL;
  /** The listing is incomplete if this link gives no index. Any other link is then left out. */
  isRequired: boolean;
  /** The number that a pager's link shows for a further page. */
  pageNumber?: number | null;
  /** What a candidate is if it turns out to be a file. */
  file?: ListedFile;
}

type Outcome = Extract<Entry, { type: 'file' | 'leftOut' }> | Lead;

function withoutQuery(href: string): string {
  return href.split('?', 1)[0] ?? href;
}

/** A query or a login may be a secret. */
function shownLink({ origin, pathname }: URL): string {
  return origin + pathname;
}

function detailsOf({ details }: PageLink): Pick<ListedFile, 'size' | 'sizeStep' | 'date'> {
  const [, day, time, amount, unit = ''] = DETAILS.exec(details) ?? [];
  const unitBytes = 1024 ** ' KMGT'.indexOf(unit.toUpperCase() || ' ');
  return {
    size: amount ? Math.round(Number(amount) * unitBytes) : null,
    sizeStep: unit ? unitBytes / 10 ** (amount?.split('.')[1]?.length ?? 0) : undefined,
    // The zone is the server's, and unknown. So the date only puts files in order, and is no part of the key.
    date: Date.parse(`${day} ${time} UTC`) || null,
  };
}

/** Allows for any way of rounding, and for an index that counts disk blocks. Undefined if no size can be ruled out. */
function minSizeOf({ size, sizeStep }: Pick<ListedFile, 'size' | 'sizeStep'>): number | undefined {
  const minSize = size && sizeStep ? Math.floor(size / 2 - Math.max(sizeStep / 4, DISK_BLOCK_BYTES)) : 0;
  return minSize > 0 ? minSize : undefined;
}

export class PageEntries {
  /** The links with a query, without that query, of which the page has several. */
  readonly #sharedPaths = new Set<string>();
  /** The same for links that are equal without their signatures. */
  readonly #sharedAddresses = new Set<string>();
  #entries: Hash | null = null;
  #hasPager = false;
  #pageSizeLink: PageLink | null = null;

  constructor(
    readonly site: Site,
    readonly page: Page,
    readonly signs: Signs,
    readonly at: Position,
  ) {}

  /** Yields null for a step that gives no entry, so that the caller can let other work run. */
  *read(): Generator<Outcome | null> {
    const { site, page, signs } = this;
    yield* this.#findSharedLinks();
    site.marksFolders ||= signs.children.some(
      ({ type, link, isShownByName }) => type === 'folder' && isShownByName && link.href?.endsWith('/'),
    );
    const [rows, places, others] = [new Set<number | null>(), new Set<string>(), [] as PageLink[]];
    for (const link of page.links) {
      const target = targetOf(page, signs.folder, link);
      const outcome = target && this.#decide(target);
      if (outcome) rows.add(link.row);
      else others.push(link);
      if (!outcome || outcome === 'no entry') yield null;
      else {
        const id = this.#idOf(target);
        if (outcome.type !== 'leftOut' && outcome.type !== 'page') {
          places.add(link.place);
          this.#entries = (this.#entries ?? createHash('sha256')).update(`${id}\n`);
        }
        yield this.#isNew(id) ? outcome : null;
      }
    }
    // Any other link may be a menu item or a button. It is an entry if it stands among the entries, in a row of its own.
    for (const link of others) {
      const hasOwnRow = link.row === null || !rows.has(link.row);
      yield this.#otherLink(link, hasOwnRow && !link.isNavigation, places.has(link.place));
    }
  }

  /** The hash of the files and folders that have been read, new or not. Null if there were none. */
  get entriesHash(): string | null {
    return this.#entries?.copy().digest('base64') ?? null;
  }

  /** The report for a page that can be enlarged and has no pager, so that a larger page may hold further entries. */
  get pageSizeReport(): Entry | null {
    if (this.#hasPager || !this.#pageSizeLink) return null;
    const [text = ''] = linesOf(this.#pageSizeLink);
    return { type: 'leftOut', path: this.at.path + text, reason: REASONS.mayShowMore };
  }

  /** A page such as `/news.html` has the whole site below its folder. */
  get #listsFolder(): boolean {
    return this.site.isIndex || this.at.path !== '' || this.page.url.pathname.endsWith('/');
  }

  *#findSharedLinks(): Generator<null> {
    const [paths, addresses] = [new Set<string>(), new Set<string>()];
    for (const { href } of this.page.links) {
      if (!href?.includes('?')) continue;
      const [path, address] = [boundedId(withoutQuery(href)), boundedId(withoutSignature(new URL(href)))];
      (paths.has(path) ? this.#sharedPaths : paths).add(path);
      (addresses.has(address) ? this.#sharedAddresses : addresses).add(address);
      yield null;
    }
  }

  /** The same for each way to write a link below the folder. */
  #idOf({ type, url }: Target): string {
    const below = segmentsBelow(this.site.root, url);
    return below ? `${type === 'folder' ? '/' : ''}${below.join('\0')}${url.search}` : url.href;
  }

  #isNew(id: string): boolean {
    return this.site.timesSeen(id) === 0;
  }

  #otherLink(link: PageLink, hasOwnRow: boolean, isAmongEntries: boolean): Outcome | null {
    const [target, [text = '']] = [targetOf(this.page, this.signs.folder, link), linesOf(link)];
    const isQuery = Boolean(target?.isIndirect) && this.site.isIndex;
    const looksLikeEntry =
      isAmongEntries && (link.row !== null || hasKnownType(text) || (!target && this.site.isIndex));
    const hasName = text !== '' && !PARENT_TEXT.test(text);
    const isEntry = link.isDownload || (hasOwnRow && hasName && (isQuery || looksLikeEntry));
    if (!isEntry || !this.#isNew(link.href ?? this.at.path + text)) return null;
    if (target && !target.isIndirect && !segmentsBelow(this.site.root, target.url))
      return {
        type: 'leftOut',
        path: shownLink(target.url),
        reason: this.site.isIndex ? REASONS.outside : REASONS.unknown,
      };
    return { type: 'leftOut', path: this.at.path + text, reason: target ? REASONS.unknown : REASONS.unusable };
  }

  /** Null if the link alone does not show whether it is an entry. */
  #decide(target: Target): Outcome | 'no entry' | null {
    const { site, page, at } = this;
    const { type, link, url, name, isShownByName, isIndirect } = target;
    this.#hasPager ||= type === 'nextPage';
    if (changesOnlyPageSize(page.url, target)) this.#pageSizeLink ??= link;
    if (type === 'self') return 'no entry';
    if (type === 'nextPage') return this.#nextPage(target);
    // Beside a file's own link, a link with a query usually shows a page about that file.
    if (site.isIndex && !isIndirect && url.search !== '' && this.page.linksTo(withoutQuery(url.href))) return null;

    const path = this.#pathOf(target);
    const isSureFile = type === 'file' && (link.isDownload || isFileName(name));
    // A page's own links to files may lead anywhere.
    if (isSureFile && !site.isIndex && at.path === '') {
      const keepsPath = path !== null && page.url.pathname.endsWith('/');
      return { type: 'file', file: this.#fileAt(keepsPath ? path : name.replaceAll('/', '_'), target) };
    }
    if (!this.#listsFolder && SCRIPT.test(name) && !isIndirect) return null;
    if (path !== null) return this.#decideInside(target, path);
    const isEntry = isSureFile || (isShownByName && !link.isNavigation && (site.isIndex || isIndirect));
    return isEntry ? { type: 'leftOut', path: shownLink(url), reason: REASONS.outside } : null;
  }

  #decideInside(target: Target, path: string): Outcome | 'no entry' | null {
    const { site } = this;
    const { type, link, url, name, isShownByName, isIndirect } = target;
    const leftOut = (reason: string): Outcome => ({
      type: 'leftOut',
      path: type === 'folder' ? `${path}/` : path,
      reason,
    });
    // Beside `x/`, the link `x` may be the same folder or a file.
    const mayBeFolderTwin = !isIndirect && !hasKnownType(name) && this.page.linksTo(`${url.href}/`);
    if (type !== 'folder' && !mayBeFolderTwin && this.#isFile(target))
      return { type: 'file', file: this.#fileAt(path, target) };
    if (site.isIndex && link.isNavigation && !isShownByName && mayBePager(this.page.url, url))
      return { type: 'leftOut', path: this.at.path + (linesOf(link)[0] ?? ''), reason: REASONS.mayBeNextPage };
    if ((link.isNavigation || mayBeFolderTwin) && !isShownByName) return 'no entry';

    const hasFileTwin =
      type === 'folder' && isFileName(name) && link.href === url.href && this.page.linksTo(url.href.slice(0, -1));
    if (!isShownByName) {
      if (hasFileTwin) return leftOut(REASONS.insideFile);
      if (isIndirect || !this.#listsFolder) return null;
      // The links of an ordinary page are not followed through the whole site.
      const mayBeFile = type === 'unknown' && !path.includes('/') && site.root.pathname !== '/' && !SCRIPT.test(name);
      if (ACTION.test(path + url.search) || !(site.isIndex || mayBeFile)) return leftOut(REASONS.unknown);
    }
    const isListed =
      type === 'folder' ? isShownByName || this.signs.hasIndexTitle : isShownByName && !link.isNavigation;
    const isRequired = isListed && !hasFileTwin && (site.isIndex || (type === 'folder' && isIndirect));
    const lead = { url, isRequired, isByQuery: isIndirect || this.at.isByQuery };
    return type === 'folder'
      ? { ...lead, type, path: `${path}/` }
      : { ...lead, type: 'candidate', path, file: this.#fileAt(path, target) };
  }

  /** Whether the page shows that the target is no folder. */
  #isFile({ type, link, name, isShownByName, isIndirect }: Target): boolean {
    const { isIndex, marksFolders } = this.site;
    if (type === 'file' && (link.isDownload || hasKnownType(name) || SCRIPT.test(name))) return true;
    if (!isIndex || isIndirect || link.isNavigation) return type === 'file';
    if (type !== 'file' && !isShownByName) return /\.html?$/i.test(name);
    return marksFolders || (this.signs.hasIndexTitle && detailsOf(link).size !== null);
  }

  #nextPage(target: Target): Outcome {
    const { site, page, signs, at } = this;
    const { url } = target;
    const isList = site.isIndex || signs.targets.some(({ type, isShownByName }) => type === 'file' && isShownByName);
    const isNear = asFolder(url) === asFolder(page.url) || asFolder(url).startsWith(site.root.href);
    if (isList && isNear) return { type: 'page', url, ...at, isRequired: true, pageNumber: pageNumberOf(target) };
    return { type: 'leftOut', path: shownLink(url), reason: isList ? REASONS.outside : REASONS.nextPage };
  }

  /** Below the listed folder, without a last slash. Null if the target is outside that folder. */
  #pathOf({ type, url, name, isIndirect }: Target): string | null {
    const { site, at } = this;
    if (isIndirect) return url.origin === site.root.origin ? at.path + shortened(name).replaceAll('/', '_') : null;
    const below = segmentsBelow(site.root, type === 'folder' ? new URL(asFolder(url)) : url);
    const segments = below?.map((segment) => segment.replaceAll('/', '_'));
    return segments ? (at.isByQuery ? at.path + segments.at(-1) : segments.join('/')) : null;
  }

  #fileAt(path: string, { link, url, name, isShownByName, isIndirect }: Target): ListedFile {
    const details = detailsOf(link);
    const isNamedBySite = link.isDownload && !isShownByName && (SCRIPT.test(name) || !name.includes('.'));
    const address = withoutSignature(url);
    // An index knows a file by its path, unless only the query tells the file from another.
    const needsQuery =
      url.search !== '' && !isIndirect && (!isShownByName || this.#sharedPaths.has(boundedId(withoutQuery(url.href))));
    const linkKey = isNamedBySite || this.#sharedAddresses.has(boundedId(address)) ? url.href : address;
    const key = this.site.isIndex && !needsQuery ? `${path} ${details.size}` : linkKey;
    const isSizeExact = this.signs.hasIndexTitle && details.size !== null && details.sizeStep === undefined;
    const minSize = this.signs.hasIndexTitle ? minSizeOf(details) : undefined;
    return { key, path, source: linkTo(url), ...details, isSizeExact, minSize, isNamedBySite };
  }
}
