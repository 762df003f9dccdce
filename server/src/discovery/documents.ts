// Fetches what lists files: pages, feeds, Metalinks and the replies of an API.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding } from '@exodus/bytes/encoding.js';
import { limits } from '@towline/shared';
import { listingFailed, tooSlow } from '../core/transfer-error.ts';
import { withDeadline } from '../lib/abort.ts';
import { collect, KiB, MiB, peek } from '../lib/bytes.ts';
import { MINUTE } from '../lib/clock.ts';
import { firstHeader, type ResponseHeaders } from '../net/http-headers.ts';
import { statusError } from '../net/http-status.ts';
import type { Link } from '../remotes/common/protocol.ts';
import { decodeBody } from '../remotes/http/decoding.ts';
import { SiteVisit } from '../remotes/http/site-visit.ts';
import { encodingOf } from '../remotes/http/validators.ts';
import type { Tools } from './reader.ts';

const READ_WITHIN_MS = 5 * MINUTE;

export interface Document {
  /** Where the link led. */
  url: URL;
  headers: ResponseHeaders;
  /** It is decoded piece by piece, because a large document's text would fill the heap. */
  bytes: Buffer;
  encoding: string;
}

/**
 * Resolves to null for a file that is not of the wanted kind, of which no more is then read. `any` is markup or
 * JSON. A `page` is HTML that the site does not offer as a download.
 */
export type ReadDocument = (url: URL, wanted?: 'any' | 'page') => Promise<Document | null>;

function isHtml(headers: ResponseHeaders): boolean {
  return /html/i.test(firstHeader(headers, 'content-type') ?? '');
}

/** Its requests share their cookies and logins, and the user's headers go only to the site that they are for. */
export function documentReader(secrets: Link['secrets'], tools: Tools, signal: AbortSignal): ReadDocument {
  const visit = new SiteVisit(tools.network.http, secrets, tools.savedLoginFor);

  /** A HEAD request settles most links without the cost of a download. */
  async function mayBePage(link: URL, limited: AbortSignal): Promise<boolean> {
    const response = await visit.head(link, limited);
    response.close();
    return response.status !== 200 || isHtml(response.headers);
  }

  async function read(link: URL, wanted: 'any' | 'page', limited: AbortSignal): Promise<Document | null> {
    if (wanted === 'page' && !(await mayBePage(link, limited).catch(() => true))) return null;
    const { response, url } = await visit.get(link, {}, limited);
    try {
      if (response.status !== 200) {
        const onLogin = `It wants a login: save one for ${url.origin} under Settings, or send the header that it needs.`;
        // The usual advice to retry with a new link does not apply to a listing.
        const advice: Record<number, string> = { 401: onLogin, 403: 'It may need a login.', 410: '' };
        throw statusError(url.host, response, tools.clock.now(), advice[response.status]);
      }
      const type = firstHeader(response.headers, 'content-type') ?? '';
      const { body } = await decodeBody(response.body, encodingOf(response), { name: '', type: 'text/html' });
      const { head, stream } = await peek(body, KiB);
      const start = legacyHookDecode(head);
      const isAttachment = /^\s*attachment/i.test(firstHeader(response.headers, 'content-disposition') ?? '');
      // Scripts also send files as text/html.
      const isPage =
        isHtml(response.headers) &&
        !isAttachment &&
        !/[\0\ufffd]/.test(start.slice(0, 16)) &&
        !start.startsWith('%PDF');
      // A server adds a slash to the link of a folder, whatever it then sends.
      const isFolder = url.href === `${link.href}/`;
      if (!isPage && !isFolder && (wanted === 'page' || !/^\s*[<[{]/.test(start))) return null;
      const bytes = await collect(stream, limits.documentBytes);
      if (!bytes) throw listingFailed(`${url.host} sent a listing of more than ${limits.documentBytes / MiB} MiB.`);
      const label = /(?:charset|encoding)=["']?([\w-]+)/i.exec(`${type} ${start}`)?.[1] ?? '';
      const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(label) ?? 'utf-8';
      return { url, headers: response.headers, bytes, encoding: encoding === 'replacement' ? 'utf-8' : encoding };
    } finally {
      response.close();
    }
  }
  return (link, wanted = 'any') =>
    withDeadline(signal, READ_WITHIN_MS, tooSlow, (limited) => read(link, wanted, limited));
}

/** The text of a document's first bytes. */
export function startOf({ bytes, encoding }: Document, length = 16 * KiB): string {
  return legacyHookDecode(bytes.subarray(0, length), encoding);
}

/** The text of a document's last bytes. An even offset keeps UTF-16 in step. */
export function endOf({ bytes, encoding }: Document): string {
  return legacyHookDecode(bytes.subarray(Math.max(0, bytes.length - 4 * KiB) & ~1), encoding);
}
