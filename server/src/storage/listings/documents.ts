// Fetches documents that list files: web pages, RSS feeds, Metalinks and API responses.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { limits } from '@towline/shared';
import { withDeadline } from '../../lib/abort.ts';
import { collect, KiB, MiB, peek } from '../../lib/bytes.ts';
import { MINUTE } from '../../lib/clock.ts';
import { listingFailed, tooSlow } from '../../model/transfer-error.ts';
import { firstHeader, type ResponseHeaders } from '../../net/http-headers.ts';
import { decodeBody } from '../http/decoding.ts';
import { SiteSession } from '../http/site-session.ts';
import { encodingOf } from '../http/validators.ts';
import type { Link } from '../remote/protocol.ts';
import { OpenLaterError, type OpenOptions, type Tools } from './reader.ts';

const READ_TIMEOUT_MS = 5 * MINUTE;
const MAX_FAR_AHEAD_BYTES = MiB;

export interface Document {
  /** The final URL, after redirects. */
  url: URL;
  headers: ResponseHeaders;
  /** Kept as bytes and decoded in chunks, because the text of a large document would fill the heap. */
  bytes: Buffer;
  encoding: string;
}

/**
 * Resolves to null, without reading the rest, if the response is not of the wanted kind. `any` accepts markup or JSON.
 * `page` accepts HTML that the site does not serve as an attachment.
 */
export type ReadDocument = (url: URL, wanted?: 'any' | 'page', options?: OpenOptions) => Promise<Document | null>;

function isHtml(headers: ResponseHeaders): boolean {
  return /html/i.test(firstHeader(headers, 'content-type') ?? '');
}

/**
 * All requests of the returned reader share cookies and logins. The user's headers are sent only to the site they were
 * given for.
 */
export function createDocumentReader(siteLink: Link, tools: Tools, signal: AbortSignal): ReadDocument {
  const visit = new SiteSession(tools.network.http, siteLink);

  /** A HEAD request rules out most links without the cost of a download. */
  async function mayBePage(link: URL, deadlineSignal: AbortSignal): Promise<boolean> {
    const response = await visit.head(link, deadlineSignal);
    response.close();
    return response.status !== 200 || isHtml(response.headers);
  }

  async function read(
    link: URL,
    wanted: 'any' | 'page',
    isFarAhead: boolean,
    deadlineSignal: AbortSignal,
  ): Promise<Document | null> {
    if (wanted === 'page' && !(await mayBePage(link, deadlineSignal).catch(() => true))) return null;
    const { response, url } = await visit.get(link, {}, deadlineSignal);
    try {
      if (response.status !== 200) {
        // The usual advice to retry with a new link does not apply to a listing.
        const advice: Record<number, string> = { 403: 'The site may require a login.', 410: '' };
        throw visit.errorFor(url, response, tools.clock.now(), advice[response.status]);
      }
      const type = firstHeader(response.headers, 'content-type') ?? '';
      const { body } = await decodeBody(response.body, encodingOf(response), { name: '', type: 'text/html' });
      const { head, stream } = await peek(body, KiB);
      const start = legacyHookDecode(head);
      const isAttachment = /^\s*attachment/i.test(firstHeader(response.headers, 'content-disposition') ?? '');
      // Server scripts also send files as text/html, so the content type alone is not enough.
      const isPage =
        isHtml(response.headers) &&
        !isAttachment &&
        !/[\0\ufffd]/.test(start.slice(0, 16)) &&
        !start.startsWith('%PDF');
      // A redirect that only appends a slash indicates a folder, whatever content the server then sends.
      const isFolder = url.href === `${link.href}/`;
      if (!isPage && !isFolder && (wanted === 'page' || !/^\s*[<[{]/.test(start))) return null;
      const bytes = await collect(stream, isFarAhead ? MAX_FAR_AHEAD_BYTES : limits.documentBytes);
      if (!bytes && isFarAhead) throw new OpenLaterError();
      if (!bytes) throw listingFailed(`${url.host} sent a listing of more than ${limits.documentBytes / MiB} MiB.`);
      const label = /(?:charset|encoding)=["']?([\w-]+)/i.exec(`${type} ${start}`)?.[1] ?? '';
      const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(label) ?? 'utf-8';
      return { url, headers: response.headers, bytes, encoding: encoding === 'replacement' ? 'utf-8' : encoding };
    } finally {
      response.close();
    }
  }
  return (link, wanted = 'any', options = { signal, isFarAhead: false }) =>
    withDeadline(options.signal, READ_TIMEOUT_MS, tooSlow, (deadlineSignal) =>
      read(link, wanted, options.isFarAhead, deadlineSignal),
    );
}

/** The text of a document's first bytes. */
export function leadingText({ bytes, encoding }: Document, length = 16 * KiB): string {
  return legacyHookDecode(bytes.subarray(0, length), encoding);
}

/** The text of a document's last bytes. The offset is even so that UTF-16 stays aligned. */
export function trailingText({ bytes, encoding }: Document): string {
  return legacyHookDecode(bytes.subarray(Math.max(0, bytes.length - 4 * KiB) & ~1), encoding);
}
