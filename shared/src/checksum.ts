import { InputError } from './input-error.ts';
import { readLink } from './link.ts';

export type HashAlgorithm = 'md5' | 'sha1' | 'sha256' | 'sha512';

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
  /\b(md5|sha3[-_]\d+|sha-?512[/-]2\d\d|sha(?:2-|[-_ ])?(?:1|224|256|384|512)|blake\w*|b[23]sum|ripemd-?\d+)(?:sum)?\b/i;
const HEX_RUN = /(?<![\da-z])(?:0x)?([\da-f]{32,})(?![\da-z])/i;
/** Pairs or groups of digits, as certutil and fingerprint dialogs print them. */
const GROUPED_HEX =
  /(?<![\da-z-])(?:[\da-f]{2}(?:[ :-][\da-f]{2}){15,}|[\da-f]{4}(?: {1,2}[\da-f]{4}){7,}|[\da-f]{8}(?: {1,2}[\da-f]{8}){3,})(?![\da-z])/i;
/** Subresource Integrity, and the digest headers of HTTP and cloud stores. */
const BASE64 =
  /^(?:(md5|sha-?\d+)[-=:]\s*:?)?([a-z\d+/]{22}==|[a-z\d+/]{27}=|[a-z\d+/]{43}=|[a-z\d+/]{64}|[a-z\d+/]{86}==):?$/i;
const BSD_LINE = /^\\?([\w/-]+) ?\((.*)\) ?= ?([\da-f]{32,})$/i;
const LONGEST_LINE = 4096;
/** An MD5 in base64. */
const MIN_LINE_LENGTH = 24;

interface Line {
  hex: string;
  label: string | undefined;
  file: string | undefined;
}

function base64ToHex(text: string): string {
  return Array.from(atob(text), (byte) => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('');
}

function readLine(line: string): Line | null {
  if (line.length < MIN_LINE_LENGTH) return null;
  const bsd = BSD_LINE.exec(line);
  if (bsd?.[3]) return { label: bsd[1], file: bsd[2], hex: bsd[3] };

  const base64 = BASE64.exec(line);
  if (base64?.[2] && !/^[\da-f]+$/i.test(base64[2]))
    return { label: base64[1], file: undefined, hex: base64ToHex(base64[2]) };

  const found = HEX_RUN.exec(line) ?? GROUPED_HEX.exec(line);
  if (!found) return null;
  const before = line.slice(0, found.index);
  const after = line.slice(found.index + found[0].length);
  const fileAfter = /^(?:\s+\*?|[,;]\s*)([^"]+)/.exec(after)?.[1];
  const fileBefore = /^(\S.*\.\w+)[\s:=,;]+$/.exec(before)?.[1];
  return {
    hex: (found[1] ?? found[0]).replace(/[ :-]/g, ''),
    label: fileBefore ? undefined : LABEL.exec(before)?.[1],
    file: fileBefore ?? fileAfter,
  };
}

/** The checksum, or the reason why this is none. */
function toChecksum({ hex, label, file }: Line): Checksum | string {
  const algorithm = BY_HEX_LENGTH[hex.length];
  const claimed = label
    ?.toLowerCase()
    .replace(/^sha2-/, 'sha')
    .replace(/[-_ ]/g, '');
  if (claimed && !Object.hasOwn(ALGORITHM_NAMES, claimed)) return `${label} is not supported. ${SUPPORTED}`;
  if (!algorithm) return `This checksum has ${hex.length} hex digits. ${SUPPORTED}`;
  if (claimed && claimed !== algorithm) {
    return `This is labelled ${label}, but its ${hex.length} hex digits make it ${ALGORITHM_NAMES[algorithm]}. Is it cut short?`;
  }
  const name = file?.trim().replaceAll('\\', '/').replace(/^\.\//, '');
  return { algorithm, hex: hex.toLowerCase(), file: name && name !== '-' ? name : null };
}

/** Yields the checksum of each line, or null, so that a long list can be read in steps. Throws if there was none. */
export function* checksumsByLine(text: string): Generator<Checksum | null> {
  let hasFound = false;
  let firstFault: string | undefined;
  for (const [raw] of text.replace(/-----BEGIN PGP SIGNATURE-----.*/s, '').matchAll(/[^\r\n]+/g)) {
    const line = raw.replace(/[\u200b\ufeff]+/g, '').trim();
    const found = line.length <= LONGEST_LINE && !line.startsWith('#') && readLine(line.replaceAll('\u00a0', ' '));
    const result = found ? toChecksum(found) : null;
    if (typeof result === 'string') firstFault ??= result;
    else hasFound ||= result !== null;
    yield typeof result === 'string' ? null : result;
  }
  if (!hasFound) throw new InputError(firstFault ?? `No checksum was found in this. ${SUPPORTED}`);
}

/** Reads every checksum in the output of a checksum tool, or in a list such as SHA256SUMS. There is at least one. */
export function readChecksums(text: string): Checksum[] {
  return [...checksumsByLine(text)].filter((checksum) => checksum !== null);
}

/** The checksum field holds either checksums or the link to a list of them. */
export function readChecksumField(text: string): Checksum[] | URL {
  return /^\W*https?:\/\//i.test(text) ? readLink(text) : readChecksums(text);
}
