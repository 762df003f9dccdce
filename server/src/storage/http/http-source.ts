import { withDeadline } from '../../lib/abort.ts';
import { type ChunkStream, lengthOf, MiB } from '../../lib/bytes.ts';
import { type Clock, SECOND, sleep } from '../../lib/clock.ts';
import { lastSegmentOf } from '../../model/file-name.ts';
import type { KnownVersion, RangeResponse, Reading, RemoteFile, Source } from '../../model/source.ts';
import { TransferError, tooSlow } from '../../model/transfer-error.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { type Link, type OpenLink, parseUserInfo } from '../remote/protocol.ts';
import { asksForSharePassword, isSharedFolder, linkVariants } from './share-links.ts';
import { type FollowedResponse, SiteSession } from './site-session.ts';
import { compareVersion, encodingOf, ifRangeOf, spanOf } from './validators.ts';
import { readWholeReply } from './whole-reply.ts';

const WHOLE_FILE_STATUSES = [200, 203];
/** The statuses with which sites reject a Range header. */
const RANGE_REFUSALS = [400, 403, 405, 406, 412, 416, 501];
/** After these errors, another variant of a share link may still work. */
const TRY_NEXT_VARIANT_CODES = ['http_error', 'web_page', 'password_needed', 'too_many_redirects', 'bad_response'];
const MAX_REFRESHES = 5;
const CONFIRM_TIMEOUT_MS = 10 * SECOND;
/** For a site that serves a very large file only in bounded ranges. */
const BOUNDED_RANGE_BYTES = 256 * MiB;

/**
 * The final response of a request. If it starts at the beginning of the file, `whole` is set, and enough has been read
 * to know that it is the file.
 */
type FinalResponse = { response: HttpResponse; url: URL; whole: Reading | null };

/** Whether the reply to a range request is a part of a file, or a rejection of the range only. */
function isRangeResponse(response: HttpResponse): boolean {
  const { status, headers } = response;
  return RANGE_REFUSALS.includes(status) ? !headers['retry-after'] : status === 206 || spanOf(response)?.start !== 0;
}

/** Limits `range`, or the whole file, to its first `BOUNDED_RANGE_BYTES` bytes. */
function boundedRange(range = 'bytes=0-'): string {
  const [start, end] = range.slice('bytes='.length).split('-');
  const limit = Number(start) + BOUNDED_RANGE_BYTES - 1;
  return `bytes=${start}-${end ? Math.min(Number(end), limit) : limit}`;
}

/**
 * Picks the most informative of the errors from a link's variants. The error for a share's own web page is the least
 * informative.
 */
function mostInformativeError(errors: TransferError[]): TransferError {
  const ranks = [
    ({ code }: TransferError) => code === 'bad_response',
    ({ code }: TransferError) => code === 'password_needed',
    ({ kind }: TransferError) => kind === 'transient',
    ({ code }: TransferError) => code !== 'web_page',
  ];
  return (ranks.flatMap((rank) => errors.findLast(rank) ?? [])[0] ?? errors[0]) as TransferError;
}

/**
 * A source that reads an HTTP link. The first request is the download itself, because a link may be signed or work only
 * once.
 */
class HttpSource implements Source {
  readonly #link: Link;
  readonly #clock: Clock;
  readonly #visit: SiteSession;
  /**
   * The URL after redirects. Further ranges in this attempt are requested from it directly. The next attempt follows
   * the link again.
   */
  #finalUrl: URL | undefined;
  #needsBoundedRanges = false;

  constructor(http: HttpClient, clock: Clock, link: Link) {
    this.#link = link;
    this.#clock = clock;
    this.#visit = new SiteSession(http, link);
  }

