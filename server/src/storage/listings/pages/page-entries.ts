// Classifies each link on a page as a file, a link to open, an entry that is left out, or not an entry.

import { createHash, type Hash } from 'node:crypto';
import { KiB } from '../../../lib/bytes.ts';
import type { TextCounter } from '../../../lib/text-counter.ts';
import { withoutSignature } from '../../../model/link-signature.ts';
import type { ListedFile } from '../../../model/listing.ts';
import { truncateText } from '../../../model/listing-report.ts';
import { boundedId } from '../bounded-id.ts';
import { type Entry, linkSource } from '../reader.ts';
import type { Page, PageLink } from './html-page.ts';
import { type IndexEvidence, PARENT_TEXT } from './index-detection.ts';
import {
  asFolder,
  changesOnlyPageSize,
  classifyLink,
  hasKnownType,
  isFileName,
  type LinkTarget,
  mayBePaginationLink,
  pageNumberOf,
  SCRIPT_EXTENSION,
  segmentsBelow,
  textLinesOf,
} from './link-target.ts';

/** Matches what nginx and Apache print after a name: the date, the time, and the size (in bytes or rounded). */
const DETAILS =
  /(\d{4}-\d\d-\d\d|\d\d-[a-z]{3}-\d{4}) (\d\d:\d\d)(?::\d\d)?\s+(\d+(?:\.\d+)?)(?: ?([KMGT])(?:i?B)?)?(?!\S)/i;
/** Requesting such a link may have side effects, so it is requested only if an index shows the link by its name. */
const SIDE_EFFECT_LINK = /(log|sign)[_-]?(out|off)|delete|remove|unsubscribe/i;
const DISK_BLOCK_BYTES = 4 * KiB;
export const REASONS = {
  outside: 'The link leads outside the folder.',
  webPage: 'The link leads to a web page.',
  unknown: 'Towline could not tell whether this link leads to a file.',
  insideFile: 'The link shows the contents of a file that is already included in the download.',
  nextPage: 'Additional pages are read only if the page is a list of file names.',
  mayBeNextPage: 'The link may lead to another page of the list. Towline did not follow the link.',
  mayShowMore: 'The link changes the page size and may show more entries. Towline did not follow the link.',
  unusable: 'The entry has no HTTP or FTP link.',
};

/** The state that all pages of a listing share. */
export interface Site {
  root: URL;
  isIndex: boolean;
  /** Counts how often each link has been handled, because a menu repeats its links on every page. */
  timesSeen: TextCounter;
  /** The index ends folder links with a slash, so files and folders can be distinguished without a request. */
  marksFolders: boolean;
}

/** The folder that a page shows. */
export interface FolderPosition {
  path: string;
  /** The folder was selected by a query, so the paths of its links do not show where its files belong. */
  isByQuery: boolean;
}

/** A link that must be opened to find out what it contains. */
export interface PendingLink extends FolderPosition {
  type: 'folder' | 'page' | 'candidate';
  url: URL;
  /**
   * If true and the link does not return an index, the listing is incomplete. If false, such a link is only left out.
   */
  isRequired: boolean;
  /** The page number that a pagination link indicates. */
  pageNumber?: number | null;
  /** The file to list if this candidate turns out to be a file. */
  file?: ListedFile;
}

type Outcome = Extract<Entry, { type: 'file' | 'leftOut' }> | PendingLink;

function withoutQuery(href: string): string {
  return href.split('?', 1)[0] ?? href;
}

/** Returns the URL without its query and login, which may be secret. */
function displayUrl({ origin, pathname }: URL): string {
  return origin + pathname;
}

function parseDetails({ details }: PageLink): Pick<ListedFile, 'size' | 'sizeStep' | 'date'> {
  const [, day, time, amount, unit = ''] = DETAILS.exec(details) ?? [];
  const unitBytes = 1024 ** ' KMGT'.indexOf(unit.toUpperCase() || ' ');
  return {
    size: amount ? Math.round(Number(amount) * unitBytes) : null,
    sizeStep: unit ? unitBytes / 10 ** (amount?.split('.')[1]?.length ?? 0) : undefined,
    // The server's time zone is unknown, so the date is used only for sorting and is not part of the key.
    date: Date.parse(`${day} ${time} UTC`) || null,
  };
}

