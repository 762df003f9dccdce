import { STATUS_CODES } from 'node:http';
import { TransferError } from '../core/transfer-error.ts';
import type { HttpResponse } from './http-exchange.ts';
import { firstHeader, type ResponseHeaders } from './http-headers.ts';

const ADVICE: Record<number, string> = {
  202: 'It is still preparing the file.',
  204: 'It has no file to give at this link.',
  403: 'The link may have expired, or may need a login. Get a new link and retry with that.',
  404: 'Check the link; the file may have been moved or removed.',
  410: 'The file is gone, or the link has been used up. Get a new link and retry with that.',
  429: 'It asks for fewer requests.',
};

/** For the Hugging Face Hub, which answers 401 without a token and 403 with a token. */
const GATED_ADVICE =
  'The repository is gated. Accept its terms on its page, and send a token of that account in the header "Authorization: Bearer TOKEN".';

const PASSING = [202, 408, 425, 429];
const LASTING_SERVER_ERRORS = [501, 505];

/** HTTP dates are in GMT even in the old form that does not say so. NaN if it is no date. */
export function parseHttpDate(text: string | undefined): number {
  if (!text || !/\d:\d\d/.test(text)) return Number.NaN;
  return Date.parse(/:\d\d \d{4}$/.test(text) ? `${text} GMT` : text);
}

/** A date is measured against the site's own clock, where it gives that, since the two clocks may differ. */
function retryAfterMs(headers: ResponseHeaders, now: number): number {
  const value = firstHeader(headers, 'retry-after') ?? '';
  if (/^\d+(\.\d+)?$/.test(value)) return Number(value) * 1000;
  return Math.max(0, parseHttpDate(value) - (parseHttpDate(firstHeader(headers, 'date')) || now)) || 0;
}

/** The time until each quota that is used up is renewed, from a header such as `RateLimit: "api";r=0;t=255`. */
function rateLimitWaitMs(headers: ResponseHeaders): number {
  const quotas = [headers.ratelimit ?? []].flat().flatMap((value) => value.split(','));
  const usedUp = quotas.filter((quota) => !/;\s*r=[1-9]/.test(quota));
  return usedUp.reduce((longest, quota) => Math.max(longest, Number(/;\s*t=(\d+)/.exec(quota)?.[1] ?? 0)), 0) * 1000;
}

/** Classifies a reply whose status is not what was wanted. `advice` replaces the advice for a download. */
export function statusError(
  host: string,
  { status, headers }: HttpResponse,
  now: number,
  advice = ADVICE[status],
): TransferError {
  const wait = retryAfterMs(headers, now) || (status === 429 ? rateLimitWaitMs(headers) : 0);
  const isGated = firstHeader(headers, 'x-error-code') === 'GatedRepo';
  // Some sites say "too many requests" as a 403 that names a time.
  const passes =
    PASSING.includes(status) ||
    (status >= 500 && !LASTING_SERVER_ERRORS.includes(status)) ||
    (status === 403 && wait > 0);
  const sentences = [
    `${host} answered ${`${status} ${STATUS_CODES[status] ?? ''}`.trim()}.`,
    isGated ? GATED_ADVICE : (advice ?? (status >= 500 ? 'The trouble is on its side.' : '')),
  ];
  return new TransferError(passes ? 'transient' : 'permanent', 'http_error', sentences.join(' ').trim(), {
    httpStatus: status,
    retryAfterMs: wait,
  });
}
