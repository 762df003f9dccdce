// Replies that are a page or a notice in place of the file.

import { isUtf8 } from 'node:buffer';
import { lookup as typeOfName } from 'mime-types';
import { lastSegmentOf } from '../../core/file-name.ts';
import { type ChunkStream, KiB, peek } from '../../lib/bytes.ts';

export const BYTES_TO_RECOGNISE = 512;

const HTML_TYPE = /^(text\/html|application\/xhtml\+xml)$/;
const PROLOGUE = /^(?:\xef\xbb\xbf|\s|<\?xml[^>]*>|<!--.*?-->)*/s;
const HTML_TAG =
  /^<(!doctype\s+html|!--|html|head|body|meta|title|script|link|style|div|form|h\d|p|a|b|br|table|center|iframe|span|font|main|section|pre)[\s>/]/i;
const DOCUMENT_TAG = /^<(!doctype\s+html|html)[\s>]/i;
/** Types of file that are never HTML. Old Word and Excel files are not among them: many "exports" are HTML. */
const NEVER_HTML =
  /^(audio|video|font)\/|^image\/(?!svg)|^application\/(pdf|zip|gzip|octet-stream|java-archive|epub|vnd\.(openxml|oasis|android|rar)|x-(tar|xz|bzip|7z|rar|iso|apple|debian|redhat|msdos|msdownload))/;

export interface PageClues {
  /** The names that the user expects: the one they gave, if any, and the one in their link. */
  askedName: string | null;
  urls: URL[];
  name: string;
  type: string;
  /** The site says that this is a file to save, and names it. */
  namedAttachment: boolean;
  head: Buffer;
}

export function isPageName(name: string): boolean {
  return HTML_TYPE.test(typeOfName(name) || '');
}

/** A page that was asked for by its name, or as a site's front page, and that did not lead to another. */
export function wantsPage({ askedName, urls }: PageClues): boolean {
  const [first, last] = [urls[0], urls.at(-1)];
  if (askedName && isPageName(askedName)) return true;
  if (!first || !last) return false;
  const named = lastSegmentOf(first);
  if (named === '') return first.search === '' && last.pathname === '/';
  return isPageName(named) && [lastSegmentOf(last), `${lastSegmentOf(last)}.html`].includes(named);
}

/** Is this a page, and no file that is offered? The type alone does not say, since scripts send files as text/html. */
export function isPage(clues: PageClues): boolean {
  if (clues.namedAttachment || clues.head.length === 0) return false;
  const text = clues.head.toString('latin1');
  const start = text.replace(PROLOGUE, '');
  const expected = [clues.askedName ?? '', clues.name, ...clues.urls.slice(0, 1).map(lastSegmentOf)];
  const expectsBinary = expected.some((name) => NEVER_HTML.test(typeOfName(name) || ''));
  if (!HTML_TYPE.test(clues.type)) return expectsBinary && DOCUMENT_TAG.test(start);
  const isPlainWords = /^[\s\x20-\x7e]*$/.test(text) && !text.startsWith('%PDF');
  return start === '' || HTML_TAG.test(start) || start.startsWith('<!--') || (expectsBinary && isPlainWords);
}

// A few words of text, a JSON error or a pointer, sent with 200 in place of the file.

const MAX_TEXT_BYTES = 64 * KiB;
const QUOTED_LENGTH = 120;
const LFS_POINTER = /^version https:\/\/(git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/;
/** Formats with a signature, whose files are never text throughout; but a PDF or a Debian package can be. */
const SIGNED_FORMAT = new RegExp(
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

/** In UTF-8, or mostly ASCII as the older Western charsets are. */
function isText(bytes: Buffer, isCut: boolean): boolean {
  const text = bytes.toString('latin1');
  if (/[^\t\n\r\x20-\x7e\x80-\xff]/.test(text)) return false;
  return isCut || isUtf8(bytes) || text.replace(/[^\x80-\xff]+/g, '').length * 10 <= text.length;
}

/** Whether the whole body is a text of less than `maxBytes`. `stream` still yields it all. */
export async function peekText(
  head: Buffer,
  body: ChunkStream,
  maxBytes: number,
): Promise<{ text: Buffer | null; stream: ChunkStream }> {
  if (!isText(head, true)) return { text: null, stream: body };
  const { head: whole, stream } = await peek(body, maxBytes);
  return { text: whole.length < maxBytes && isText(whole, false) ? whole : null, stream };
}

/** Without the queries of links, which may be signed. */
function quoted(bytes: Buffer): string {
  const words = bytes
    .toString()
    .replace(/\?\S+/g, '?…')
    .replace(/[\s\p{C}]+/gu, ' ')
    .trim();
  return words.length > QUOTED_LENGTH ? `${words.slice(0, QUOTED_LENGTH).toWellFormed()}…` : words;
}

/**
 * Says what came, if it cannot be a file of any of these names. `head` is the start of `body`, and `stream` still
 * yields all of that.
 */
export async function findTextInPlaceOf(
  names: string[],
  head: Buffer,
  body: ChunkStream,
): Promise<{ finding: string | null; stream: ChunkStream }> {
  if (LFS_POINTER.test(head.toString('latin1')))
    return { finding: `a Git LFS pointer, not the file that it points to: "${quoted(head)}"`, stream: body };
  const format = names.map((name) => SIGNED_FORMAT.exec(name)?.[0]).find(Boolean);
  if (!format || head.length === 0 || TEXTUAL_SIGNATURE.test(head.toString('latin1')))
    return { finding: null, stream: body };
  const { text, stream } = await peekText(head, body, MAX_TEXT_BYTES);
  return { finding: text && `a short text, not a ${format} file: "${quoted(text)}"`, stream };
}