/**
 * Returns a lower bound for the real size, allowing for any rounding method and for an index that counts disk blocks.
 * Undefined if there is no lower bound.
 */
function minSizeOf({ size, sizeStep }: Pick<ListedFile, 'size' | 'sizeStep'>): number | undefined {
  const minSize = size && sizeStep ? Math.floor(size / 2 - Math.max(sizeStep / 4, DISK_BLOCK_BYTES)) : 0;
  return minSize > 0 ? minSize : undefined;
}

export class PageEntries {
  /** The URLs, without their query, that several of the page's links with a query have in common. */
  readonly #sharedPaths = new Set<string>();
  /** The URLs, without their signature, that several of the page's links have in common. */
  readonly #sharedAddresses = new Set<string>();
  #entriesHash: Hash | null = null;
  #hasPagination = false;
  #pageSizeLink: PageLink | null = null;

  constructor(
    readonly site: Site,
    readonly page: Page,
    readonly evidence: IndexEvidence,
    readonly position: FolderPosition,
  ) {}

  /** Yields null for a step that produces no entry, so that the caller can let other work run. */
  *read(): Generator<Outcome | null> {
    const { site, page, evidence } = this;
    yield* this.#findSharedLinks();
    site.marksFolders ||= evidence.children.some(
      ({ type, link, isShownByName }) => type === 'folder' && isShownByName && link.href?.endsWith('/'),
    );
    const [rows, entryAncestors, undecidedLinks] = [new Set<number | null>(), new Set<string>(), [] as PageLink[]];
    for (const link of page.links) {
      const target = classifyLink(page, evidence.folder, link);
      const outcome = target && this.#classifyTarget(target);
      if (outcome) rows.add(link.row);
      else undecidedLinks.push(link);
      if (!outcome || outcome === 'no entry') yield null;
      else {
        const id = this.#idOf(target);
        if (outcome.type !== 'leftOut' && outcome.type !== 'page') {
          entryAncestors.add(link.ancestors);
          this.#entriesHash = (this.#entriesHash ?? createHash('sha256')).update(`${id}\n`);
        }
        yield this.#isNew(id) ? outcome : null;
      }
    }
    // The remaining links may be menu items or buttons. Such a link counts as an entry only if it is among the entries,
    // in a row of its own.
    for (const link of undecidedLinks) {
      const hasOwnRow = link.row === null || !rows.has(link.row);
      yield this.#classifyUndecidedLink(link, hasOwnRow && !link.isNavigation, entryAncestors.has(link.ancestors));
    }
  }

  /**
   * The hash of all files and folders read so far, including those already seen on other pages. Null if there were
   * none.
   */
  get entriesHash(): string | null {
    return this.#entriesHash?.copy().digest('base64') ?? null;
  }

  /**
   * A left-out entry if the page has a page size link but no pagination links, because a larger page may contain more
   * entries. Otherwise null.
   */
  get pageSizeReport(): Entry | null {
    if (this.#hasPagination || !this.#pageSizeLink) return null;
    const [text = ''] = textLinesOf(this.#pageSizeLink);
    return { type: 'leftOut', path: this.position.path + text, reason: REASONS.mayShowMore };
  }

  /** False for a page such as `/news.html`, whose folder contains the whole site. */
  get #listsFolder(): boolean {
    return this.site.isIndex || this.position.path !== '' || this.page.url.pathname.endsWith('/');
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

  /** Returns an id that is the same for every spelling of a link inside the listed folder. */
  #idOf({ type, url }: LinkTarget): string {
    const below = segmentsBelow(this.site.root, url);
    return below ? `${type === 'folder' ? '/' : ''}${below.join('\0')}${url.search}` : url.href;
  }

  #isNew(id: string): boolean {
    return this.site.timesSeen(id) === 0;
  }

