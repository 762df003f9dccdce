// The links in a listing.

import { exactUrl, hasOverlongHost, LINK_SCHEMES, limits } from '@towline/shared';
import { ListingTooLarge } from './reader.ts';

/** Null if it is no link that can be downloaded. */
export function linkIn(href: string | undefined, base: URL): URL | null {
  if (!href?.trim() || href.length > limits.urlLength || hasOverlongHost(href) || !URL.canParse(href, base.href))
    return null;
  const url = exactUrl(href, base);
  url.hash = '';
  const isUsable = url.href.length <= limits.encodedUrlLength && URL.canParse(`http://${url.host}`);
  return isUsable && LINK_SCHEMES.some((scheme) => url.protocol === `${scheme}:`) ? url : null;
}

/** Gives a `linkIn` for one document, which throws at the limits. A long base makes a large link of each short one. */
export function limitedLinkReader(): typeof linkIn {
  let [links, characters] = [0, 0];
  return (href, base) => {
    if (href === undefined) return null;
    const url = linkIn(href, base);
    links += 1;
    characters += Math.max(url?.href.length ?? 0, base.href.length);
    if (links > limits.documentLinks) throw new ListingTooLarge(limits.documentLinks, 'links');
    if (characters > limits.listingCharacters)
      throw new ListingTooLarge(limits.listingCharacters, 'characters in its links and names');
    return url;
  };
}

/** The target of `rel="next"` in a Link header. */
export function nextInLinkHeader(header: string | undefined, base: URL): URL | null {
  return linkIn(/<([^<>]*)>;\s*rel="?next/.exec(header ?? '')?.[1], base);
}
