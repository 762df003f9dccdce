import { lookup as typeOfName } from 'mime-types';
import { lastSegmentOf } from '../../core/file-name.ts';
import type { Reading } from '../../core/source.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { type ChunkStream, KiB, peek } from '../../lib/bytes.ts';
import { endsByClose, firstHeader } from '../../net/http-headers.ts';
import { parseHttpDate } from '../../net/http-status.ts';
import { decodeBody } from './decoding.ts';
import { chooseName, hasOwnExtension, readDisposition } from './naming.ts';
import {
  BYTES_TO_RECOGNISE,
  findTextInPlaceOf,
  isPage,
  isPageName,
  type PageClues,
  peekText,
  wantsPage,
} from './not-the-file.ts';
import { findRefreshTag, type Refresh, readRefresh } from './refresh.ts';
import type { Arrival } from './site-visit.ts';
import { encodingOf, spanOf, versionOf } from './validators.ts';

const MAX_NOTICE_BYTES = 2 * KiB;

export interface Wish {
  /** The name that the user gave, if any. */
  askedName: string | null;
  allowWebPage: boolean;
  /** A page cannot be the file, whatever its name. */
  refusesPages?: boolean;
}

/** A reply with the file, or a waiting page, with what it is if that leads nowhere. */
export type WholeReply = { reading: Reading } | { refresh: Refresh; refusal: TransferError };

function notTheFile(url: URL, finding: string): TransferError {
  return new TransferError('permanent', 'web_page', `${url.host} sent ${finding}`);
}

function pageInPlaceOfFile(url: URL): TransferError {
  const advice =
    'It is probably a login or error page: open the link in your browser to see. If the page is what you want, save it anyway.';
  return notTheFile(url, `a web page, not a file. ${advice}`);
}

/** From a page that was asked for by its name, only such a refresh is followed. */
function mayLeadToFile({ url }: Refresh): boolean {
  return !url.pathname.endsWith('/') && !isPageName(lastSegmentOf(url));
}

/** Whether a few words could be a waiting notice here, and are not the text file that the link names. */
function mayBeNotice({ type, namedAttachment }: PageClues, url: URL): boolean {
  const isTextName = /^text\/(?!html)|json|xml$/.test(typeOfName(lastSegmentOf(url)) || '');
  return !namedAttachment && !isTextName && ['', 'text/plain', 'text/html'].includes(type);
}

/** The names whose formats the body must fit. The site's or the user's own choice of a format overrules the link's. */
function promisedNames({ askedName, name, namedAttachment, urls }: PageClues): string[] {
  if (askedName && hasOwnExtension(askedName)) return [askedName];
  return namedAttachment ? [name] : [name, lastSegmentOf(urls[0] as URL)];
}

/** Reads the start of a body to see what it is. Resolves to the whole body again if it is the file. */
async function recognise(
  { response, url }: Arrival,
  clues: PageClues,
  body: ChunkStream,
  refusesPages: boolean,
): Promise<{ stream: ChunkStream } | Exclude<WholeReply, { reading: Reading }>> {
  const header = readRefresh(firstHeader(response.headers, 'refresh'), url);
  const isAPage = isPage(clues);
  // A site may also send the file itself with a Refresh, to a page of thanks.
  const isSuspect = !isAPage && (header || clues.type === 'text/html') && mayBeNotice(clues, url);
  let { text: notice, stream } = isSuspect
    ? await peekText(clues.head, body, MAX_NOTICE_BYTES)
    : { text: null, stream: body };
  if (isAPage || notice) {
    const tag = await findRefreshTag(stream, url);
    const [refresh, refusal] = [header ?? tag.refresh, pageInPlaceOfFile(url)];
    const isWanted = wantsPage(clues) && !refusesPages;
    if (refresh && (!isWanted || (mayLeadToFile(refresh) && !isPageName(clues.askedName ?? ''))))
      return { refresh, refusal };
    if (isAPage && !isWanted) throw refusal;
    stream = tag.stream;
  }
  const text = await findTextInPlaceOf(promisedNames(clues), clues.head, stream);
  if (text.finding) throw notTheFile(url, `${text.finding}. If that is what you want, save it anyway.`);
  return text;
}

/** For a reply of 200 or 206 to a request for the whole. `pages` are those of its links that gave waiting pages. */
export async function readWholeReply(arrival: Arrival, pages: URL[], wish: Wish, now: number): Promise<WholeReply> {
  const { response, urls, url } = arrival;
  const { status, headers } = response;
  const span = spanOf(response);
  if (span?.start !== 0 || (status === 206 && span.size === null))
    throw new TransferError(
      'transient',
      'bad_response',
      `${url.host} sent a part of the file when it was asked for the whole.`,
    );

  const type = firstHeader(headers, 'content-type')?.split(/[;,]/)[0]?.trim().toLowerCase() ?? '';
  const disposition = readDisposition([headers['content-disposition'] ?? []].flat().join('; '));
  const naming = urls.filter((one) => !(pages.includes(one) && isPageName(lastSegmentOf(one))));
  const { name, aliases } = chooseName({ dispositionName: disposition.name, urls: naming, type });
  const encoding = encodingOf(response);
  const { body, decoded } = await decodeBody(response.body, encoding, { name, type });
  const { head, stream } = await peek(body, BYTES_TO_RECOGNISE);
  const namedAttachment = disposition.attachment && disposition.name !== '';
  const clues = { askedName: wish.askedName, urls, name, type, namedAttachment, head };
  const { refusesPages = false } = wish;
  const recognised =
    wish.allowWebPage && !refusesPages ? { stream } : await recognise(arrival, clues, stream, refusesPages);
  if ('refresh' in recognised) return recognised;

  // Ranges count the bytes as they are sent, so a file that is decoded on its way can only be read from its start.
  const validators = decoded ? null : versionOf(headers, now);
  const modifiedAt = parseHttpDate(firstHeader(headers, 'last-modified'));
  const file = {
    ...(modifiedAt > 0 && { modifiedAt }),
    name,
    aliases,
    size: decoded ? null : span.size,
    ...(decoded && span.size !== null && { encodedSize: span.size }),
    version: validators && {
      ...validators,
      ...(encoding && { encoding }),
      ...(urls.length > 1 && { redirectedTo: lastSegmentOf(url) }),
    },
    offersRanges: status === 206 || /bytes/i.test(firstHeader(headers, 'accept-ranges') ?? ''),
    // Compressed data marks its own end.
    ...(span.size === null && !decoded && (endsByClose(headers) || response.isRelayed) && { isEndInDoubt: true }),
  };
  if (span.end !== span.size && file.version === null) {
    throw new TransferError(
      'transient',
      'bad_response',
      `${url.host} sent only a part of the file, and no way to tell that the rest belongs to it.`,
    );
  }
  return {
    reading: { file, start: 0, end: decoded ? null : span.end, body: recognised.stream, close: response.close },
  };
}
