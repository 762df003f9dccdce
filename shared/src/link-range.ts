// Expands ranges in a link, in curl's syntax: [1-120], [001-120], [a-f] and [0-100:10].
import { InputError } from './input-error.ts';
import { limits } from './limits.ts';

const RANGE = /\[(?:(\d{1,15})-(\d{1,15})|([a-z])-([a-z])|([A-Z])-([A-Z]))(?::([1-9]\d{0,8}))?\]/g;

interface Range {
  count: number;
  at(index: number): string;
}

/** Returns null for descending values, such as a score like [3-1]. */
function rangeOf([, from, to, ...rest]: readonly (string | undefined)[]): Range | null {
  const step = Number(rest[4] ?? 1);
  const letters = rest.slice(0, 4).flatMap((letter) => letter?.charCodeAt(0) ?? []);
  const [first = 0, last = 0] = from === undefined ? letters : [Number(from), Number(to)];
  const formatValue = (value: number): string =>
    from === undefined ? String.fromCharCode(value) : String(value).padStart(from[0] === '0' ? from.length : 0, '0');
  return first <= last
    ? { count: Math.floor((last - first) / step) + 1, at: (n) => formatValue(first + n * step) }
    : null;
}

/** The links that a link with ranges expands to. The last range varies fastest. */
export interface LinkRange {
  count: number;
  /** The position of the first range in the link. */
  startsAt: number;
  at(index: number): { link: string; values: string[] };
}

/**
 * Returns null if the link's path and query contain no range. A path that ends in a slash names a single folder, so its
 * brackets are taken literally.
 */
export function readLinkRange(link: string): LinkRange | null {
  const pathAt = (/^[^?]*\/(?=\?|$)/.exec(link) ?? /^[a-z]+:\/\/[^/]*/.exec(link))?.[0].length ?? 0;
  const ranges = [...link.matchAll(RANGE)].flatMap((match) => {
    const range = match.index >= pathAt && rangeOf(match);
    return range ? { ...range, start: match.index, end: match.index + match[0].length } : [];
  });
  if (!ranges[0]) return null;
  return {
    count: ranges.reduce((count, range) => count * range.count, 1),
    startsAt: ranges[0].start,
    at(index) {
      const filled = { link, values: [] as string[] };
      let rest = index;
      for (const { count, at, start, end } of ranges.toReversed()) {
        const value = at(rest % count);
        filled.link = filled.link.slice(0, start) + value + filled.link.slice(end);
        filled.values.unshift(value);
        rest = Math.floor(rest / count);
      }
      return filled;
    },
  };
}

export const RANGE_TOO_LONG = `The range in this link expands to more than the limit of ${limits.groupFiles.toLocaleString('en')} files.`;

export function checkRangeFits(url: URL): URL {
  if ((readLinkRange(url.href)?.count ?? 0) <= limits.groupFiles) return url;
  throw new InputError(RANGE_TOO_LONG);
}
