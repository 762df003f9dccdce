// Parses the links found in a listing.

import { exactUrl, hasOverlongHost, LINK_SCHEMES, limits } from '@towline/shared';
import { ListingTooLargeError } from './reader.ts';

/** Resolves `href` against `base`. Returns null if the result is not a downloadable link. */
export function parseLink(href: string | undefined, base: URL): URL | null {
  if (!href?.trim() || href.length > limits.urlLength || hasOverlongHost(href) || !URL.canParse(href, base.href))
    return null;
  const url = exactUrl(href, base);
  url.hash = '';
  const isUsable = url.href.length <= limits.encodedUrlLength && URL.canParse(`http://${url.host}`);
  return isUsable && LINK_SCHEMES.some((scheme) => url.protocol === `${scheme}:`) ? url : null;
}

/**
 * Returns a `parseLink` for one document that throws when the document exceeds the link limits. Resolved lengths are
 * counted, because a long base URL turns every short link into a long one.
 */
export function createLimitedLinkParser(): typeof parseLink {
  let [links, characters] = [0, 0];
  return (href, base) => {
    if (href === undefined) return null;
    const url = parseLink(href, base);
    links += 1;
    characters += Math.max(url?.href.length ?? 0, base.href.length);
    if (links > limits.documentLinks) throw new ListingTooLargeError(limits.documentLinks, 'links');
    if (characters > limits.listingCharacters)
      throw new ListingTooLargeError(limits.listingCharacters, 'characters in its links and names');
    return url;
  };
}

/** The target of `rel="next"` in a Link header. */
export function nextInLinkHeader(header: string | undefined, base: URL): URL | null {
  return parseLink(/<([^<>]*)>;\s*rel="?next/.exec(header ?? '')?.[1], base);
}
