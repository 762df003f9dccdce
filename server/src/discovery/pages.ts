// Web pages: a directory index, which is followed down into its folders, and any other page of links.

import { lookup as typeOfName } from 'mime-types';
import { lastSegmentOf, percentDecoded, splitExtension } from '../core/file-name.ts';
import { withoutSignature } from '../core/link-signature.ts';
import type { ListedFile as Found } from '../core/listing.ts';
import { pace } from '../lib/time-slice.ts';
import type { Document, ReadDocument } from './documents.ts';
import { limitedLinkReader } from './links.ts';
import { parse } from './markup.ts';
import { type Entry, type Findings, linkTo, listingFailed, type Reader, readerOf } from './reader.ts';

const FOLDERS_AT_ONCE = 4;
const MAX_TEXT_LENGTH = 300;
const INDEX_TITLE = /^\s*(index of|directory listing)/i;
const SCRIPT = /\.(php\d?|[aj]spx?|cgi|pl|cfm|do|action|s?html?|xhtml)$/i;
/** What nginx and Apache put after a name: its date and time, and its size in bytes or rounded. */
const DETAILS = /(\d{4}-\d\d-\d\d|\d\d-[a-z]{3}-\d{4}) (\d\d:\d\d)(?::\d\d)?\s+(\d+(?:\.\d+)?)([KMGT])?(?!\S)/i;

interface PageLink {
  url: URL;
  text: string;
  /** The text after it, up to the next link or the end of its row. */
  details: string;
  isDownload: boolean;
}

interface Folder {
  url: URL;
  path: string;
}

interface Page {
  title: string;
  links: PageLink[];
  asksForPassword: boolean;
  hasNext: boolean;
}

async function readPage(document: Document): Promise<Page> {
  const [address, linkIn] = [document.url, limitedLinkReader()];
  const page: Page = { title: '', links: [], asksForPassword: false, hasNext: false };
  let base = address;
  let add: ((part: string) => void) | null = null;
  function addingTo<Key extends string>(holder: Record<Key, string>, key: Key): typeof add {
    return (part) => {
      if (holder[key].length < MAX_TEXT_LENGTH) holder[key] += part;
    };
  }
  let link: PageLink | null = null;
  await parse(document, false, {
    onopentag(name, { href, download, rel = '', type = '' }) {
      page.asksForPassword ||= name === 'input' && type.toLowerCase() === 'password';
      page.hasNext ||= /\bnext\b/i.test(rel);
      if (name === 'base') base = linkIn(href, address) ?? base;
      if (name === 'title') add = addingTo(page, 'title');
      if (name === 'td') add?.(' ');
      if (name !== 'a') return;
      const url = linkIn(href, base);
      link = url && { url, text: '', details: '', isDownload: download !== undefined };
      if (link) page.links.push(link);
      add = link && addingTo(link, 'text');
    },
    ontext: (part) => add?.(part),
    onclosetag(name) {
      if (name === 'a') add = link && addingTo(link, 'details');
      else if (name === 'title' || name === 'tr') add = null;
    },
  });
  return page;
}

function segmentsOf({ pathname }: URL): string[] {
  return pathname.split('/').slice(1).map(percentDecoded);
}

/** Its path below the folder that `page` is or lies in, which ends in a slash for a folder. Null if it is elsewhere. */
function pathBelow(page: URL, url: URL): string | null {
  const [above, segments] = [segmentsOf(page).slice(0, -1), segmentsOf(url)];
  if (url.origin !== page.origin || above.some((segment, index) => segment !== segments[index])) return null;
  const below = segments.slice(above.length);
  // Some servers decode a slash before they look at the dots.
  const leadsUp = below.some((segment) => segment.split(/[/\\;]/).some((part) => part === '..'));
  if (leadsUp || below.slice(0, -1).includes('')) return null;
  return below.map((segment) => segment.replaceAll('/', '_')).join('/') || null;
}

function foundBy({ url, details }: PageLink, path: string): Found {
  const [, day, time, amount, unit = ''] = DETAILS.exec(details.slice(0, MAX_TEXT_LENGTH)) ?? [];
  const unitBytes = 1024 ** ' KMGT'.indexOf(unit.toUpperCase() || ' ');
  const size = amount ? Math.round(Number(amount) * unitBytes) : null;
  const sizeStep = unit ? unitBytes / 10 ** (amount?.split('.')[1]?.length ?? 0) : undefined;
  // The zone is the server's, and unknown. So the date only puts files in order, and is no part of the key.
  const date = Date.parse(`${day} ${time} UTC`) || null;
  return { key: `${path} ${size}`, path, source: linkTo(url), size, sizeStep, date };
}

/** Some indexes leave a folder's last slash out of its link, and only show it. */
function folderOrFileOf({ url, text }: PageLink): URL {
  const isFolder = url.pathname.endsWith('/') || text.trim() === `${lastSegmentOf(url)}/`;
  return isFolder ? new URL(url.origin + url.pathname.replace(/\/?$/, '/')) : url;
}

