import { InputError } from './input-error.ts';
import { readLink } from './link.ts';
import { HOLDS_NUL } from './text-file.ts';

export const HASH_ALGORITHMS = ['md5', 'sha1', 'sha256', 'sha512'] as const;
export type HashAlgorithm = (typeof HASH_ALGORITHMS)[number];

export interface Checksum {
  algorithm: HashAlgorithm;
  hex: string;
  /** The file that its line names, if it names one. */
  file: string | null;
}

export const ALGORITHM_NAMES: Record<HashAlgorithm, string> = {
  md5: 'MD5',
  sha1: 'SHA-1',
  sha256: 'SHA-256',
  sha512: 'SHA-512',
};

const BY_HEX_LENGTH: Record<number, HashAlgorithm> = { 32: 'md5', 40: 'sha1', 64: 'sha256', 128: 'sha512' };
const SUPPORTED = 'Towline checks MD5, SHA-1, SHA-256 and SHA-512, which have 32, 40, 64 and 128 hex digits.';

const LABEL =
  /\b(md5|sha3[-_]\d+|sha-?512[/-]2\d\d|sha(?:2-|[-_ ])?(?:1|224|256|384|512)|blake\w*|b[23]sum|r(?:ipe)?md-?\d+)(?:sum)?\b/i;
/** Words that speak of a file's checksum, as certutil's do, and so are more than the file's name. */
const ABOUT_A_FILE = new RegExp(
  String.raw`${LABEL.source}[ -](?:hash|checksum|sum|digest|of|for)\b.* |^(?:hash|hachage|checksum) `,
  'i',
);
const NO_FILE = /^(?:checksum|hash|digest|fingerprint)$/i;
const HEX_RUN = /(?<![\da-z])(?:0x)?([\da-f]{32,})(?![\da-z])/i;
/** Pairs or groups of digits, as certutil and fingerprint dialogs print them. */
const GROUPED_HEX =
  /(?<![\da-z-])(?:[\da-f]{2}(?:[ :-][\da-f]{2}){15,}|[\da-f]{4}(?: {1,2}[\da-f]{4}){7,}|[\da-f]{8}(?: {1,2}[\da-f]{8}){3,})(?![\da-z])/i;
/** Subresource Integrity, and the digest headers of HTTP and cloud stores. */
const BASE64 =
  /^(?:(md5|sha-?\d+)[-=:]\s*:?)?([a-z\d+/]{22}==|[a-z\d+/]{27}=|[a-z\d+/]{43}=|[a-z\d+/]{64}|[a-z\d+/]{86}==):?$/i;
