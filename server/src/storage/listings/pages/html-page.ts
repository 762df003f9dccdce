// Extracts the links of an HTML page, together with the text and structure around each link.

import { createHash } from 'node:crypto';
import { limits } from '@towline/shared';
import { copyOf } from '../../../lib/copy-text.ts';
import { firstHeader } from '../../../net/http-headers.ts';
import { boundedId } from '../bounded-id.ts';
import { type Document, trailingText } from '../documents.ts';
import { createLimitedLinkParser, nextInLinkHeader } from '../links.ts';
import { parse } from '../markup.ts';
import { ListingTooLargeError } from '../reader.ts';

const MAX_TEXT_LENGTH = 300;
const MAX_NON_LINK_TEXT_LENGTH = 4000;
const MEDIA = ['video', 'audio', 'source', 'track'];
const NAVIGATION = ['nav', 'header', 'footer', 'thead'];
const ROWS = ['tr', 'li'];
const LISTS = ['pre', 'table', 'ul', 'ol'];
const INVISIBLE = ['script', 'style', 'svg', 'template'];
/** HTML allows a page to omit the end tags of these elements. */
const OPTIONAL_END = ['html', 'body'];
/** Hand-written pages often leave these elements unclosed. */
const FORMATTING = ['p', 'font', 'center', 'b', 'i', 'big', 'small'];
/** Matches a real URL scheme. Any other word before a colon is the start of a file name, as in `dump-12:30.sql`. */
const SCHEME =
  /^\s*([a-z][a-z\d+.-]*:\/|(https?|ftps?|mailto|javascript|data|blob|tel|sms|about|magnet|urn|news|xmpp):)/i;

export interface PageLink {
  /** The absolute URL. Null if the link cannot be downloaded. */
  href: string | null;
  /** The link's text. Each element inside the link starts a new line. */
  text: string;
  /** The text after the link, up to the next link or the end of its row. */
  details: string;
  /** The number of the link's table row, list item or line of preformatted text. Null if the link is not in a row. */
  row: number | null;
  /** The names of the link's nearest ancestor elements. All entries of a list have the same value. */
  ancestors: string;
  /** The link has a `download` attribute, or is the source of a video or audio element. */
  isDownload: boolean;
  isNext: boolean;
  isNavigation: boolean;
}

export interface Page {
  url: URL;
  base: URL;
  title: string;
  /** The start of the text outside the links. */
  nonLinkText: string;
  /** One link per distinct target. */
  links: PageLink[];
  linksTo(href: string): boolean;
  asksForPassword: boolean;
  /** The page contains no markup at all. */
  isBlank: boolean;
  /**
   * `open` if only the end tags of `html` and `body` are missing, as on many hand-written pages. `cut` if the page is
   * truncated.
   */
  ending: 'closed' | 'open' | 'cut';
  /** The hash of the page's bytes. */
  hash: string;
}

/**
 * Determines whether the page is complete. An HTTP response can end normally although the page is truncated, for
 * example when the script that generates it fails.
 */
function detectEnding(document: Document, leftOpen: string[], closed: Set<string>): Page['ending'] {
  const unclosed = leftOpen.filter((name) => !FORMATTING.includes(name));
  const end = trailingText(document)
    .replace(/<!--[^<>]*-->/g, '')
    .trimEnd();
  if (/<([a-z/!][^<>]*)?$/i.test(end)) return 'cut';
  const endsInList = unclosed.some((name) => LISTS.includes(name));
  // An unclosed comment, script or textarea hides the rest of the page from the parser, including `</html>`.
  if (/<\/html\s*>$/i.test(end) && unclosed.includes('html') && !closed.has('html')) return endsInList ? 'cut' : 'open';
  // Some hosts append scripts after the page's end tag.
  const hasEndTag = /<\/(html|body)\s*>/i.test(end) && !endsInList;
  if (hasEndTag || /<\/(html|body)\s*>$/i.test(end)) return 'closed';
  if (unclosed.some((name) => !OPTIONAL_END.includes(name))) return 'cut';
  if (unclosed.length === 0) return 'closed';
  if (/(<\/a>[^<]*(<br ?\/?>[^<]*)?|<(body|p)\b[^<>]*>)$/i.test(end)) return 'cut';
  // A page that omits `</head>` may omit `</html>` too.
  return !closed.has('head') && /<\/(pre|table|ul|ol|div|main|footer|script)>$/i.test(end) ? 'closed' : 'open';
}

/** Merges two links to the same target. A file often has several links: on its icon, on its name and on a button. */
function merge(existing: PageLink, link: PageLink): void {
  existing.text = `${existing.text}\n${link.text}`.slice(0, 2 * MAX_TEXT_LENGTH);
  if (/\d/.test(link.details) || !existing.details.trim()) existing.details = link.details;
  if (existing.isNavigation)
    Object.assign(existing, { row: link.row, ancestors: link.ancestors, isNavigation: link.isNavigation });
  existing.isDownload ||= link.isDownload;
  existing.isNext ||= link.isNext;
}

