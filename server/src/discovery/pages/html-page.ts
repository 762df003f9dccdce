// Reads the links of an HTML page, with what the page shows around them.

import { createHash } from 'node:crypto';
import { limits } from '@towline/shared';
import { copyOf } from '../../lib/copy-text.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { boundedId } from '../bounded-id.ts';
import { type Document, endOf } from '../documents.ts';
import { limitedLinkReader, nextInLinkHeader } from '../links.ts';
import { parse } from '../markup.ts';
import { ListingTooLarge } from '../reader.ts';

const MAX_TEXT_LENGTH = 300;
const MAX_PROSE_LENGTH = 4000;
const MEDIA = ['video', 'audio', 'source', 'track'];
const NAVIGATION = ['nav', 'header', 'footer', 'thead'];
const ROWS = ['tr', 'li'];
const LISTS = ['pre', 'table', 'ul', 'ol'];
const INVISIBLE = ['script', 'style', 'svg', 'template'];
/** HTML lets a page leave out the end tags of these elements. */
const OPTIONAL_END = ['html', 'body'];
/** Hand-written pages often leave these elements open. */
const FORMATTING = ['p', 'font', 'center', 'b', 'i', 'big', 'small'];
/** Any other word before a colon begins a file's name, as in `dump-12:30.sql`. */
const SCHEME =
  /^\s*([a-z][a-z\d+.-]*:\/|(https?|ftps?|mailto|javascript|data|blob|tel|sms|about|magnet|urn|news|xmpp):)/i;

export interface PageLink {
  /** Absolute. Null if it is no link that can be downloaded. */
  href: string | null;
  /** Each element inside the link begins a new line. */
  text: string;
  /** The text after the link, up to the next link or the end of its row. */
  details: string;
  /** The number of its table row, list item or line of preformatted text. Null if the link is in no row. */
  row: number | null;
  /** The names of the elements around it. The entries of a list share them. */
  place: string;
  /** It is marked as a download, or is the source of a video or a sound. */
  isDownload: boolean;
  isNext: boolean;
  isNavigation: boolean;
}

export interface Page {
  url: URL;
  base: URL;
  title: string;
  /** The start of the text outside the links. */
  prose: string;
  /** Each target once. */
  links: PageLink[];
  linksTo(href: string): boolean;
  asksForPassword: boolean;
  /** It has no markup at all. */
  isBlank: boolean;
  /** `open` if only the page's own end tags are missing, as on many hand-written pages. */
  ending: 'closed' | 'open' | 'cut';
  /** Of its bytes. */
  hash: string;
}

/** A transfer can end well although the page is cut, as when the script that writes the page fails. */
function endingOf(document: Document, leftOpen: string[], closed: Set<string>): Page['ending'] {
  const unclosed = leftOpen.filter((name) => !FORMATTING.includes(name));
  const end = endOf(document)
    .replace(/<!--[^<>]*-->/g, '')
    .trimEnd();
  if (/<([a-z/!][^<>]*)?$/i.test(end)) return 'cut';
  const endsInList = unclosed.some((name) => LISTS.includes(name));
  // An unclosed comment, script or text area hides the rest of the page, with its end tag.
  if (/<\/html\s*>$/i.test(end) && unclosed.includes('html') && !closed.has('html')) return endsInList ? 'cut' : 'open';
  // Some hosts add scripts after the page's end.
  const hasEndTag = /<\/(html|body)\s*>/i.test(end) && !endsInList;
  if (hasEndTag || /<\/(html|body)\s*>$/i.test(end)) return 'closed';
  if (unclosed.some((name) => !OPTIONAL_END.includes(name))) return 'cut';
  if (unclosed.length === 0) return 'closed';
  if (/(<\/a>[^<]*(<br ?\/?>[^<]*)?|<(body|p)\b[^<>]*>)$/i.test(end)) return 'cut';
  // A page that leaves out `</head>` may leave out `</html>` too.
  return !closed.has('head') && /<\/(pre|table|ul|ol|div|main|footer|script)>$/i.test(end) ? 'closed' : 'open';
}