  #classifyUndecidedLink(link: PageLink, hasOwnRow: boolean, isAmongEntries: boolean): Outcome | null {
    const [target, [text = '']] = [classifyLink(this.page, this.evidence.folder, link), textLinesOf(link)];
    const isQuery = Boolean(target?.isIndirect) && this.site.isIndex;
    const looksLikeEntry =
      isAmongEntries && (link.row !== null || hasKnownType(text) || (!target && this.site.isIndex));
    const hasName = text !== '' && !PARENT_TEXT.test(text);
    const isEntry = link.isDownload || (hasOwnRow && hasName && (isQuery || looksLikeEntry));
    if (!isEntry || !this.#isNew(link.href ?? this.position.path + text)) return null;
    if (target && !target.isIndirect && !segmentsBelow(this.site.root, target.url))
      return {
        type: 'leftOut',
        path: displayUrl(target.url),
        reason: this.site.isIndex ? REASONS.outside : REASONS.unknown,
      };
    return { type: 'leftOut', path: this.position.path + text, reason: target ? REASONS.unknown : REASONS.unusable };
  }

  /** Returns null if the link alone does not show whether it is an entry. */
  #classifyTarget(target: LinkTarget): Outcome | 'no entry' | null {
    const { site, page, position } = this;
    const { type, link, url, name, isShownByName, isIndirect } = target;
    this.#hasPagination ||= type === 'nextPage';
    if (changesOnlyPageSize(page.url, target)) this.#pageSizeLink ??= link;
    if (type === 'self') return 'no entry';
    if (type === 'nextPage') return this.#nextPage(target);
    // If the page also has the plain link to a file, the same link with a query usually leads to a page about that
    // file.
    if (site.isIndex && !isIndirect && url.search !== '' && this.page.linksTo(withoutQuery(url.href))) return null;