const BSD_LINE = /^([\w/-]+) ?\((.*)\) ?= ?([\da-f]{32,})$/i;
/** GNU's tools begin a line with a backslash if they have escaped a backslash or a line break in its name. */
const ESCAPED_LINE = /^\\(?=[\da-f]{32,} |[\w/-]+ ?\()/i;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', '\\': '\\' };
/** What gpg puts on one line: groups of 2, 4 or 8 digits. */
const GROUPS = /^(?:[\da-f]{2}(?:\s+[\da-f]{2})*|[\da-f]{4}(?:\s+[\da-f]{4})*|[\da-f]{8}(?:\s+[\da-f]{8})*)$/i;
/** `sha512:URL`, as Ansible writes it, or the link alone. */
const LIST_LINK = /^(?:\W*[a-z]{3,5}:\/\/|\s*(["']?)([a-z][\w-]{1,15})\s*[:=]\s*([a-z]+:\/\/.*)\1$)/i;
const MIN_HEX_LENGTH = 32;
const LONGEST_LINE = 4096;
/** An MD5 in base64. */
const MIN_LINE_LENGTH = 24;

interface Line {
  hex: string;
  label: string | undefined;
  file: string | undefined;
}

/** Digits in groups, which can go on in the next line. */
interface Wrapped {
  firstLine: string;
  /** What stands before the digits: `NAME:`, `NAME: SHA256 =`, or nothing. */
  head: string;
  /** Zero while only the name has come. */
  groupSize: number;
  hex: string;
}

function base64ToHex(text: string): string {
  return Array.from(atob(text), (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('');
}

/** Drops enclosing quotes. Between them, CSV doubles a quote and JSON escapes it. */
function unquoted(name: string): string {
  return /^"((?:[^"]|""|\\")+)"$/.exec(name)?.[1]?.replace(/["\\]"/g, '"') ?? name;
}

function nameAfter(before: string, after: string): string | undefined {
  const isInQuotes = before.split('"').length % 2 === 0;
  if (!isInQuotes) return /^(?:\s+\*?|[,;]\s*)(.+)/.exec(after)?.[1];
  // The quotes enclose the checksum alone, as in CSV, or also the name, as in `echo "CHECKSUM NAME" | shasum -c`.
  return /^"[\s,;]+(".+")$/.exec(after)?.[1] ?? /^(?:\s+\*?|[,;]\s*)([^"]+)/.exec(after)?.[1];
}

function readLine(line: string): Line | null {
  if (line.length < MIN_LINE_LENGTH) return null;
  if (ESCAPED_LINE.test(line)) {
    const found = readLine(line.slice(1));
    return found && { ...found, file: found.file?.replace(/\\(.)/g, (all, letter: string) => ESCAPES[letter] ?? all) };
  }
  const bsd = BSD_LINE.exec(line);
  if (bsd?.[3]) return { label: bsd[1], file: bsd[2], hex: bsd[3] };

  const base64 = BASE64.exec(line);
  if (base64?.[2] && !/^[\da-f]+$/i.test(base64[2]))
    return { label: base64[1], file: undefined, hex: base64ToHex(base64[2]) };

  const found = HEX_RUN.exec(line) ?? GROUPED_HEX.exec(line);
  if (!found) return null;
  const before = line.slice(0, found.index);
  const after = line.slice(found.index + found[0].length);
  const fileAfter = nameAfter(before, after);
  const fileBefore = /^(\S.*\.\w+"?)[\s:=,;]+"?$/.exec(before)?.[1];
  return {
    hex: (found[1] ?? found[0]).replace(/[ :-]/g, ''),
    label: fileBefore ? undefined : LABEL.exec(before)?.[1],
    file: fileBefore ?? fileAfter,
  };
}

function readWrapped(line: string): Wrapped | null {
  const cut = Math.max(line.lastIndexOf(': '), line.lastIndexOf('= '), line.endsWith(':') ? line.length - 1 : -1) + 1;
  const [head, digits] = [line.slice(0, cut), line.slice(cut).trim()];
  if (digits === '' ? !head : !GROUPS.test(digits)) return null;
  const groups = digits.split(/\s+/);
  return { firstLine: line, head, groupSize: groups[0]?.length ?? 0, hex: groups.join('') };
}

function readHead(head: string): Omit<Line, 'hex'> {
  const cut = head.lastIndexOf(':');
  const name = head.slice(0, Math.max(0, cut));
  const isFile =
    name !== '' && (LABEL.test(name) ? /\.\w+$/.test(name) && !ABOUT_A_FILE.test(name) : !NO_FILE.test(name));
  return { label: LABEL.exec(isFile ? head.slice(cut) : head)?.[1], file: isFile ? name : undefined };
}

/** gpg writes its long checksums in groups of eight. In smaller groups, two whole ones are one only if a label says so. */
function areTwoChecksums(open: Wrapped, next: Wrapped): boolean {
  const algorithm = BY_HEX_LENGTH[open.hex.length];
  if (open.groupSize === 8 || !algorithm || !BY_HEX_LENGTH[next.hex.length]) return false;
  const { label } = readHead(open.head);
  return !label || algorithmOf(label) === algorithm;
}

/** Null if the next line does not go on with this checksum. */
function joined(open: Wrapped, next: Wrapped): Wrapped | null {
  if (open.hex === '') return next.hex && !next.head.includes(':') ? { ...next, head: open.head + next.head } : null;
  const goesOn = next.head === '' && next.groupSize === open.groupSize && !areTwoChecksums(open, next);
  return goesOn ? { ...open, hex: open.hex + next.hex } : null;
}

function unwrapped({ firstLine, head, hex }: Wrapped): Line | null {
  if (hex.length < MIN_HEX_LENGTH) return readLine(firstLine);
  return head.includes(':') ? { hex, ...readHead(head) } : readLine(`${head} ${hex}`);
}

/** Yields at least once for each line. A checksum that is wrapped comes after its last line. */
function* linesOf(text: string): Generator<Line | null> {
  let open: Wrapped | null = null;
  for (const [raw] of text.replace(/-----BEGIN PGP SIGNATURE-----.*/s, '').matchAll(/[^\r\n]+/g)) {
    const clean = raw.replace(/[\u200b\ufeff]+/g, '').trim();
    const line = clean.length > LONGEST_LINE || clean.startsWith('#') ? '' : clean.replaceAll('\u00a0', ' ');
    const next = readWrapped(line);
    const longer: Wrapped | null = open && (line === '' ? open : next && joined(open, next));
    if (open && !longer) yield unwrapped(open);
    open = longer ?? next;
    yield open ? null : readLine(line);
  }
  if (open) yield unwrapped(open);
}

function algorithmOf(label: string): HashAlgorithm | null {
  const name = label
    .toLowerCase()
    .replace(/^sha2-/, 'sha')
    .replace(/[-_ ]|sum$/g, '');
  return Object.hasOwn(ALGORITHM_NAMES, name) ? (name as HashAlgorithm) : null;
}

/** The checksum, or the reason why this is none. */
function toChecksum({ hex, label, file }: Line): Checksum | string {
  const algorithm = BY_HEX_LENGTH[hex.length];
  const claimed = label && algorithmOf(label);
  if (label && !claimed) return `${label} is not supported. ${SUPPORTED}`;
  if (!algorithm) return `This checksum has ${hex.length} hex digits. ${SUPPORTED}`;
  if (claimed && claimed !== algorithm) {
    return `This is labelled ${label}, but its ${hex.length} hex digits make it ${ALGORITHM_NAMES[algorithm]}. Is it cut short?`;
  }
  const name = file && unquoted(file.trim()).replaceAll('\\', '/').replace(/^\.\//, '');
  return { algorithm, hex: hex.toLowerCase(), file: name && name !== '-' ? name : null };
}

/** Yields the checksum of each line, or null, so that a long list can be read in steps. Throws if there was none. */
export function* checksumsByLine(text: string): Generator<Checksum | null> {
  let hasFound = false;
  let firstFault: string | undefined;
  for (const found of linesOf(text)) {
    const result = found ? toChecksum(found) : null;
    if (typeof result === 'string') firstFault ??= result;
    else hasFound ||= result !== null;
    yield typeof result === 'string' ? null : result;
  }
  if (!hasFound && text.includes('\0')) throw new InputError(`It ${HOLDS_NUL}`);
  if (!hasFound) throw new InputError(firstFault ?? `No checksum was found in this. ${SUPPORTED}`);
}

/** Reads every checksum in the output of a checksum tool, or in a list such as SHA256SUMS. There is at least one. */
export function readChecksums(text: string): Checksum[] {
  return [...checksumsByLine(text)].filter((checksum) => checksum !== null);
}

/** The checksum field holds either checksums or the link to a list of them. */
export function readChecksumField(text: string): Checksum[] | URL {
  const [start, , label, link = text] = LIST_LINK.exec(text.trim()) ?? [];
  if (!start || (label && !LABEL.test(label))) return readChecksums(text);
  if (label && !algorithmOf(label)) throw new InputError(`${label} is not supported. ${SUPPORTED}`);
  return readLink(link);
}