/** A page of links may also show a few files beside it by their names, so that alone does not make an index. */
function judgeIndex(page: URL, { title, links }: Page, wasIndex: boolean | undefined): 'yes' | 'likely' | 'no' {
  if (INDEX_TITLE.test(title)) return 'yes';
  if (!page.pathname.endsWith('/')) return 'no';
  const sample = links.slice(0, 500);
  const children = sample.flatMap((link) => {
    const path = pathBelow(page, folderOrFileOf(link)) ?? '';
    return /^[^/]+\/?$/.test(path) ? { path, isShownByName: path === percentDecoded(link.text.trim()) } : [];
  });
  const leadsUp = sample.some(({ text }) => /^(\.\.\/?|parent directory)$/i.test(text.trim()));
  if (children.some(({ path, isShownByName }) => isShownByName && (leadsUp || path.endsWith('/')))) return 'yes';
  if (children.length === 0 || wasIndex === false) return 'no';
  // An index leaves out the files outside its folder, so a page that links to such files must qualify by itself.
  const staysIndex = wasIndex && !sample.some((link) => isFile(link) && !pathBelow(page, link.url));
  return staysIndex || children.length * 2 >= sample.length ? 'likely' : 'no';
}

function isFile({ url, isDownload }: PageLink): boolean {
  const name = lastSegmentOf(url);
  const hasType = Boolean(typeOfName(name)) && name.includes('.');
  const hasExtension = /^(\.tar)?\.(?=.*[a-z])[a-z\d]{1,11}$|^\.\d{3}$/i.test(splitExtension(name).extension);
  return (
    isDownload || (!url.pathname.endsWith('/') && !SCRIPT.test(name) && (hasType || hasExtension || /SUMS$/.test(name)))
  );
}

async function filesOnPage(page: URL, links: PageLink[]): Promise<Found[]> {
  const files = new Map<string, Found>();
  for (const link of links) {
    await pace();
    const { url } = link;
    if (!isFile(link) || files.has(url.href)) continue;
    const below = page.pathname.endsWith('/') ? pathBelow(page, url) : null;
    const name = lastSegmentOf(url).replaceAll('/', '_');
    const isNamedBySite = SCRIPT.test(name) || !name.includes('.') ? link.isDownload : false;
    files.set(url.href, {
      ...foundBy(link, below?.replace(/\/$/, '') ?? name),
      key: isNamedBySite ? url.href : withoutSignature(url),
      isNamedBySite,
    });
  }
  return [...files.values()];
}

export async function listPage(
  document: Document,
  read: ReadDocument,
  wasIndex: boolean | undefined,
): Promise<Findings> {
  const first = await readPage(document);
  const { title, links } = first;
  const root = document.url;
  const verdict = judgeIndex(root, first, wasIndex);
  if (verdict === 'no') {
    const files = (await filesOnPage(root, links)).map((file) => ({ type: 'file', file }) as const);
    return { kind: 'page', name: title.trim() || lastSegmentOf(root), open: async () => readerOf(files, true) };
  }

  const seen = new Set<string>();
  async function contentOf({ links: pageLinks, hasNext }: Page, folder: string): Promise<Reader> {
    const entries: Entry[] = hasNext ? [{ type: 'unreadable', path: folder, reason: 'It has further pages.' }] : [];
    const plain = new Set(pageLinks.flatMap(({ url }) => (url.search ? [] : url.pathname)));
    // An icon may be a link too, and stands before the one that has the details.
    for (const link of pageLinks.toReversed()) {
      await pace();
      // Beside a file's own link, one with a query shows a page about it.
      if (link.url.search && plain.has(link.url.pathname)) continue;
      const url = folderOrFileOf(link);
      const [path, place] = [pathBelow(root, url), JSON.stringify(segmentsOf(url))];
      if (!path || seen.has(place) || url.pathname === root.pathname) continue;
      seen.add(place);
      if (path.endsWith('/')) entries.push({ type: 'folder', path, open: () => readFolder({ url, path }) });
      else entries.push({ type: 'file', file: foundBy(link, path) });
    }
    return readerOf(entries.reverse(), true);
  }

  async function readFolder({ url, path }: Folder): Promise<Reader> {
    const page = await read(url);
    if (!page) throw listingFailed('It is no index.');
    if (!pathBelow(root, page.url)) throw listingFailed('It leads out of the folder.');
    const below = await readPage(page);
    if (below.asksForPassword && !first.asksForPassword) throw listingFailed('It shows a login page.');
    if (INDEX_TITLE.test(title) && !INDEX_TITLE.test(below.title))
      throw listingFailed('It shows a page in place of its index.');
    return contentOf(below, path);
  }

  const name = lastSegmentOf(new URL('.', root));
  return {
    kind: 'index',
    isLikelyIndex: verdict === 'likely',
    name,
    open: () => contentOf(first, ''),
    atOnce: FOLDERS_AT_ONCE,
  };
}