/** A file often has several links: on its icon, on its name and on a button. */
function merge(known: PageLink, link: PageLink): void {
  known.text = `${known.text}\n${link.text}`.slice(0, 2 * MAX_TEXT_LENGTH);
  if (/\d/.test(link.details) || !known.details.trim()) known.details = link.details;
  if (known.isNavigation) Object.assign(known, { row: link.row, place: link.place, isNavigation: link.isNavigation });
  known.isDownload ||= link.isDownload;
  known.isNext ||= link.isNext;
}

export async function readPage(document: Document): Promise<Page> {
  const [{ url }, linkIn] = [document, limitedLinkReader()];
  const page = { url, base: url, title: '', prose: '', isBlank: true, asksForPassword: false };
  const links = new Map<string, PageLink>();
  const places = new Map<string, string>();
  const open: { name: string; row: number | 'line' | null; isNavigation: boolean; isVisible: boolean }[] = [];
  /** Has `head` and `html` once the parser has read their end tags. */
  const closed = new Set<string>();
  let rows = 0;
  /** In preformatted text: the rows of the present line and of the block's first line. */
  let [line, firstLine] = [0, 0];
  /** The last link, and the field of that link which the page's text goes to. */
  let current: { link: PageLink; field: 'text' | 'details' } | null = null;

  function endLink(): void {
    if (!current) return;
    const { link } = current;
    for (const field of ['text', 'details'] as const) link[field] = copyOf(link[field]);
    const id = boundedId(link.href ?? link.text);
    const known = links.get(id);
    if (known) merge(known, link);
    else links.set(id, link);
    if (links.size > 2 * limits.groupFiles) throw new ListingTooLarge(limits.groupFiles, 'files');
    current = null;
  }

  function beginLink(target: string, field: 'text' | 'details', marks: Partial<PageLink>): void {
    endLink();
    if (/^\s*(mailto|tel):/i.test(target)) return;
    const href =
      linkIn(/^[^/?#]*:/.test(target) && !SCHEME.test(target) ? `./${target}` : target, page.base)?.href ?? null;
    const { row: around = null, isNavigation = false } = open.at(-1) ?? {};
    const row = around === 'line' ? line : around;
    const names = open
      .slice(-4)
      .map(({ name }) => name.slice(0, 12))
      .join(' ');
    // An index may show its README in a second block of preformatted text.
    const described = around === 'line' ? `${names} ${firstLine}` : names;
    const place = places.get(described) ?? described;
    places.set(place, place);
    const link = { href, text: '', details: '', row, place, isDownload: false, isNext: false, isNavigation, ...marks };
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
      if (name === 'base' && page.base === url) page.base = linkIn(href, url) ?? url;
      else if (name === 'a' || name === 'area' || (name === 'link' && isNext))
        beginLink(href ?? '', name === 'a' ? 'text' : 'details', {
          isDownload: download !== undefined && Boolean(href),
          isNext,
        });
      else if (src && MEDIA.includes(name) && parent?.name !== 'picture')
        beginLink(src, 'details', { isDownload: true });
      else addText('\n');
    },
    ontext(part) {
      const { name, isVisible = true } = open.at(-1) ?? {};
      if (!isVisible) return;
      if (part.includes('\n')) line = ++rows;
      if (name === 'title') page.title = (page.title + part).slice(0, MAX_TEXT_LENGTH);
      else addText(part);
      // Apache signs a page in an address element, unless the folder has a README.
      const isProse = current?.field !== 'text' && name !== 'address';
      if (isProse && page.prose.length < MAX_PROSE_LENGTH) page.prose += ` ${part.trim()}`.trimEnd();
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
  if (next) beginLink(next.href, 'details', { isNext: true });
  endLink();
  const hash = createHash('sha1').update(document.bytes).digest('base64');
  const linksTo = (href: string): boolean => links.has(boundedId(href));
  return { ...page, links: [...links.values()], linksTo, ending: endingOf(document, unclosed, closed), hash };
}
