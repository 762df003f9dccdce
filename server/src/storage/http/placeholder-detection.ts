// Detects replies that contain a web page or a notice instead of the file.

import { isUtf8 } from 'node:buffer';
import { lookup as typeOfName } from 'mime-types';
import { type ChunkStream, KiB, peek } from '../../lib/bytes.ts';
import { lastSegmentOf } from '../../model/file-name.ts';

export const BYTES_TO_RECOGNISE = 512;

const HTML_TYPE = /^(text\/html|application\/xhtml\+xml)$/;
const PROLOGUE = /^(?:\xef\xbb\xbf|\s|<\?xml[^>]*>|<!--.*?-->)*/s;
const HTML_TAG =
  /^<(!doctype\s+html|!--|html|head|body|meta|title|script|link|style|div|form|h\d|p|a|b|br|table|center|iframe|span|font|main|section|pre)[\s>/]/i;
const DOCUMENT_TAG = /^<(!doctype\s+html|html)[\s>]/i;
/**
 * File types that are never HTML. Old Word and Excel formats are excluded, because many "exports" in those formats are
 * really HTML.
 */
const NEVER_HTML =
  /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip|gzip|octet-stream|java-archive|epub|vnd\.(openxml|oasis|android|rar)|x-(tar|xz|bzip|7z|rar|iso|apple|debian|redhat|msdos|msdownload))/;

export interface PageHints {
  /** The name that the user requested, if any. The name in the user's link is expected too. */
  askedName: string | null;
  urls: URL[];
  name: string;
  type: string;
  /** The site sent the reply as an attachment with a file name. */
  namedAttachment: boolean;
  head: Buffer;
}

export function isPageName(name: string): boolean {
  return HTML_TYPE.test(typeOfName(name) || '');
}

/**
 * Whether the user requested a web page, by its name or as a site's front page, and was not redirected to a different
 * page.
 */
export function wantsPage({ askedName, urls }: PageHints): boolean {
  const [first, last] = [urls[0], urls.at(-1)];
  if (askedName && isPageName(askedName)) return true;
  if (!first || !last) return false;
  const requestedName = lastSegmentOf(first);
  if (requestedName === '') return first.search === '' && last.pathname === '/';
  return isPageName(requestedName) && [lastSegmentOf(last), `${lastSegmentOf(last)}.html`].includes(requestedName);
}

/**
 * Whether the reply is a web page rather than a file. The content type alone is not enough, because server scripts send
 * files as text/html.
 */
export function isPage(hints: PageHints): boolean {
  if (hints.namedAttachment || hints.head.length === 0) return false;
  const text = hints.head.toString('latin1');
  const start = text.replace(PROLOGUE, '');
  const isLabelledHtml = HTML_TYPE.test(hints.type);
  if (!isLabelledHtml && !DOCUMENT_TAG.test(start)) return false;
  const expected = [hints.askedName ?? '', hints.name, ...hints.urls.slice(0, 1).map(lastSegmentOf)];
  const expectsBinary = expected.some((name) => NEVER_HTML.test(typeOfName(name) || ''));
  if (!isLabelledHtml) return expectsBinary;
  const isPlainText = /^[\s\x20-\x7e]*$/.test(text) && !text.startsWith('%PDF');
  return start === '' || HTML_TAG.test(start) || start.startsWith('<!--') || (expectsBinary && isPlainText);
}

// The rest of this file detects a short text, a JSON error or an LFS pointer that was sent with status 200 instead of
// the file.

const MAX_TEXT_BYTES = 64 * KiB;
const QUOTED_LENGTH = 120;
const LFS_POINTER = /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/;
/**
 * Formats with a magic number, whose files are never pure text. A PDF or a Debian package can be, so TEXTUAL_SIGNATURE
 * exempts them.
 */
const BINARY_FORMAT = new RegExp(
  `\\.(${[
    'zip|gz|tgz|bz2|tbz2?|xz|txz|zst|lz4|lzma|7z|rar|tar|cab|iso|dmg|qcow2',
    'jar|war|whl|apk|deb|rpm|msi|exe|dll|wasm|appimage',
    'pdf|epub|docx|xlsx|pptx|odt|ods|odp',
    'png|jpe?g|gif|webp|tiff?|heic|avif|psd|woff2?|ttf|otf',
    'mp3|m4[abv]|mp4|mov|mkv|webm|avi|wav|flac|ogg|opus',
    'parquet|npy|npz|h5|hdf5|gguf|safetensors|sqlite3?|bam',
  ].join('|')})$`,
  'i',
);
const TEXTUAL_SIGNATURE = /%PDF-\d|^!<arch>\n/;

/** Whether the bytes are UTF-8 text, or mostly ASCII as in the older Western charsets. */
function isText(bytes: Buffer, isPartial: boolean): boolean {
  const text = bytes.toString('latin1');
  if (/[^\t\n\r\x20-\x7e\x80-\xff]/.test(text)) return false;
  return isPartial || isUtf8(bytes) || text.replace(/[^\x80-\xff]+/g, '').length * 10 <= text.length;
}

/**
 * `text` is the whole body if it is text of less than `maxBytes`, and otherwise null. `stream` still yields the whole
 * body.
 */
export async function peekText(
  head: Buffer,
  body: ChunkStream,
  maxBytes: number,
): Promise<{ text: Buffer | null; stream: ChunkStream }> {
  if (!isText(head, true)) return { text: null, stream: body };
  const { head: whole, stream } = await peek(body, maxBytes);
  return { text: whole.length < maxBytes && isText(whole, false) ? whole : null, stream };
}

/** Formats text for an error message. Query strings are removed, because links may be signed. */
function excerptOf(bytes: Buffer): string {
  const words = bytes
    .toString()
    .replace(/\?\S+/g, '?…')
    .replace(/[\s\p{C}]+/gu, ' ')
    .trim();
  return words.length > QUOTED_LENGTH ? `${words.slice(0, QUOTED_LENGTH).toWellFormed()}…` : words;
}

/**
 * `finding` describes the body if it cannot be a file with any of these names, and is otherwise null. `head` is the
 * start of `body`. `stream` still yields the whole body.
 */
export async function detectTextPlaceholder(
  names: string[],
  head: Buffer,
  body: ChunkStream,
): Promise<{ finding: string | null; stream: ChunkStream }> {
  if (LFS_POINTER.test(head.toString('latin1')))
    return { finding: `a Git LFS pointer instead of the actual file: "${excerptOf(head)}"`, stream: body };
  const format = names.map((name) => BINARY_FORMAT.exec(name)?.[0]).find(Boolean);
  if (!format || head.length === 0 || TEXTUAL_SIGNATURE.test(head.toString('latin1')))
    return { finding: null, stream: body };
  const { text, stream } = await peekText(head, body, MAX_TEXT_BYTES);
  return { finding: text && `a short text instead of a ${format} file: "${excerptOf(text)}"`, stream };
}
