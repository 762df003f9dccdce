import { lookup as typeOfName } from 'mime-types';
import { type ChunkStream, KiB, peek } from '../../lib/bytes.ts';
import { lastSegmentOf } from '../../model/file-name.ts';
import type { Reading, RemoteFile } from '../../model/source.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { endsByClose, firstHeader, joinedHeader } from '../../net/http-headers.ts';
import { parseHttpDate } from '../../net/http-status.ts';
import { decodeBody } from './decoding.ts';
import { chooseName, hasFileExtension, readDisposition } from './naming.ts';
import {
  BYTES_TO_RECOGNISE,
  detectTextPlaceholder,
  isPage,
  isPageName,
  type PageHints,
  peekText,
  wantsPage,
} from './placeholder-detection.ts';
import { findRefreshTag, type Refresh, readRefresh } from './refresh.ts';
import type { FollowedResponse } from './site-session.ts';
import { encodingOf, spanOf, versionOf } from './validators.ts';

const MAX_NOTICE_BYTES = 2 * KiB;

export interface ReplyExpectations {
  /** The file name that the user requested, if any. */
  askedName: string | null;
  allowWebPage: boolean;
  /** If true, a web page is never accepted as the file, whatever its name. */
  refusesPages?: boolean;
}

/** Either the file, or a waiting page together with the error to throw if its refresh does not lead to a file. */
export type WholeReply = { reading: Reading } | { refresh: Refresh; refusal: TransferError };

function notAFileError(url: URL, description: string): TransferError {
  return new TransferError('permanent', 'web_page', `${url.host} sent ${description}`);
}

function webPageError(url: URL): TransferError {
  const advice = 'It is probably a login or error page. Open the link in your browser to check.';
  return notAFileError(url, `a web page instead of a file. ${advice}`);
}

/** Whether a truncated body without a length would look complete. HTTP/2 marks the end of every body. */
function mayHideTruncation({ headers, http2, isRelayed = false }: HttpResponse): boolean {
  return !http2 && (isRelayed || endsByClose(headers));
}

/** If the user requested a page by its name, its refresh is followed only if this returns true. */
function mayLeadToFile({ url }: Refresh): boolean {
  return !url.pathname.endsWith('/') && !isPageName(lastSegmentOf(url));
}

/** Whether a short text in this reply could be a waiting notice, rather than the text file that the link names. */
function mayBeNotice({ type, namedAttachment }: PageHints, url: URL): boolean {
  const isTextName = /^text\/(?!html)|json|xml$/.test(typeOfName(lastSegmentOf(url)) || '');
  return !namedAttachment && !isTextName && ['', 'text/plain', 'text/html'].includes(type);
}

/**
 * Returns the names whose file formats the body must match. A name chosen by the user or the site overrides the name in
 * the link.
 */
function expectedNames({ askedName, name, namedAttachment, urls }: PageHints): string[] {
  if (askedName && hasFileExtension(askedName)) return [askedName];
  return namedAttachment ? [name] : [name, lastSegmentOf(urls[0] as URL)];
}

/**
 * Inspects the start of a body. Resolves to the whole body if it is the file, or to the refresh of a waiting page.
 * Throws for any other page or placeholder.
 */
async function inspectBody(
  { response, url }: FollowedResponse,
  hints: PageHints,
  body: ChunkStream,
  refusesPages: boolean,
): Promise<{ stream: ChunkStream } | Exclude<WholeReply, { reading: Reading }>> {
  const header = readRefresh(firstHeader(response.headers, 'refresh'), url);
  const isAPage = isPage(hints);
  // A site may also send the real file with a Refresh header that leads to a thank-you page.
  const needsNoticeCheck = !isAPage && (header || hints.type === 'text/html') && mayBeNotice(hints, url);
  let { text: notice, stream } = needsNoticeCheck
    ? await peekText(hints.head, body, MAX_NOTICE_BYTES)
    : { text: null, stream: body };
  if (isAPage || notice) {
    const tag = await findRefreshTag(stream, url);
    const [refresh, refusal] = [header ?? tag.refresh, webPageError(url)];
    const isWanted = wantsPage(hints) && !refusesPages;
    if (refresh && (!isWanted || (mayLeadToFile(refresh) && !isPageName(hints.askedName ?? ''))))
      return { refresh, refusal };
    if (isAPage && !isWanted) throw refusal;
    stream = tag.stream;
  }
  const text = await detectTextPlaceholder(expectedNames(hints), hints.head, stream);
  if (text.finding) throw notAFileError(url, `${text.finding}. Open the link in your browser to check.`);
  return text;
}

/**
 * Reads a 200 or 206 reply to a request for the whole file. `pages` are the URLs along the way that returned waiting
 * pages.
 */
export async function readWholeReply(
  followed: FollowedResponse,
  pages: URL[],
  expectations: ReplyExpectations,
  now: number,
): Promise<WholeReply> {
  const { response, urls, url } = followed;
  const { status, headers } = response;
  const span = spanOf(response);
  if (span?.start !== 0 || (status === 206 && span.size === null))
    throw new TransferError(
      'transient',
      'bad_response',
      `${url.host} sent only part of the file, although the complete file was requested.`,
    );

  const type = firstHeader(headers, 'content-type')?.split(/[;,]/)[0]?.trim().toLowerCase() ?? '';
  const disposition = readDisposition(joinedHeader(headers, 'content-disposition', '; '));
  const namingUrls = urls.filter((candidate) => !(pages.includes(candidate) && isPageName(lastSegmentOf(candidate))));
  const { name, aliases } = chooseName({ dispositionName: disposition.name, urls: namingUrls, type });
  const encoding = encodingOf(response);
  const { body, decoded } = await decodeBody(response.body, encoding, { name, type });
  const { head, stream } = await peek(body, BYTES_TO_RECOGNISE);
  const namedAttachment = disposition.attachment && disposition.name !== '';
  const hints = { askedName: expectations.askedName, urls, name, type, namedAttachment, head };
  const { refusesPages = false } = expectations;
  const inspected =
    expectations.allowWebPage && !refusesPages ? { stream } : await inspectBody(followed, hints, stream, refusesPages);
  if ('refresh' in inspected) return inspected;

  // Ranges refer to the encoded bytes, so a file that is decoded during the download can be read only from its start.
  const version = decoded ? null : versionOf(headers, now);
  if (version && encoding) version.encoding = encoding;
  if (version && urls.length > 1) version.redirectedTo = lastSegmentOf(url);
  const offersRanges = status === 206 || /bytes/i.test(firstHeader(headers, 'accept-ranges') ?? '');
  // The optional fields are assigned, because spreading objects is slow enough to matter for a small file.
  const file: RemoteFile = { name, aliases, size: decoded ? null : span.size, version, offersRanges };
  const modifiedAt = parseHttpDate(firstHeader(headers, 'last-modified'));
  if (modifiedAt > 0) file.modifiedAt = modifiedAt;
  if (decoded && span.size !== null) file.encodedSize = span.size;
  // Compressed data has its own end marker, so truncation of a decoded body is always detected.
  if (span.size === null && !decoded && mayHideTruncation(response)) file.isEndInDoubt = true;
  if (span.end !== span.size && file.version === null) {
    throw new TransferError(
      'transient',
      'bad_response',
      `${url.host} sent only part of the file, and Towline cannot verify that the rest would be from the same version.`,
    );
  }
  return {
    reading: {
      file,
      start: 0,
      end: decoded ? null : span.end,
      body: inspected.stream,
      close: response.close,
      isMultiplexed: response.http2 === 'shared',
      blocksOthers: response.holdsSlot ?? false,
    },
  };
}
