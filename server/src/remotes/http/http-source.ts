import { lastSegmentOf } from '../../core/file-name.ts';
import type { KnownVersion, RangeAnswer, Reading, RemoteFile, Source } from '../../core/source.ts';
import { TransferError, tooSlow } from '../../core/transfer-error.ts';
import { withDeadline } from '../../lib/abort.ts';
import { type ChunkStream, lengthOf, MiB } from '../../lib/bytes.ts';
import { type Clock, SECOND, sleep } from '../../lib/clock.ts';
import type { HttpClient } from '../../net/http-client.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { statusError } from '../../net/http-status.ts';
import { type Link, loginOf, type OpenLink } from '../common/protocol.ts';
import { asksForSharePassword, formsOf, isSharedFolder } from './share-links.ts';
import { type Arrival, SiteVisit } from './site-visit.ts';
import { compareVersion, encodingOf, ifRangeOf, spanOf } from './validators.ts';
import { readWholeReply } from './whole-reply.ts';

const WHOLE_FILE = [200, 203];
/** How sites answer a Range header that they dislike. */
const RANGE_REFUSALS = [400, 403, 405, 406, 412, 416, 501];
/** After these, another form of a share link may still work. */
const REFUSED = ['http_error', 'web_page', 'password_needed', 'too_many_redirects', 'bad_response'];
const MAX_REFRESHES = 5;
const CONFIRM_WITHIN_MS = 10 * SECOND;
/** For a site that serves a very large file only in bounded ranges. */
const BOUNDED_RANGE_BYTES = 256 * MiB;

/** Where a request ended. A reply that begins at the file's start has been read far enough to know that it is the file. */
type Answer = { response: HttpResponse; url: URL; whole: Reading | null };

/** Whether the reply to a request for a range is a part of a file, or a refusal of just that. */
function isAboutRange(response: HttpResponse): boolean {
  const { status, headers } = response;
  return RANGE_REFUSALS.includes(status) ? !headers['retry-after'] : status === 206 || spanOf(response)?.start !== 0;
}

/** The start of `range`, or of the whole file, with an end that is at most `BOUNDED_RANGE_BYTES` further on. */
function boundedRange(range = 'bytes=0-'): string {
  const [start, end] = range.slice('bytes='.length).split('-');
  const limit = Number(start) + BOUNDED_RANGE_BYTES - 1;
  return `bytes=${start}-${end ? Math.min(Number(end), limit) : limit}`;
}

/** Of the refusals of a link's forms, the one that says most. A share's own page says least. */
function mostTelling(refusals: TransferError[]): TransferError {
  const ranks = [
    ({ code }: TransferError) => code === 'bad_response',
    ({ code }: TransferError) => code === 'password_needed',
    ({ kind }: TransferError) => kind === 'transient',
    ({ code }: TransferError) => code !== 'web_page',
  ];
  return (ranks.flatMap((rank) => refusals.findLast(rank) ?? [])[0] ?? refusals[0]) as TransferError;
}

/** A link as a source. The first request is the download itself, since a link may be signed or work only once. */
class HttpSource implements Source {
  readonly #link: Link;
  readonly #clock: Clock;
  readonly #visit: SiteVisit;
  /** Where the link led. Further ranges of this attempt go straight there; the next attempt follows the link anew. */
  #arrivedAt: URL | undefined;
  #needsBoundedRanges = false;

  constructor(http: HttpClient, clock: Clock, link: Link) {
    this.#link = link;
    this.#clock = clock;
    this.#visit = new SiteVisit(http, link.secrets, link.savedLoginFor);
  }

