// Content-Disposition is parsed here because libraries follow the RFC and reject everything else, while sites send
// whatever browsers accept.
import { isUtf8 } from 'node:buffer';
import { normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { extension as extensionOfType } from 'mime-types';
import { lastSegmentOf, percentDecode, sanitizeFileName, splitExtension } from '../../model/file-name.ts';
import { trimHeader } from '../../net/http-headers.ts';

/** Far longer than any name needs. It limits the work that a site can cause. */
const MAX_HEADER = 8192;
/** A quoted value runs to the quote that ends the parameter, so that unescaped quotes inside it are kept. */
const PARAMETER = /(?:^|[;, \t])([\w*-]+)[ \t]*=[ \t]*(?:"((?:\\.|[^\\])*?\\?)"[ \t]*(?=[;,]|$| [\w*-]+=)|"?([^;]*))/gs;
const EXTENDED_VALUE = /^([^']*)'[^']*'(.*)$/s;
const ENCODED_WORD = /=\?([^?*]+)[^?]*\?([bq])\?([^?]*)\?=(?:\s+(?==\?))?/gi;

/** Without a charset, bytes are decoded as browsers do: as UTF-8 if they are valid, otherwise as Windows-1252. */
function decodeText(bytes: Buffer, charset = ''): string {
  return new TextDecoder(normalizeEncoding(charset) ?? (isUtf8(bytes) ? 'utf-8' : 'windows-1252')).decode(bytes);
}

function percentBytes(text: string): Buffer {
  return Buffer.from(
    text.replace(/%([\da-f]{2})/gi, (_escape, hex: string) => String.fromCharCode(Number.parseInt(hex, 16))),
    'latin1',
  );
}

function parametersOf(header: string): Map<string, string> {
  const parameters = new Map<string, string>();
  for (const [, name = '', quoted, bare = ''] of header.matchAll(PARAMETER)) {
    // Only `\"` and `\\` are treated as escapes, because sites also send unescaped Windows paths.
    const value = quoted?.replace(/\\(["\\])/g, '$1') ?? trimHeader(bare).replace(/, ?(attachment|inline)$/i, '');
    if (!parameters.has(name.toLowerCase())) parameters.set(name.toLowerCase(), value);
  }
  return parameters;
}

/**
 * Decodes `charset'language'percent-encoded` (RFC 8187). Returns an empty string if the bytes are invalid in that
 * charset.
 */
function extendedName(value: string): string {
  const [, charset, encoded = value] = EXTENDED_VALUE.exec(value) ?? [];
  const name = decodeText(percentBytes(encoded), charset);
  return name.includes('\ufffd') ? '' : name;
}

/** Decodes `filename*0*=…; filename*1=…` (RFC 2231). */
function continuedName(parameters: Map<string, string>): string {
  let joined = '';
  for (let index = 0; ; index += 1) {
    const part = parameters.get(`filename*${index}*`) ?? parameters.get(`filename*${index}`)?.replaceAll('%', '%25');
    if (part === undefined) return extendedName(joined);
    joined += part;
  }
}

function plainName(value: string): string {
  const text = decodeText(Buffer.from(value.replace(/^'(.+)'$/s, '$1'), 'latin1'));
  // Decode MIME encoded words such as `=?UTF-8?B?…?=` (RFC 2047).
  const withDecodedWords = text.replace(ENCODED_WORD, (_word, charset: string, kind: string, data: string) =>
    decodeText(
      kind.toLowerCase() === 'b'
        ? Buffer.from(data, 'base64')
        : percentBytes(data.replaceAll('_', ' ').replace(/=(?=[\da-f]{2})/gi, '%')),
      charset,
    ),
  );
  return percentDecode(withDecodedWords);
}

export interface Disposition {
  attachment: boolean;
  /** The name as the site sent it, which may include folders. Empty if the site sent none. */
  name: string;
}

/** Reads a Content-Disposition header, given as latin1. */
export function readDisposition(header: string): Disposition {
  if (header === '') return { attachment: false, name: '' };
  const parameters = parametersOf(header.slice(0, MAX_HEADER));
  const name =
    extendedName(parameters.get('filename*') ?? '') ||
    continuedName(parameters) ||
    plainName(parameters.get('filename') ?? '');
  return { attachment: /^\W*attachment/i.test(header), name };
}

/** A name with such an extension belongs to the script that sends the file, not to the file. */
const SCRIPT_EXTENSION = /\.(php\d?|aspx?|ashx|jsp|cgi|cfm|do|action)$/i;
const GENERIC_TYPES = [
  'application/octet-stream',
  'binary/octet-stream',
  'application/force-download',
  'application/x-msdownload',
];
/** Overrides for types whose first extension in the MIME registry is not the one in common use. */
const USUAL_EXTENSIONS: Record<string, string> = {
  'audio/mpeg': 'mp3',
  'audio/ogg': 'ogg',
  'video/quicktime': 'mov',
  'application/x-gzip': 'gz',
  'application/x-zip-compressed': 'zip',
};

export interface NameHints {
  dispositionName: string;
  /** The pasted link, followed by each URL that it redirected to. */
  urls: URL[];
  /** Lower case, without parameters. */
  type: string;
}

/** Also strips leading dots, so that a site cannot create a hidden file. */
function sanitizeName(name: string): string {
  return sanitizeFileName(
    (name.split(/[/\\]/).findLast((segment) => segment.trim() !== '') ?? '').replace(/^[.\s]+/, ''),
  );
}

export function hasFileExtension(name: string): boolean {
  return splitExtension(name).extension !== '' && !SCRIPT_EXTENSION.test(name);
}

function withExtension(name: string, type: string): string {
  if (hasFileExtension(name)) return name;
  const extension = USUAL_EXTENSIONS[type] ?? (GENERIC_TYPES.includes(type) ? false : extensionOfType(type));
  if (!extension) return name;
  // Sites send README, Makefile, SHA256SUMS and script sources as plain text, and those names need no extension.
  if (type === 'text/plain' && /[A-Z.]/.test(name)) return name;
  return sanitizeFileName(`${name.replace(SCRIPT_EXTENSION, '')}.${extension}`);
}

/** Returns the name to save the file under, and the other names that it had in the header and URLs. */
export function chooseName({ dispositionName, urls, type }: NameHints): { name: string; aliases: string[] } {
  const headerName = dispositionName && sanitizeName(dispositionName);
  const segments = urls.map(lastSegmentOf);
  const urlNames = segments
    .map(sanitizeName)
    .filter((name) => name !== '')
    .reverse();
  // A blob store names its files by hash, so an earlier URL with a real name is preferred to a later URL without one.
  const urlName = urlNames.find(hasFileExtension) ?? urlNames[0] ?? (type === 'text/html' ? 'index' : 'download');
  const name = splitExtension(headerName).extension ? headerName : withExtension(headerName || urlName, type);
  return {
    name,
    aliases: [...new Set([dispositionName, ...segments])].filter((alias) => alias !== '' && alias !== name),
  };
}
