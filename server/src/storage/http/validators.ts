// Reads which version of a file a reply contains, and which byte range.

import type { RemoteFile, Version } from '../../model/source.ts';
import type { HttpResponse } from '../../net/http-exchange.ts';
import { firstHeader, joinedHeader, type ResponseHeaders } from '../../net/http-headers.ts';
import { parseHttpDate } from '../../net/http-status.ts';

interface Span {
  start: number;
  end: number | null;
  size: number | null;
}

/** Returns the byte range that a reply contains, or null if a 206 reply has a missing or inconsistent range. */
export function spanOf({ status, headers }: HttpResponse): Span | null {
  const declared = firstHeader(headers, 'content-length');
  const length = declared === undefined ? null : Number(declared);
  const range = /^(?:bytes[ =]*)?(\d+)-(\d+)\/(\d+|\*)$/i.exec(firstHeader(headers, 'content-range') ?? '');
  if (!range) return status === 206 ? null : { start: 0, end: length, size: length };

  const span = { start: Number(range[1]), end: Number(range[2]) + 1, size: range[3] === '*' ? null : Number(range[3]) };
  const isConsistent =
    span.start < span.end &&
    span.end <= (span.size ?? span.end) &&
    (length ?? span.end - span.start) === span.end - span.start;
  if (isConsistent) return span;
  return status === 206 ? null : { start: 0, end: length, size: length };
}

export function encodingOf({ headers }: HttpResponse): string {
  return joinedHeader(headers, 'content-encoding', ',').replace(/^identity$/i, '');
}

function isStrong(etag: string | undefined): etag is string {
  return etag !== undefined && !etag.startsWith('W/');
}

/**
 * Returns the validators that identify this version of the file, or null if there are none. A weak ETag does not
 * guarantee identical bytes. Neither does a date less than a second before the reply: the file may change again within
 * that second, and scripts send the current time (RFC 9110, section 8.8.2.2).
 */
export function versionOf(headers: ResponseHeaders, now: number): Version | null {
  const etag = firstHeader(headers, 'etag') || undefined;
  const modified = firstHeader(headers, 'last-modified');
  const isDateReliable = (parseHttpDate(firstHeader(headers, 'date')) || now) - parseHttpDate(modified) >= 1000;
  if (!isDateReliable || !modified) return isStrong(etag) ? { etag } : null;
  return etag ? { etag, modified } : { modified };
}

export function ifRangeOf({ etag, modified }: Version): string {
  return isStrong(etag) ? etag : (modified ?? '');
}

/** The version is compared here in addition to If-Range, which some sites ignore. */
export function compareVersion(
  knownFile: Pick<RemoteFile, 'version' | 'size' | 'isPooled'>,
  headers: ResponseHeaders,
  size: number | null,
): 'same' | 'changed' | 'unproven' {
  if (knownFile.isPooled) return knownFile.size === size ? 'same' : 'changed';
  const { etag, modified } = knownFile.version ?? {};
  const [newEtag, newModified] = [firstHeader(headers, 'etag'), firstHeader(headers, 'last-modified')];
  if (!newEtag && !newModified) return 'unproven';
  const differs = <T>(a: T | null | undefined, b: T | null | undefined): boolean => (a ?? b) !== (b ?? a);
  if (differs(etag, newEtag) || differs(modified, newModified) || differs(knownFile.size, size)) return 'changed';
  return (isStrong(etag) ? etag === newEtag : modified !== undefined && modified === newModified) ? 'same' : 'unproven';
}