  async open(signal: AbortSignal): Promise<Reading> {
    return (await this.#followLink({}, signal)).whole as Reading;
  }

  /** A date is sent only if there is no ETag, because some sites wrongly prefer the date when they receive both. */
  async openIfChanged(knownVersion: KnownVersion, signal: AbortSignal): Promise<Reading | null> {
    const { etag, modified = '', redirectedTo } = knownVersion.version;
    const condition: Record<string, string> = etag ? { 'if-none-match': etag } : { 'if-modified-since': modified };
    const { response, url, whole } = await this.#followLink(condition, signal);
    if (whole) return whole;
    response.close();
    const isSameFile = lastSegmentOf(url) === (redirectedTo ?? lastSegmentOf(url));
    return isSameFile && (etag || !(await this.#isOlderFile(knownVersion, url, signal))) ? null : this.open(signal);
  }

  /** A site also answers If-Modified-Since with 304 when the file has been replaced by an older one. */
  async #isOlderFile({ version, size }: KnownVersion, url: URL, signal: AbortSignal): Promise<boolean> {
    const response = await this.#visit.head(url, signal);
    response.close();
    const length = encodingOf(response) ? null : spanOf(response)?.size || null;
    return response.status === 200 && compareVersion({ version, size }, response.headers, length) === 'changed';
  }

  async openRange(file: RemoteFile, start: number, end: number, signal: AbortSignal): Promise<RangeResponse> {
    const headers = {
      range: `bytes=${start}-${end >= (file.size ?? 0) ? '' : end - 1}`,
      ...(!file.isPooled && { 'if-range': ifRangeOf(file.version ?? {}) }),
    };
    const { response, url, whole } = await (this.#finalUrl
      ? this.#follow(this.#finalUrl, headers, signal)
      : this.#followLink(headers, signal));
    const span = spanOf(response);
    const verdict = compareVersion(file, response.headers, span?.size ?? null);
    if (whole) return { kind: 'whole', reading: whole, changed: verdict === 'changed' };

    const size = file.size ?? span?.size ?? null;
    const covers = response.status < 300 && span !== null && span.start <= start && start < Number(span.end);
    if (!covers || size === null || verdict !== 'same' || encodingOf(response) !== (file.version?.encoding ?? '')) {
      response.close();
      return { kind: 'refused', changed: response.status < 300 && verdict === 'changed' };
    }
    this.#finalUrl = url;
    const reading = {
      file: { ...file, size, offersRanges: true, isEndInDoubt: false },
      start: span.start,
      end: span.end,
      body: response.body,
      close: response.close,
    };
    return { kind: 'range', reading };
  }

  async #followLink(headers: Record<string, string>, signal: AbortSignal): Promise<FinalResponse> {
    const { url, secrets } = this.#link;
    const errors: TransferError[] = [];
    const variants = linkVariants(url, parseUserInfo(secrets.userInfo ?? ''));
    for (const variant of variants) {
      try {
        // Nextcloud requires this header with a share's password if server-to-server sharing is turned off.
        const shareHeaders = variant.username ? { 'x-requested-with': 'XMLHttpRequest' } : undefined;
        // If an earlier variant failed with anything but 404, the link is a share, and its web page only describes the
        // file.
        const isShare = errors.some(({ details }) => details.httpStatus !== 404);
        return await this.#follow(variant, { ...headers, ...shareHeaders }, signal, isShare);
      } catch (error) {
        if (
          !(error instanceof TransferError && TRY_NEXT_VARIANT_CODES.includes(error.code)) ||
          error.details.retryAfterMs
        )
          throw error;
        errors.push(error);
      }
    }
    throw mostInformativeError(errors);
  }

  /** Follows redirects and waiting pages that refresh to the file. */
  async #follow(
    link: URL,
    headers: Record<string, string>,
    signal: AbortSignal,
    refusesPages = false,
  ): Promise<FinalResponse> {
    const expectations = { askedName: this.#link.askedName, allowWebPage: this.#link.allowWebPage, refusesPages };
    const [urls, pages]: [URL[], URL[]] = [[], []];
    for (let next = link; ; ) {
      const result = await this.#get(next, headers, signal, pages.at(-1));
      const { response, url } = result;
      urls.push(...result.urls);
      try {
        const isUnchanged = response.status === 304 && (headers['if-none-match'] || headers['if-modified-since']);
        if (isUnchanged || (headers.range && isRangeResponse(response))) return { response, url, whole: null };
        this.#throwIfRejected(result);
        const reply = await readWholeReply({ response, url, urls }, pages, expectations, this.#clock.now());
        if ('reading' in reply) {
          this.#finalUrl = url;
          return { response, url, whole: this.#withEndConfirmed(reply.reading, url, signal) };
        }
        response.close();
        if (pages.push(url) > MAX_REFRESHES) throw reply.refusal;
        await sleep(this.#clock, reply.refresh.delayMs, signal);
        next = reply.refresh.url;
      } catch (error) {
        response.close();
        throw error;
      }
    }
  }

  /**
   * Some storage services answer 400 to a request for too many bytes. The download then requests one bounded range
   * after another.
   */
  async #get(
    link: URL,
    headers: Record<string, string>,
    signal: AbortSignal,
    page: URL | undefined,
  ): Promise<FollowedResponse> {
    const bounded = (): Record<string, string> => ({ ...headers, range: boundedRange(headers.range) });
    const first = await this.#visit.get(link, this.#needsBoundedRanges ? bounded() : headers, signal, page);
    if (first.response.status !== 400 || this.#needsBoundedRanges || bounded().range === headers.range) return first;
    first.response.close();
    const second = await this.#visit.get(first.url, bounded(), signal, page);
    this.#needsBoundedRanges = [206, 304].includes(second.response.status);
    if (this.#needsBoundedRanges) return { ...second, urls: [...first.urls, ...second.urls.slice(1)] };
    second.response.close();
    return first;
  }

  #throwIfRejected({ response, url }: FollowedResponse): void {
    if (asksForSharePassword(url)) {
      const reason = this.#link.secrets.userInfo
        ? 'rejected the password for this share'
        : 'requires a password for this share';
      throw new TransferError('permanent', 'password_needed', `${url.host} ${reason}.`);
    }
    if (response.status === 200 && isSharedFolder(url, response.headers))
      throw new TransferError(
        'permanent',
        'bad_response',
        `This link to ${url.host} is a shared folder. For a password-protected share, use the link to a single file in the folder.`,
      );
    if (WHOLE_FILE_STATUSES.includes(response.status) || response.status === 206) return;
    throw this.#visit.errorFor(url, response, this.#clock.now());
  }

  /**
   * For a body that ends only when the socket closes, queries the file's size afterwards and throws the usual error if
   * the body was truncated.
   */
  #withEndConfirmed(reading: Reading, url: URL, signal: AbortSignal): Reading {
    const { file } = reading;
    if (!file.isEndInDoubt) return reading;
    const querySize = (received: number): Promise<number | null> => this.#settledSize(file, url, received, signal);
    async function* body(): ChunkStream {
      let received = 0;
      for await (const chunks of reading.body) {
        received += lengthOf(chunks);
        yield chunks;
      }
      const size = await querySize(received);
      if (size !== null && size > received)
        throw new TransferError(
          'transient',
          'connection_lost',
          `The connection to ${url.host} was lost before the file was complete.`,
        );
      file.isEndInDoubt = size !== received;
    }
    return { ...reading, body: body() };
  }

  /** Also returns null for a growing file, which is longer than any reply even though the reply was not truncated. */
  async #settledSize(file: RemoteFile, url: URL, received: number, signal: AbortSignal): Promise<number | null> {
    const size = await this.#querySize(file, url, received, signal);
    if (size === null || size <= received || file.version) return size;
    await sleep(this.#clock, SECOND, signal);
    return (await this.#querySize(file, url, received, signal)) === size ? size : null;
  }

  /** Returns null if the site reports no size, or now serves a different file. */
  async #querySize(file: RemoteFile, url: URL, received: number, signal: AbortSignal): Promise<number | null> {
    const range = `bytes=${Math.max(0, received - 1)}-${received}`;
    const pendingRequest = withDeadline(signal, CONFIRM_TIMEOUT_MS, tooSlow, (deadlineSignal) =>
      this.#visit.get(url, { range }, deadlineSignal),
    );
    const response = (await pendingRequest.catch(() => signal.throwIfAborted()))?.response;
    response?.close();
    if (!response || response.status >= 300) return null;
    const size = spanOf(response)?.size ?? null;
    const verdict = compareVersion(file, response.headers, size);
    // A non-range reply could be any page, unless its validators show that it is this file.
    return verdict === 'same' || (verdict === 'unproven' && response.status === 206) ? size : null;
  }
}

export const openHttpLink: OpenLink = (link, { http }, clock) => new HttpSource(http, clock, link);
