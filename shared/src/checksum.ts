import { InputError } from './input-error.ts';
import { readLink } from './link.ts';
import { NOT_TEXT_MESSAGE } from './text-file.ts';

export const HASH_ALGORITHMS = ['md5', 'sha1', 'sha256', 'sha512'] as const;
export type HashAlgorithm = (typeof HASH_ALGORITHMS)[number];

export interface Checksum {
  algorithm: HashAlgorithm;
  hex: string;
  /** The file name on the checksum's line, or null if there is none. */
  file: string | null;
}

export const ALGORITHM_NAMES: Record<HashAlgorithm, string> = {
  md5: 'MD5',
  sha1: 'SHA-1',
  sha256: 'SHA-256',
  sha512: 'SHA-512',
};

const ALGORITHM_BY_HEX_LENGTH: Record<number, HashAlgorithm> = { 32: 'md5', 40: 'sha1', 64: 'sha256', 128: 'sha512' };
const SUPPORTED_ALGORITHMS_HINT =
  'Towline supports MD5, SHA-1, SHA-256 and SHA-512, which have 32, 40, 64 and 128 hex digits.';

const LABEL =
  /\b(md5|sha3[-_]\d+|sha-?512[/-]2\d\d|sha(?:2-|[-_ ])?(?:1|224|256|384|512)|blake\w*|b[23]sum|r(?:ipe)?md-?\d+)(?:sum)?\b/i;
/** Matches a heading such as certutil's "SHA256 hash of a.iso", which must not be mistaken for a file name. */
const CHECKSUM_HEADING = new RegExp(
  String.raw`${LABEL.source}[ -](?:hash|checksum|sum|digest|of|for)\b.* |^(?:hash|hachage|checksum) `,
  'i',
);
const GENERIC_LABEL = /^(?:checksum|hash|digest|fingerprint)$/i;
const HEX_RUN = /(?<![\da-z])(?:0x)?([\da-f]{32,})(?![\da-z])/i;
/** Hex digits in pairs or groups, as certutil and fingerprint dialogs print them. */
const GROUPED_HEX =
  /(?<![\da-z-])(?:[\da-f]{2}(?:[ :-][\da-f]{2}){15,}|[\da-f]{4}(?: {1,2}[\da-f]{4}){7,}|[\da-f]{8}(?: {1,2}[\da-f]{8}){3,})(?![\da-z])/i;
/** The Base64 form used by Subresource Integrity, and by the digest headers of HTTP and cloud storage services. */
const BASE64 =
  /^(?:(md5|sha-?\d+)[-=:]\s*:?)?([a-z\d+/]{22}==|[a-z\d+/]{27}=|[a-z\d+/]{43}=|[a-z\d+/]{64}|[a-z\d+/]{86}==):?$/i;
