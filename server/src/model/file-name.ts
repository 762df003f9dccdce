import { limits, RESERVED_PREFIX, utf8Length } from '@towline/shared';

/** Control characters, and the bidirectional marks that can disguise an extension. */
const HIDDEN_CHARACTERS = /[\p{Cc}\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]/gu;
const INVALID_ON_WINDOWS = /[<>:"/\\|?*]|\p{Cs}/gu;
const PLAIN_NAME = /^[\w.-]*$/;
const WINDOWS_DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i;
const EXTENSION = /(?<=.)(\.tar)?\.[\p{L}\d_+-]{1,16}$/iu;

/**
 * Thirty marks is Unicode's limit for stream-safe text. Normalizing a longer run of combining marks takes quadratic
 * time.
 */
const EXCESS_MARKS = /(\p{M}{30})\p{M}+/gu;

const encoder = new TextEncoder();

/** `src.tar.gz` has the extension `.tar.gz`. */
export function splitExtension(name: string): { stem: string; extension: string } {
  const extension = EXTENSION.exec(name)?.[0] ?? '';
  return { stem: name.slice(0, name.length - extension.length), extension };
}

/** Inserts `suffix` before the extension, and truncates the stem so that the name fits in `maxBytes`. */
export function withSuffix(name: string, suffix: string, maxBytes: number = limits.nameBytes): string {
  if (suffix === '' && Buffer.byteLength(name) <= maxBytes) return name.replace(/[. ]+$/, '');
  const { stem, extension } = splitExtension(name);
  const stemBuffer = new Uint8Array(maxBytes - utf8Length(suffix + extension));
  const truncatedStem = stem.slice(0, encoder.encodeInto(stem, stemBuffer).read);
  return (truncatedStem + suffix + extension).replace(/[. ]+$/, '');
}

export function normalizeUnicode(name: string): string {
  return name.replace(EXCESS_MARKS, '$1').normalize('NFC');
}

/**
 * Returns the closest name that Linux, macOS and Windows shares all accept. The result is empty if no character
 * remains.
 */
export function sanitizeFileName(name: string): string {
  const cleaned = PLAIN_NAME.test(name)
    ? name
    : normalizeUnicode(name)
        .replace(/[\t\r\n]+/g, ' ')
        .replace(HIDDEN_CHARACTERS, '')
        .replace(INVALID_ON_WINDOWS, '_')
        .trim();
  const truncated = withSuffix(cleaned, '');
  return WINDOWS_DEVICE.test(truncated) || truncated.startsWith(RESERVED_PREFIX)
    ? withSuffix(`_${truncated}`, '')
    : truncated;
}

/** Numbers a name as a browser does when the name is taken: `report (1).pdf`. Zero leaves the name unchanged. */
export function numberedName(name: string, number: number): string {
  return number === 0 ? name : withSuffix(name, ` (${number})`);
}

/** Decodes percent-encoding. A sequence that is not valid UTF-8 is left as it is. */
export function percentDecode(text: string): string {
  if (!text.includes('%')) return text;
  return text.replace(/(?:%[\da-f]{2})+/gi, (run) => {
    // Avoid `decodeURIComponent`: its exceptions are slow enough to matter in a long link.
    const bytes = Buffer.from(run.replaceAll('%', ''), 'hex');
    const decoded = bytes.toString();
    return decoded.includes('\ufffd') && !Buffer.from(decoded).equals(bytes) ? run : decoded;
  });
}

/** Returns the decoded last path segment, without the session id that some servers append to it. */
export function lastSegmentOf(url: URL): string {
  const segments = url.pathname.replace(/;[a-z_]{0,8}sess(ion)?_?id=[^/]*/gi, '').split('/');
  return percentDecode(segments.findLast((segment) => segment !== '') ?? '');
}
