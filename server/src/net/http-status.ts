import { STATUS_CODES } from 'node:http';
import { TransferError } from '../model/transfer-error.ts';
import type { HttpResponse } from './http-exchange.ts';
import { firstHeader, type ResponseHeaders } from './http-headers.ts';

const ADVICE: Record<number, string> = {
  202: 'The site is still preparing the file.',
  204: 'The site has no file at this link.',
  403: 'The link may have expired, or may require a login. Retry with a new link.',
  404: 'Check the link. The file may have been moved or removed.',
  410: 'The file has been removed, or the link is no longer valid. Retry with a new link.',
  429: 'The site is limiting the number of requests.',
};

/** For the Hugging Face Hub, which answers 401 without a token and 403 with a token. */
const GATED_ADVICE =
  'The repository is gated. Accept its terms on its web page, and send your access token in the header "Authorization: Bearer TOKEN".';

const TRANSIENT_STATUSES = [202, 408, 425, 429];
const PERMANENT_SERVER_ERRORS = [501, 505];

/** HTTP dates are in GMT, even in the old format that has no zone. Returns NaN if the text is not a date. */
export function parseHttpDate(text: string | undefined): number {
  if (!text || !/\d:\d\d/.test(text)) return Number.NaN;
  return Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
}

/** A date is compared with the site's own Date header if there is one, because the two clocks may differ. */
function retryAfterMs(headers: ResponseHeaders, now: number): number {
  const value = firstHeader(headers, 'retry-after') ?? '';
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  return Math.max(0, parseHttpDate(value) - (parseHttpDate(firstHeader(headers, 'date')) || now)) || 0;
}

/** Returns the time until every exhausted quota is renewed, from a header such as `RateLimit: "api";r=0;t=255`. */
function rateLimitWaitMs(headers: ResponseHeaders): number {
  const quotas = [headers.ratelimit ?? []].flat().flatMap((value) => value.split(','));
  const exhausted = quotas.filter((quota) => !/;\s*r=[1-9]/.test(quota));
  return exhausted.reduce((longest, quota) => Math.max(longest, Number(/;\s*t=(\d+)/.exec(quota)?.[1] ?? 0)), 0) * 1000;
}

/** Classifies a reply with an unexpected status. `advice` replaces the default advice, which is meant for downloads. */
export function statusError(
  host: string,
  { status, headers }: HttpResponse,
  now: number,
  advice = ADVICE[status],
  /** The site for which the user can save a login to fix the error. */
  loginSite?: string,
): TransferError {
  const wait = retryAfterMs(headers, now) || (status === 429 ? rateLimitWaitMs(headers) : 0);
  const isGated = firstHeader(headers, 'x-error-code') === 'GatedRepo';
  // Some sites signal "too many requests" with a 403 that includes a time to wait.
  const isTransient =
    TRANSIENT_STATUSES.includes(status) ||
    (status >= 500 && !PERMANENT_SERVER_ERRORS.includes(status)) ||
    (status === 403 && wait > 0);
  const sentences = [
    `${host} returned ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.`,
    isGated ? GATED_ADVICE : (advice ?? (status >= 500 ? 'This is a problem with the site.' : '')),
  ];
  return new TransferError(isTransient ? 'transient' : 'permanent', 'http_error', sentences.join(' ').trim(), {
    httpStatus: status,
    retryAfterMs: wait,
    loginSite,
  });
}
