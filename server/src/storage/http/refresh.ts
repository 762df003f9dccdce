// Handles waiting pages such as "Your download starts in five seconds".
import { Parser } from 'htmlparser2';
import { type ChunkStream, KiB, peek } from '../../lib/bytes.ts';
import { SECOND } from '../../lib/clock.ts';
import { resolveLocation } from './site-session.ts';

/** A page with a longer delay is only reloading itself or ending a session. */
const MAX_DELAY_MS = 60 * SECOND;
const BYTES_SEARCHED = 256 * KiB;
const REFRESH = /^\s*(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})(?:\s*[;,\s]\s*(?:url\s*=\s*)?(.*))?$/is;

/** Keeps no stack of open elements, which would take quadratic time on a page that never closes them. */
class FlatParser extends Parser {
  protected override isVoidElement(): boolean {
    return true;
  }
}

export interface Refresh {
  delayMs: number;
  url: URL;
}

/**
 * Parses a `Refresh` header or a meta tag's content, given in latin1. Without a URL, the refresh targets the page
 * itself.
 */
export function readRefresh(text: string | undefined, page: URL, base = page): Refresh | null {
  const [, seconds, rawLink = ''] = REFRESH.exec(text?.replaceAll(/\s{2,}/g, ' ') ?? '') ?? [];
  const link = (/^(["'])(.*?)(?:\1|$)/s.exec(rawLink)?.[2] ?? rawLink).trim();
  const url = link === '' ? page : resolveLocation(base, link);
  const delayMs = Number(seconds) * SECOND;
  return url && delayMs <= MAX_DELAY_MS ? { delayMs, url } : null;
}

/** Finds and parses a page's first refresh meta tag. `stream` still yields the whole page. */
export async function findRefreshTag(
  body: ChunkStream,
  page: URL,
): Promise<{ refresh: Refresh | null; stream: ChunkStream }> {
  const { head, stream } = await peek(body, BYTES_SEARCHED);
  let [content, base]: (string | undefined)[] = [];
  new FlatParser({
    onopentag(name, attributes) {
      if (name === 'base') base ??= attributes.href;
      if (name === 'meta' && attributes['http-equiv']?.trim().toLowerCase() === 'refresh')
        content ??= attributes.content;
    },
  }).end(head.toString('latin1'));
  return { refresh: readRefresh(content, page, (base && resolveLocation(page, base)) || page), stream };
}