    const path = this.#pathOf(target);
    const isDefiniteFile = type === 'file' && (link.isDownload || isFileName(name));
    // On a first page that is not an index, links to files are accepted wherever they point.
    if (isDefiniteFile && !site.isIndex && position.path === '') {
      const keepsPath = path !== null && page.url.pathname.endsWith('/');
      return { type: 'file', file: this.#toListedFile(keepsPath ? path : name.replaceAll('/', '_'), target) };
    }
    if (!this.#listsFolder && SCRIPT_EXTENSION.test(name) && !isIndirect) return null;
    if (path !== null) return this.#classifyInsideFolder(target, path);
    const isEntry = isDefiniteFile || (isShownByName && !link.isNavigation && (site.isIndex || isIndirect));
    return isEntry ? { type: 'leftOut', path: displayUrl(url), reason: REASONS.outside } : null;
  }

  #classifyInsideFolder(target: LinkTarget, path: string): Outcome | 'no entry' | null {
    const { site } = this;
    const { type, link, url, name, isShownByName, isIndirect } = target;
    const leftOut = (reason: string): Outcome => ({
      type: 'leftOut',
      path: type === 'folder' ? `${path}/` : path,
      reason,
    });
    // If the page also links to `x/`, the link `x` may be the same folder or a file.
    const mayDuplicateFolderLink = !isIndirect && !hasKnownType(name) && this.page.linksTo(`${url.href}/`);
    if (type !== 'folder' && !mayDuplicateFolderLink && this.#isFile(target))
      return { type: 'file', file: this.#toListedFile(path, target) };
    if (site.isIndex && link.isNavigation && !isShownByName && mayBePaginationLink(this.page.url, url))
      return {
        type: 'leftOut',
        path: this.position.path + (textLinesOf(link)[0] ?? ''),
        reason: REASONS.mayBeNextPage,
      };
    if ((link.isNavigation || mayDuplicateFolderLink) && !isShownByName) return 'no entry';

    const hasFileOfSameName =
      type === 'folder' && isFileName(name) && link.href === url.href && this.page.linksTo(url.href.slice(0, -1));
    if (!isShownByName) {
      if (hasFileOfSameName) return leftOut(REASONS.insideFile);
      if (isIndirect || !this.#listsFolder) return null;
      // Do not follow the links of an ordinary page through the whole site.
      const mayBeFile =
        type === 'unknown' && !path.includes('/') && site.root.pathname !== '/' && !SCRIPT_EXTENSION.test(name);
      if (SIDE_EFFECT_LINK.test(path + url.search) || !(site.isIndex || mayBeFile)) return leftOut(REASONS.unknown);
    }
    const isListed =
      type === 'folder' ? isShownByName || this.evidence.hasIndexTitle : isShownByName && !link.isNavigation;
    const isRequired = isListed && !hasFileOfSameName && (site.isIndex || (type === 'folder' && isIndirect));
    const pendingLink = { url, isRequired, isByQuery: isIndirect || this.position.isByQuery };
    return type === 'folder'
      ? { ...pendingLink, type, path: `${path}/` }
      : { ...pendingLink, type: 'candidate', path, file: this.#toListedFile(path, target) };
  }

  /** Whether the page shows that the target is a file and not a folder. */
  #isFile({ type, link, name, isShownByName, isIndirect }: LinkTarget): boolean {
    const { isIndex, marksFolders } = this.site;
    if (type === 'file' && (link.isDownload || hasKnownType(name) || SCRIPT_EXTENSION.test(name))) return true;
    if (!isIndex || isIndirect || link.isNavigation) return type === 'file';
    if (type !== 'file' && !isShownByName) return /\.html?$/i.test(name);
    return marksFolders || (this.evidence.hasIndexTitle && parseDetails(link).size !== null);
  }

  #nextPage(target: LinkTarget): Outcome {
    const { site, page, evidence, position } = this;
    const { url } = target;
    const isList = site.isIndex || evidence.targets.some(({ type, isShownByName }) => type === 'file' && isShownByName);
    const isInListedFolder = asFolder(url) === asFolder(page.url) || asFolder(url).startsWith(site.root.href);
    if (isList && isInListedFolder)
      return { type: 'page', url, ...position, isRequired: true, pageNumber: pageNumberOf(target) };
    return { type: 'leftOut', path: displayUrl(url), reason: isList ? REASONS.outside : REASONS.nextPage };
  }

  /**
   * Returns the target's path relative to the listed folder, without a trailing slash. Returns null if the target is
   * outside that folder.
   */
  #pathOf({ type, url, name, isIndirect }: LinkTarget): string | null {
    const { site, position } = this;
    if (isIndirect)
      return url.origin === site.root.origin ? position.path + truncateText(name).replaceAll('/', '_') : null;
    const below = segmentsBelow(site.root, type === 'folder' ? new URL(asFolder(url)) : url);
    const segments = below?.map((segment) => segment.replaceAll('/', '_'));
    return segments ? (position.isByQuery ? position.path + segments.at(-1) : segments.join('/')) : null;
  }

  #toListedFile(path: string, { link, url, name, isShownByName, isIndirect }: LinkTarget): ListedFile {
    const details = parseDetails(link);
    const isNamedBySite = link.isDownload && !isShownByName && (SCRIPT_EXTENSION.test(name) || !name.includes('.'));
    const address = withoutSignature(url);
    // In an index, a file is identified by its path, unless only the query distinguishes it from another file.
    const needsQuery =
      url.search !== '' && !isIndirect && (!isShownByName || this.#sharedPaths.has(boundedId(withoutQuery(url.href))));
    const linkKey = isNamedBySite || this.#sharedAddresses.has(boundedId(address)) ? url.href : address;
    const key = this.site.isIndex && !needsQuery ? `${path} ${details.size}` : linkKey;
    const isSizeExact = this.evidence.hasIndexTitle && details.size !== null && details.sizeStep === undefined;
    const minSize = this.evidence.hasIndexTitle ? minSizeOf(details) : undefined;
    return { key, path, source: linkSource(url), ...details, isSizeExact, minSize, isNamedBySite };
  }
}
