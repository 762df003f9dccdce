import { InputError } from './input-error.ts';
import { readLink, SCHEME } from './link.ts';

const BULLET = /^(?:(?:[-*+>•◦▪‣·–—]|\d+[.)]|\[[ xX]\])\s+|[•◦▪‣])+/;
const LINK_START = new RegExp(String.raw`(?<=^|[\s,;:"'<([\x60“‘«])${SCHEME}`, 'gi');
const CLOSING_QUOTES: Record<string, string> = { '"': '"', "'": "'", '<': '>', '`': '`', '“': '”', '‘': '’', '«': '»' };
/** Matches a remark that follows the link after a common separator, or the next column of a table. */
const REMARK = /(?<!\s)\s+(?:#|\/\/|(?:[-–—|→←]|--|<-|[-=]>)\s).*$|\t.*$/s;
/** The remark separators that also occur in file names, as in `Artist - Title.mp3` or `Track #1.mp3`. */
const SEPARATOR_IN_NAME = / (?:[-–—] |#(?=\S))/g;
const SIZE = /\d ?[kmgt]i?b\b/i;
const NAME_THEN_SEPARATOR = /\/[^?/,;]*\.[a-z]\w{0,7}[,;]+(?=[^,;=])/gi;
/**
 * Matches two links that were pasted without a separator. The query is excluded, because a parameter's value can be a
 * link.
 */
const JOINED_LINKS = new RegExp(String.raw`^[^?\s]*\.\w{1,8}${SCHEME}`, 'i');
const EXTENSION = /\.(?:[a-z]\w{0,7}|7z)[.,;:]?$/i;
/** Matches a link that ends in a number, a token or a slash. Words after such an ending are not part of the link. */
const ENDS_IN_ID = /(?:\/\d*|=(?=[a-z_-]*\d)[\w-]+)[.,;:]?$/i;
/** Matches text that occurs only in a link: a slash, or a query parameter. */
const PIECE_OF_LINK = /\/|[?&][\w.-]{1,64}=/;
const BRACKETED_REMARK = /\s(?:\((?!\d{1,2}\))[^()]*\)|\[[^[\]]*\])[.,;]?$/;
/** The regular expression source for the start of a link: either a scheme, or a host up to the following slash. */
export const LINK_BEGINNING = String.raw`(?:[a-z]{2,8}://|(?:(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}|\d{1,3}(?:\.\d{1,3}){3}|localhost)(?::\d{1,5})?/|[a-z][\w-]{0,62}:\d{2,5}/)`;
const STARTS_WITH_LINK = new RegExp(String.raw`^\s*(?:["'<]|=HYPERLINK\("|\[[^\]]*\]\()?${LINK_BEGINNING}`, 'i');
const HOLDS_LINK = new RegExp(String.raw`://|(?:^|[\s,;|"<])${LINK_BEGINNING}`, 'i');
const BARE_LINKS = new RegExp(String.raw`^[^?]*[^\s,;][,;]? ?(?<=[,; ])${LINK_BEGINNING}`, 'i');
const SEVERAL_LINKS = 'This line has more than one link. Put each link on its own line.';
const CHECKSUM = /(?<![\da-z])[\da-f]{32,128}(?![\da-z])/i;

export function startsWithLink(text: string): boolean {
  return STARTS_WITH_LINK.test(text);
}

export function containsLink(text: string): boolean {
  return HOLDS_LINK.test(text);
}

/**
 * Like `containsLink`, but also accepts rarer forms without a scheme, such as `www.example.com`, if they are the whole
 * text.
 */
export function isOrContainsLink(text: string): boolean {
  try {
    return containsLink(text) || Boolean(readLink(text));
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}

export function containsChecksum(text: string): boolean {
  return CHECKSUM.test(text);
}

/** Whether the file name continues past something that looks like the start of a remark. */
function hasSeparatorInName(text: string): boolean {
  const withoutComment = text.replace(/\s#\s.*|\t.*/s, '');
  const at = withoutComment.search(SEPARATOR_IN_NAME);
  if (at < 0 || at !== withoutComment.search(REMARK)) return false;
  const [before, after] = [withoutComment.slice(0, at), withoutComment.slice(at)];
  const hasName = (part: string): boolean => part.split(' ').some((word) => EXTENSION.test(word));
  return (
    !/\?|\/$/.test(before) &&
    !hasName(before.replace(/^(?:\w+:\/\/)?[^/]*/, '')) &&
    hasName(after) &&
    !containsLink(after)
  );
}

/**
 * Escapes the part of a file name that would be mistaken for the start of a remark. Used for table cells, where remarks
 * are not expected.
 */
export function escapeSeparatorsInName(cell: string): string {
  if (!startsWithLink(cell) || !hasSeparatorInName(cell)) return cell;
  return cell.replace(SEPARATOR_IN_NAME, (mark) => (mark === ' #' ? ' %23' : `%20${mark.slice(1)}`));
}

/** Whether a comma or semicolon follows a file name in the path, and the text after it is not a parameter. */
function hasFurtherColumn(text: string): boolean {
  const [hostAt, queryAt, lastEqualsAt] = [text.indexOf('//'), text.indexOf('?'), text.lastIndexOf('=')];
  return [...text.matchAll(NAME_THEN_SEPARATOR)].some(
    ({ 0: match, index }) =>
      hostAt >= 0 && index > hostAt + 1 && (queryAt < 0 || index < queryAt) && index + match.length > lastEqualsAt,
  );
}

/**
 * Removes trailing punctuation of a sentence or a spreadsheet row. A final `.`, `:` or `!` is kept if the link has a
 * query, which may be signed.
 */
function withoutPunctuation(link: string): string {
  const trimmed = link.replace(/(?<![,;])[,;]+$/, '').replace(/^([^"`]*)["`]$/, '$1');
  return trimmed.includes('?') ? trimmed : trimmed.replace(/(?<=\.\w{1,8})[.:!]$/, '');
}

/**
 * Returns the link without a trailing remark, by distinguishing spaces in a file name from the space before a remark.
 * Returns null if that is ambiguous.
 */
function stripRemark(text: string): string | null {
  const [first = '', ...more] = text.split(/\s+/);
  if (more.length === 0 || !first.includes('/')) return text;
  const hasFileName = EXTENSION.test(first) && /[^/]\/[^/]/.test(first);
  const last = more.findLast((word) => EXTENSION.test(word) || PIECE_OF_LINK.test(word));
  if (last === undefined) {
    const isComplete =
      hasFileName || ENDS_IN_ID.test(first) || first.endsWith(',') || text.startsWith('  ', first.length);
    return isComplete && !CHECKSUM.test(more.join(' ')) ? first : null;
  }
  if (hasFileName || (/=\d+$/.test(first) && !last.includes('&'))) return null;
  return text.slice(0, text.lastIndexOf(last) + last.length);
}

/** Whether the brackets are the end of a name without an extension, as in `Song (live)`. */
function areBracketsPartOfName(before: string, brackets: string): boolean {
  const isComplete = EXTENSION.test(before) || ENDS_IN_ID.test(before) || /\?|[\s,]$/.test(before);
  return !isComplete && !SIZE.test(brackets) && !containsLink(brackets) && !containsChecksum(brackets);
}

function readUnenclosedLink(text: string): string {
  const withoutRemark = text.replace(REMARK, '').trim();
  const bare = withoutRemark.replace(BRACKETED_REMARK, '');
  const rest = bare.trimEnd();
  if (hasFurtherColumn(rest))
    throw new InputError(
      'It is unclear whether the text after the comma or semicolon is part of the link. Add a header row with a "url" column, or put the link in quotes.',
    );
  if (bare !== withoutRemark && areBracketsPartOfName(bare, withoutRemark.slice(bare.length)))
    return withoutPunctuation(withoutRemark);
  const link = hasSeparatorInName(text) ? null : stripRemark(rest);
  if (link !== null) return withoutPunctuation(link);
  throw new InputError(
    'It is unclear whether the text after the link is part of the link. Put " # " before a comment, or write a space in a link as %20.',
  );
}

/** Returns the text up to the parenthesis that closes the opening parenthesis before the link. */
function readParenthesisedLink(text: string): string {
  let depth = 1;
  for (const { 0: mark, index } of text.matchAll(/[()]|\s"/g)) {
    depth += mark === '(' ? 1 : -1;
    if (depth === 0) return text.slice(0, index);
  }
  return readUnenclosedLink(text);
}

/** Extracts the link from one line of a list, without its bullet, label, quotes or remark. */
export function extractLinkFromLine(line: string): string {
  const whole = /^\s*(<[^\s<>]+>)\s*$/.exec(line)?.[1];
  if (whole) return whole;
  const text = line
    .trim()
    .replace(BULLET, '')
    .replace(/\[[a-z]{3,5}:\/\/[^[\]]*\](?=\()/i, '');
  const [first, second] = text.replace(/\s#\s.*/s, '').matchAll(LINK_START);
  if (!first && startsWithLink(text) && BARE_LINKS.test(text.replace(REMARK, ''))) throw new InputError(SEVERAL_LINKS);
  if (!first) return readUnenclosedLink(text);
  const isJoined = JOINED_LINKS.test(text.slice(first.index));
  if (isJoined || (second && /(?:[\s,;]["'<([`“‘«]?|\]\()$/.test(text.slice(0, second.index))))
    throw new InputError(SEVERAL_LINKS);

  if (/\b(curl|wget)\s+-\S|`(curl|wget)\s/.test(text.slice(0, first.index)))
    throw new InputError('There is other text before this command. Start the line with curl or wget.');

  const [opener, rest] = [text.charAt(first.index - 1), text.slice(first.index)];
  if (opener === '(') return readParenthesisedLink(rest);
  const closedAt = CLOSING_QUOTES[opener] ? rest.indexOf(CLOSING_QUOTES[opener]) : -1;
  return closedAt > 0 ? rest.slice(0, closedAt) : readUnenclosedLink(rest);
}

/** Returns a note for the user if it is not obvious how `link` was extracted from its line. Otherwise returns null. */
export function noteForLine(line: string, link: string): string | null {
  const at = line.lastIndexOf(link);
  const [before, after] = [line.slice(0, at), line.slice(at + link.length)];
  if (containsLink(`${before} ${after}`.replaceAll(link, ''))) return 'Another link on this line is skipped.';
  if (CHECKSUM.test(`${before} ${after}`))
    return 'The checksum on this line is ignored. To use it, add a header row with "url" and "checksum" columns.';
  if (link.includes(' ') && !CLOSING_QUOTES[before.slice(-1)]) return 'The spaces are treated as part of the link.';
  return /^[.,;:]? [^\t]*[\p{L}\d]/u.test(after.replace(/\s#\s.*/s, ''))
    ? 'The text after the link is ignored as a comment.'
    : null;
}