  async open(signal: AbortSignal): Promise<Reading> {
    return (await this.#followLink({}, signal)).whole as Reading;
  }

  /** A date is sent only where there is no ETag, since some sites wrongly go by the date if they get both. */
  async openIfChanged(known: KnownVersion, signal: AbortSignal): Promise<Reading | null> {
    const { etag, modified = '', redirectedTo } = known.version;
    const condition: Record<string, string> = etag ? { 'if-none-match': etag } : { 'if-modified-since': modified };
    const { response, url, whole } = await this.#followLink(condition, signal);
    if (whole) return whole;
    response.close();
    const isSameFile = lastSegmentOf(url) === (redirectedTo ?? lastSegmentOf(url));
    return isSameFile && (etag || !(await this.#isOlderFile(known, url, signal))) ? null : this.open(signal);
  }

  /** "Not modified since" is also the answer when an older file has been put in its place. */
  async #isOlderFile({ version, size }: KnownVersion, url: URL, signal: AbortSignal): Promise<boolean> {
    const response = await this.#visit.head(url, signal);
    response.close();
    const length = encodingOf(response) ? null : spanOf(response)?.size || null;
    return response.status === 200 && compareVersion({ version, size }, response.headers, length) === 'changed';
  }

  async openRange(file: RemoteFile, start: number, end: number, signal: AbortSignal): Promise<RangeAnswer> {
    const headers = {
      range: `bytes=${start}-${end >= (file.size ?? 0) ? '' : end - 1}`,
      ...(!file.isPooled && { 'if-range': ifRangeOf(file.version ?? {}) }),
    };
    const { response, url, whole } = await (this.#arrivedAt
      ? this.#follow(this.#arrivedAt, headers, signal)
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
    this.#arrivedAt = url;
    const reading = {
      file: { ...file, size, offersRanges: true, isEndInDoubt: false },
      start: span.start,
      end: span.end,
      body: response.body,
      close: response.close,
    };
    return { kind: 'range', reading };
  }

  async #followLink(headers: Record<string, string>, signal: AbortSignal): Promise<Answer> {
    const { url, secrets } = this.#link;
    const refusals: TransferError[] = [];
    const forms = formsOf(url, loginOf(secrets.userInfo ?? ''));
    for (const form of forms) {
      try {
        // Nextcloud wants this header for a share's password, where sharing between servers is turned off.
        const own = form.username ? { 'x-requested-with': 'XMLHttpRequest' } : undefined;
        // Unless its other form is simply not there, it is a share, and its page is only about the file.
        const isShare = refusals.some(({ details }) => details.httpStatus !== 404);
        return await this.#follow(form, { ...headers, ...own }, signal, isShare);
      } catch (error) {
        if (!(error instanceof TransferError && REFUSED.includes(error.code)) || error.details.retryAfterMs)
          throw error;
        refusals.push(error);
      }
    }
    throw mostTelling(refusals);
  }

  /** Follows redirects and waiting pages. */
  async #follow(
    link: URL,
    headers: Record<string, string>,
    signal: AbortSignal,
    refusesPages = false,
  ): Promise<Answer> {
    const wish = { ...this.#link, refusesPages };
    const [urls, pages]: [URL[], URL[]] = [[], []];
    for (let next = link; ; ) {
      const arrival = await this.#get(next, headers, signal, pages.at(-1));
      const { response, url } = arrival;
      urls.push(...arrival.urls);
      try {
        const isUnchanged = response.status === 304 && (headers['if-none-match'] || headers['if-modified-since']);
        if (isUnchanged || (headers.range && isAboutRange(response))) return { response, url, whole: null };
        this.#checkIsNoRefusal(arrival);
        const reply = await readWholeReply({ response, url, urls }, pages, wish, this.#clock.now());
        if ('reading' in reply) {
          this.#arrivedAt = url;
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

  /** Some storage answers 400 to a request for too many bytes. The download then asks for one bounded range after another. */
  async #get(link: URL, headers: Record<string, string>, signal: AbortSignal, page: URL | undefined): Promise<Arrival> {
    const bounded = { ...headers, range: boundedRange(headers.range) };
    const first = await this.#visit.get(link, this.#needsBoundedRanges ? bounded : headers, signal, page);
    if (first.response.status !== 400 || this.#needsBoundedRanges || bounded.range === headers.range) return first;
    first.response.close();
    const second = await this.#visit.get(first.url, bounded, signal, page);
    this.#needsBoundedRanges = [206, 304].includes(second.response.status);
    if (this.#needsBoundedRanges) return { ...second, urls: [...first.urls, ...second.urls.slice(1)] };
    second.response.close();
    return first;
  }

  #checkIsNoRefusal({ response, url }: Arrival): void {
    if (asksForSharePassword(url)) {
      const finding = this.#link.secrets.userInfo
        ? 'did not give this share for that password'
        : 'wants the password of this share';
      throw new TransferError('permanent', 'password_needed', `${url.host} ${finding}.`);
    }
    if (response.status === 200 && isSharedFolder(url, response.headers))
      throw new TransferError(
        'permanent',
        'bad_response',
        `${url.host} shares a folder here. With a password, give the link to one file in it.`,
      );
    if (WHOLE_FILE.includes(response.status) || response.status === 206) return;
    const isSavedOne = this.#visit.hasUsedSavedLogin(url);
    const onLogin = isSavedOne
      ? 'It refused the login that is saved for it under Settings.'
      : `It wants a login: save one for ${url.origin} under Settings, put one in the link, or send the header that it needs.`;
    throw statusError(url.host, response, this.#clock.now(), response.status === 401 ? onLogin : undefined);
  }

  /** For a body that ends by a close: the site is then asked how long the file is, and a cut is thrown as any other. */
  #withEndConfirmed(reading: Reading, url: URL, signal: AbortSignal): Reading {
    const { file } = reading;
    if (!file.isEndInDoubt) return reading;
    const askSize = (received: number): Promise<number | null> => this.#settledSize(file, url, received, signal);
    async function* body(): ChunkStream {
      let received = 0;
      for await (const chunks of reading.body) {
        received += lengthOf(chunks);
        yield chunks;
      }
      const size = await askSize(received);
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

  /** Null also for a file that is growing, which is longer than any reply without having been cut. */
  async #settledSize(file: RemoteFile, url: URL, received: number, signal: AbortSignal): Promise<number | null> {
    const size = await this.#askSize(file, url, received, signal);
    if (size === null || size <= received || file.version) return size;
    await sleep(this.#clock, SECOND, signal);
    return (await this.#askSize(file, url, received, signal)) === size ? size : null;
  }

  /** Null if the site does not say, or has another file by now. */
  async #askSize(file: RemoteFile, url: URL, received: number, signal: AbortSignal): Promise<number | null> {
    const range = `bytes=${Math.max(0, received - 1)}-${received}`;
    const asking = withDeadline(signal, CONFIRM_WITHIN_MS, tooSlow, (limited) =>
      this.#visit.get(url, { range }, limited),
    );
    const response = (await asking.catch(() => signal.throwIfAborted()))?.response;
    response?.close();
    if (!response || response.status >= 300) return null;
    const size = spanOf(response)?.size ?? null;
    const verdict = compareVersion(file, response.headers, size);
    // A whole reply may be any page, unless its validators show that it is this file.
    return verdict === 'same' || (verdict === 'unproven' && response.status === 206) ? size : null;
  }
}

export const openHttpLink: OpenLink = (link, { http }, clock) => new HttpSource(http, clock, link);