const BSD_LINE = /^([\w/-]+) ?\((.*)\) ?= ?([\da-f]{32,})$/i;
/** GNU tools start a line with a backslash if they have escaped a backslash or a line break in the file name. */
const ESCAPED_LINE = /^\\(?=[\da-f]{32,} |[\w/-]+ ?\()/i;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', '\\': '\\' };
/** One line of gpg's output: groups of 2, 4 or 8 hex digits. */
const DIGIT_GROUPS = /^(?:[\da-f]{2}(?:\s+[\da-f]{2})*|[\da-f]{4}(?:\s+[\da-f]{4})*|[\da-f]{8}(?:\s+[\da-f]{8})*)$/i;
/** A link to a checksum list, either alone or with a label as in Ansible's `sha512:URL`. */
const LIST_LINK = /^(?:\W*[a-z]{3,5}:\/\/|\s*(["']?)([a-z][\w-]{1,15})\s*[:=]\s*([a-z]+:\/\/.*)\1$)/i;
const MIN_HEX_LENGTH = 32;
const MAX_LINE_LENGTH = 4096;
/** The length of an MD5 checksum in Base64, which is the shortest supported form. */
const MIN_LINE_LENGTH = 24;

interface ChecksumLine {
  hex: string;
  label: string | undefined;
  file: string | undefined;
}

/** A checksum in groups of digits, which may continue on the next line. */
interface WrappedChecksum {
  firstLine: string;
  /** The text before the digits: `NAME:`, `NAME: SHA256 =`, or an empty string. */
  head: string;
  /** The number of digits in each group. Zero if only the name has been read so far. */
  groupSize: number;
  hex: string;
}

function base64ToHex(text: string): string {
  return Array.from(atob(text), (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('');
}

/**
 * Removes enclosing quotes, and unescapes the quotes inside: CSV doubles them, and JSON puts a backslash before them.
 */
function unquote(name: string): string {
  return /^"((?:[^"]|""|\\")+)"$/.exec(name)?.[1]?.replace(/["\\]"/g, '"') ?? name;
}

function fileNameAfterChecksum(before: string, after: string): string | undefined {
  const isInQuotes = before.split('"').length % 2 === 0;
  if (!isInQuotes) return /^(?:\s+\*?|[,;]\s*)(.+)/.exec(after)?.[1];
  // The quotes enclose either the checksum alone, as in CSV, or the checksum and the name, as in `echo "CHECKSUM NAME"
  // | shasum -c`.
  return /^"[\s,;]+(".+")$/.exec(after)?.[1] ?? /^(?:\s+\*?|[,;]\s*)([^"]+)/.exec(after)?.[1];
}

function readLine(line: string): ChecksumLine | null {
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
  const fileAfter = fileNameAfterChecksum(before, after);
  const fileBefore = /^(\S.*\.\w+"?)[\s:=,;]+"?$/.exec(before)?.[1];
  return {
    hex: (found[1] ?? found[0]).replace(/[ :-]/g, ''),
    label: fileBefore ? undefined : LABEL.exec(before)?.[1],
    file: fileBefore ?? fileAfter,
  };
}

function readWrapped(line: string): WrappedChecksum | null {
  const cut = Math.max(line.lastIndexOf(': '), line.lastIndexOf('= '), line.endsWith(':') ? line.length - 1 : -1) + 1;
  const [head, digits] = [line.slice(0, cut), line.slice(cut).trim()];
  if (digits === '' ? !head : !DIGIT_GROUPS.test(digits)) return null;
  const groups = digits.split(/\s+/);
  return { firstLine: line, head, groupSize: groups[0]?.length ?? 0, hex: groups.join('') };
}

function readHead(head: string): Omit<ChecksumLine, 'hex'> {
  const cut = head.lastIndexOf(':');
  const name = head.slice(0, Math.max(0, cut));
  const isFile =
    name !== '' && (LABEL.test(name) ? /\.\w+$/.test(name) && !CHECKSUM_HEADING.test(name) : !GENERIC_LABEL.test(name));
  return { label: LABEL.exec(isFile ? head.slice(cut) : head)?.[1], file: isFile ? name : undefined };
}

/**
 * Whether two consecutive lines are separate checksums. gpg writes long checksums in groups of eight digits, so such
 * lines are always joined. With smaller groups, two lines that each have a valid length are joined only if a label says
 * so.
 */
function areTwoChecksums(pending: WrappedChecksum, next: WrappedChecksum): boolean {
  const algorithm = ALGORITHM_BY_HEX_LENGTH[pending.hex.length];
  if (pending.groupSize === 8 || !algorithm || !ALGORITHM_BY_HEX_LENGTH[next.hex.length]) return false;
  const { label } = readHead(pending.head);
  return !label || algorithmOf(label) === algorithm;
}

/** Joins a wrapped checksum with the next line. Returns null if that line does not continue the checksum. */
function joinWrapped(pending: WrappedChecksum, next: WrappedChecksum): WrappedChecksum | null {
  if (pending.hex === '')
    return next.hex && !next.head.includes(':') ? { ...next, head: pending.head + next.head } : null;
  const isContinuation = next.head === '' && next.groupSize === pending.groupSize && !areTwoChecksums(pending, next);
  return isContinuation ? { ...pending, hex: pending.hex + next.hex } : null;
}

function finishWrapped({ firstLine, head, hex }: WrappedChecksum): ChecksumLine | null {
  if (hex.length < MIN_HEX_LENGTH) return readLine(firstLine);
  return head.includes(':') ? { hex, ...readHead(head) } : readLine(`${head} ${hex}`);
}

/** Yields at least once for each line. A wrapped checksum is yielded after its last line. */
function* parseLines(text: string): Generator<ChecksumLine | null> {
  let pending: WrappedChecksum | null = null;
  for (const [raw] of text.replace(/-----BEGIN PGP SIGNATURE-----.*/s, '').matchAll(/[^\r\n]+/g)) {
    const clean = raw.replace(/[\u200b\ufeff]+/g, '').trim();
    const line = clean.length > MAX_LINE_LENGTH || clean.startsWith('#') ? '' : clean.replaceAll('\u00a0', ' ');
    const next = readWrapped(line);
    const extended: WrappedChecksum | null = pending && (line === '' ? pending : next && joinWrapped(pending, next));
    if (pending && !extended) yield finishWrapped(pending);
    pending = extended ?? next;
    yield pending ? null : readLine(line);
  }
  if (pending) yield finishWrapped(pending);
}

function algorithmOf(label: string): HashAlgorithm | null {
  const name = label
    .toLowerCase()
    .replace(/^sha2-/, 'sha')
    .replace(/[-_ ]|sum$/g, '');
  return Object.hasOwn(ALGORITHM_NAMES, name) ? (name as HashAlgorithm) : null;
}

/** Returns the checksum, or a message that explains why the line is not a valid checksum. */
function toChecksum({ hex, label, file }: ChecksumLine): Checksum | string {
  const algorithm = ALGORITHM_BY_HEX_LENGTH[hex.length];
  const claimed = label && algorithmOf(label);
  if (label && !claimed) return `${label} is not supported. ${SUPPORTED_ALGORITHMS_HINT}`;
  if (!algorithm) return `This checksum has ${hex.length} hex digits. ${SUPPORTED_ALGORITHMS_HINT}`;
  if (claimed && claimed !== algorithm) {
    return `This checksum is labelled ${label}, but it has ${hex.length} hex digits, which is the length of ${ALGORITHM_NAMES[algorithm]}. Check that it is complete.`;
  }
  const name = file && unquote(file.trim()).replaceAll('\\', '/').replace(/^\.\//, '');
  return { algorithm, hex: hex.toLowerCase(), file: name && name !== '-' ? name : null };
}

/**
 * Yields a checksum or null for each line, so that a long list can be read in steps. Throws at the end if no checksum
 * was found.
 */
export function* checksumsByLine(text: string): Generator<Checksum | null> {
  let hasFound = false;
  let firstError: string | undefined;
  for (const found of parseLines(text)) {
    const result = found ? toChecksum(found) : null;
    if (typeof result === 'string') firstError ??= result;
    else hasFound ||= result !== null;
    yield typeof result === 'string' ? null : result;
  }
  if (!hasFound && text.includes('\0')) throw new InputError(`The checksum list ${NOT_TEXT_MESSAGE}`);
  if (!hasFound) throw new InputError(firstError ?? `No checksum was found in this text. ${SUPPORTED_ALGORITHMS_HINT}`);
}

/** Reads every checksum in the output of a checksum tool, or in a list such as SHA256SUMS. Throws if there is none. */
export function readChecksums(text: string): Checksum[] {
  return [...checksumsByLine(text)].filter((checksum) => checksum !== null);
}

/** Reads the checksum field, which contains either checksums or a link to a checksum list. */
export function readChecksumField(text: string): Checksum[] | URL {
  const [start, , label, link = text] = LIST_LINK.exec(text.trim()) ?? [];
  if (!start || (label && !LABEL.test(label))) return readChecksums(text);
  if (label && !algorithmOf(label)) throw new InputError(`${label} is not supported. ${SUPPORTED_ALGORITHMS_HINT}`);
  return readLink(link);
}
