// Parses single lines of an FTP listing. Lines are Latin-1 text here, so that every byte of a name is preserved.

import { copyOf } from '../../lib/copy-text.ts';

/** One line of a listing. */
export interface ListingLine {
  /** The rest of the line after the details. `possibleNames` returns the names that this text can represent. */
  text: string;
  /** `other` is a device, a socket or a pipe. */
  kind: 'file' | 'folder' | 'link' | 'other' | 'unknown';
  /** Null if the line has no exact size. */
  size: number | null;
  /**
   * In MDTM format. Dates from LIST are not used, because they have no time zone and omit the time after six months.
   */
  modified: string;
  /** The text is exactly the name, without padding or a link target. */
  isExact: boolean;
}

/** Null for a line that represents the folder itself or its parent. */
export type LineResult = ListingLine | null | 'unreadable';

const ARROW = ' -> ';
const MAX_PADDING = 16;
const MAX_ARROWS = 4;

const NON_ASCII = '[\\x80-\\xff]';
/** A month name in any language. */
const MONTH = '\\d{0,2}[^\\d ]{1,24}';
const DAY = `\\d{1,2}(?:\\.|${NON_ASCII}{1,4})?`;
const TIME_OR_YEAR = `(?:\\d\\d:\\d\\d:\\d\\d \\d{4}|\\d{1,2}:\\d\\d(?::\\d\\d)?|\\d{4}${NON_ASCII}{0,4})`;
const ISO_DATE = '\\d{4}-\\d\\d-\\d\\d(?:[ T]\\d\\d:\\d\\d(?::\\d\\d(?:\\.\\d+)?(?: ?[-+]\\d{4})?)?)?';
const DATE = `(?:(?:${MONTH} +${DAY}|${DAY} +${MONTH}) +${TIME_OR_YEAR}|${ISO_DATE})`;
/** Permissions in Unix or NetWare format. */
const PERMISSIONS = '(?<type>[-a-zA-Z?])(?:[-a-zA-Z]{9}[@+.*]?| ?\\[[-A-Z]+\\])';

/** The link count, owner and group come between the permissions and the size. Any of them may be missing. */
function unixStyle(words: string, after = ''): RegExp {
  return new RegExp(`^${PERMISSIONS}\\d*(?: +[^ ]+){${words}}? +(?<size>[^ ]{0,64}\\d[kKMGTP]?) +${DATE} ${after}`);
}

const STYLES = [
  // In "1 ftp 12 2048 Mar 3 10:00", the owner, group and size could be mistaken for a date.
  unixStyle('0,1', `(?! *${DATE} )`),
  unixStyle('2,12'),
  // Windows pads `<DIR>` to the width of a size.
  /^\d{2,4}[-/.]\d\d[-/.]\d{2,4} +\d{1,2}:\d\d(?::\d\d)?(?: ?[AP]M)? +(?:(?<type><[A-Z]+>) {1,10}|(?<size>\d[\d,.]*) )/i,
];

const KINDS = new Map<string, ListingLine['kind']>([
  ...['-', 'f', 'file'].map((type) => [type, 'file'] as const),
  ...['d', 'dir', '<dir>'].map((type) => [type, 'folder'] as const),
  ...['l', '<junction>', '<symlink>', '<symlinkd>'].map((type) => [type, 'link'] as const),
  ...['b', 'c', 'p', 's'].map((type) => [type, 'other'] as const),
]);

function parseSize(text = ''): number | null {
  return /^(\d{1,15}|\d{1,3}([,.]\d{3}){1,4})$/.test(text) ? Number(text.replace(/\D/g, '')) : null;
}

function toLineResult(text: string, { kind, size, modified, isExact }: Omit<ListingLine, 'text'>): LineResult {
  // No command can contain such a name. The line may also be several lines with unusual line endings.
  if (text === '' || /[\r\0]/.test(text)) return 'unreadable';
  if ((isExact ? /^\.\.?$/ : /^ *\.\.?$/).test(text)) return null;
  return { text: copyOf(text), kind, size, modified: copyOf(modified.slice(0, 14)), isExact };
}

/**
 * Parses an MLSD line (RFC 3659, section 7). A fact's value may contain spaces, and some servers omit the last
 * semicolon.
 */
export function parseMlsdLine(line: string): LineResult {
  const start = /^(?:[^ ;=]+=[^;]*;)*(?:[^ ;=]+=[^ ;]*)? /.exec(line)?.[0];
  if (!start) return 'unreadable';
  const facts = start.slice(0, -1).toLowerCase();
  const [type = '', size, modified = ''] = [/(?:^|;)type=([^;]*)/, /(?:^|;)size=([^;]*)/, /(?:^|;)modify=([^;]*)/].map(
    (fact) => fact.exec(facts)?.[1],
  );
  if (type === 'cdir' || type === 'pdir') return null;
  const kind = /link/.test(type) ? 'link' : type.startsWith('os.') ? 'other' : (KINDS.get(type) ?? 'unknown');
  return toLineResult(line.slice(start.length), { kind, size: parseSize(size), modified, isExact: true });
}

/** Parses the Easily Parsed List Format: a plus sign, facts, a tab and the name. */
function parseEplfLine(line: string): LineResult {
  const tab = line.indexOf('\t');
  if (tab < 0) return 'unreadable';
  const facts = line.slice(1, tab).split(',');
  const kind = facts.includes('/') === facts.includes('r') ? 'unknown' : facts.includes('/') ? 'folder' : 'file';
  const size = parseSize(facts.find((fact) => fact.startsWith('s'))?.slice(1));
  return toLineResult(line.slice(tab + 1), { kind, size, modified: '', isExact: true });
}

/** Parses a LIST line in Unix, NetWare, Windows or EPLF style. */
export function parseListLine(line: string): LineResult {
  if (line.startsWith('+')) return parseEplfLine(line);
  for (const style of STYLES) {
    const match = style.exec(line);
    if (!match) continue;
    const { type = '-', size } = match.groups ?? {};
    const kind = KINDS.get(type.toLowerCase()) ?? 'unknown';
    return toLineResult(line.slice(match[0].length), { kind, size: parseSize(size), modified: '', isExact: false });
  }
  return 'unreadable';
}

/** Matches a line such as "total 8", in any language. Only a listing's first line can be its total. */
export function isTotalLine(line: string): boolean {
  return /^[a-z\x80-\xff]+:? \d[\d.,]*[kmgt]?$/i.test(line);
}

/**
 * Returns the names that a line can represent, longest first. Leading spaces may be padding or part of the name, and an
 * arrow may be part of a link's name or of its target.
 */
export function possibleNames({ text, kind, isExact }: ListingLine): string[] {
  if (isExact || (kind !== 'link' && !text.startsWith(' '))) return [text];
  const parts = kind === 'link' ? text.split(ARROW, MAX_ARROWS + 1) : [text];
  const padded = parts.length > 1 ? parts.slice(1).map((_part, index) => parts.slice(0, index + 1).join(ARROW)) : parts;
  return padded.reverse().flatMap((name) => {
    const padding = Math.max(0, name.search(/[^ ]/));
    const cuts = padding > MAX_PADDING ? [0, padding] : Array.from({ length: padding + 1 }, (_none, cut) => cut);
    return cuts.map((cut) => name.slice(cut));
  });
}