export async function readPage(document: Document): Promise<Page> {
  const [{ url }, parseDocumentLink] = [document, createLimitedLinkParser()];
  const page = { url, base: url, title: '', nonLinkText: '', isBlank: true, asksForPassword: false };
  const links = new Map<string, PageLink>();
  const internedAncestors = new Map<string, string>();
  const open: { name: string; row: number | 'line' | null; isNavigation: boolean; isVisible: boolean }[] = [];
  /** Contains `head` and `html` once the parser has read their explicit end tags. */
  const closed = new Set<string>();
  let rows = 0;
  /** In preformatted text, the row numbers of the current line and of the block's first line. */
  let [line, firstLine] = [0, 0];
  /** The most recent link, and which of its fields receives the text that follows. */
  let current: { link: PageLink; field: 'text' | 'details' } | null = null;

  function endLink(): void {
    if (!current) return;
    const { link } = current;
    for (const field of ['text', 'details'] as const) link[field] = copyOf(link[field]);
    const id = boundedId(link.href ?? link.text);
    const existing = links.get(id);
    if (existing) merge(existing, link);
    else links.set(id, link);
    if (links.size > 2 * limits.groupFiles) throw new ListingTooLargeError(limits.groupFiles, 'files');
    current = null;
  }

  function startLink(target: string, field: 'text' | 'details', flags: Partial<PageLink>): void {
    endLink();
    if (/^\s*(mailto|tel):/i.test(target)) return;
    const href =
      parseDocumentLink(/^[^/?#]*:/.test(target) && !SCHEME.test(target) ? `./${target}` : target, page.base)?.href ??
      null;
    const { row: parentRow = null, isNavigation = false } = open.at(-1) ?? {};
    const row = parentRow === 'line' ? line : parentRow;
    const names = open
      .slice(-4)
      .map(({ name }) => name.slice(0, 12))
      .join(' ');
    // Distinguish preformatted blocks by their first row, because an index may show its README in a second block.
    const ancestorKey = parentRow === 'line' ? `${names} ${firstLine}` : names;
    const ancestors = internedAncestors.get(ancestorKey) ?? ancestorKey;
    internedAncestors.set(ancestors, ancestors);
    const link = {
      href,
      text: '',
      details: '',
      row,
      ancestors,
      isDownload: false,
      isNext: false,
      isNavigation,
      ...flags,
    };
    current = { link, field };
  }

  function addText(part: string): void {
    if (current && current.link[current.field].length < MAX_TEXT_LENGTH)
      current.link[current.field] += part
        .replace(/\s{2,}/g, (space) => (/\n/.test(space) ? '\n' : ' '))
        .slice(0, MAX_TEXT_LENGTH);
  }

  const unclosed = await parse(document, false, {
    onopentag(name, { href, src, download, rel = '', type = '', role, 'aria-label': label = '' }) {
      const parent = open.at(-1);
      open.push({
        name,
        row: ROWS.includes(name) ? ++rows : name === 'pre' ? 'line' : (parent?.row ?? null),
        isNavigation: Boolean(parent?.isNavigation) || NAVIGATION.includes(name) || role === 'navigation',
        isVisible: (parent?.isVisible ?? true) && !INVISIBLE.includes(name),
      });
      if (name === 'pre') line = firstLine = ++rows;
      page.isBlank = false;
      page.asksForPassword ||= name === 'input' && type.toLowerCase() === 'password';
      const isNext = /\bnext\b/i.test(rel) || /^next( [a-z ]+)?$/i.test(label);
      if (name === 'base' && page.base === url) page.base = parseDocumentLink(href, url) ?? url;
      else if (name === 'a' || name === 'area' || (name === 'link' && isNext))
        startLink(href ?? '', name === 'a' ? 'text' : 'details', {
          isDownload: download !== undefined && Boolean(href),
          isNext,
        });
      else if (src && MEDIA.includes(name) && parent?.name !== 'picture')
        startLink(src, 'details', { isDownload: true });
      else addText('\n');
    },
    ontext(part) {
      const { name, isVisible = true } = open.at(-1) ?? {};
      if (!isVisible) return;
      if (part.includes('\n')) line = ++rows;
      if (name === 'title') page.title = (page.title + part).slice(0, MAX_TEXT_LENGTH);
      else addText(part);
      // Skip Apache's server signature. Apache puts it in an address element, unless the folder has a README.
      const isNonLinkText = current?.field !== 'text' && name !== 'address';
      if (isNonLinkText && page.nonLinkText.length < MAX_NON_LINK_TEXT_LENGTH)
        page.nonLinkText += ` ${part.trim()}`.trimEnd();
    },
    onclosetag(name, isImplied) {
      open.pop();
      if (!isImplied && (name === 'head' || name === 'html')) closed.add(name);
      if (name === 'a' && current) current.field = 'details';
      else if (ROWS.includes(name)) endLink();
      else if (current?.field === 'text') addText('\n');
    },
  });
  const next = nextInLinkHeader(firstHeader(document.headers, 'link'), url);
  if (next) startLink(next.href, 'details', { isNext: true });
  endLink();
  const hash = createHash('sha1').update(document.bytes).digest('base64');
  const linksTo = (href: string): boolean => links.has(boundedId(href));
  return { ...page, links: [...links.values()], linksTo, ending: detectEnding(document, unclosed, closed), hash };
}
