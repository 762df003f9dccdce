// Converts the preview's filter text to a predicate on paths, and to globs that match the same paths.

/** A letter takes four characters in a glob (`[aA]`), and a glob can have at most 255 characters. */
export const MAX_FILTER_LENGTH = 60;

interface Filter {
  /** The substrings that a path must contain in this order, with no slash between them. */
  substrings: string[];
  isAnchoredAtEnd: boolean;
}

/** A word such as `*.csv` must match the end of the name, regardless of its position in the filter. */
function parseFilter(text: string): Filter {
  const words = text.normalize('NFC').match(/\S+/g) ?? [];
  const ending = words.findLast((word) => word.startsWith('*') && !/[*/]$/.test(word));
  const ordered = ending ? [...words.filter((word) => word !== ending), ending] : words;
  return { substrings: ordered.flatMap((word) => word.split('*')).filter(Boolean), isAnchoredAtEnd: Boolean(ending) };
}

export function escapeGlob(text: string): string {
  return text.replace(/[\\*?[\]{},]/g, '\\$&');
}

function escapeRegExp(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Rewrites each letter `a` as `[aA]`, which has the same meaning in a glob and in a regular expression. */
function toCaseInsensitivePattern(text: string, escapeLetter: (letter: string) => string): string {
  return Array.from(text, (letter) => {
    const cases = new Set([letter.toLowerCase(), letter.toUpperCase(), letter].filter(({ length }) => length === 1));
    return cases.size > 1 ? `[${[...cases].join('')}]` : escapeLetter(letter);
  }).join('');
}

export function filterMatcher(text: string): (path: string) => boolean {
  const { substrings, isAnchoredAtEnd } = parseFilter(text);
  const [first = '', ...rest] = substrings.map(
    (part, index) =>
      toCaseInsensitivePattern(part, escapeRegExp) + (isAnchoredAtEnd && index === substrings.length - 1 ? '$' : ''),
  );
  // The lookahead and backreference act as an atomic group: each part takes its first match and never backtracks. This
  // keeps a filter with many parts fast.
  const pattern = new RegExp(first + rest.map((part, index) => `(?=([^/]*?${part}))\\${index + 1}`).join(''));
  return (path) => pattern.test(path);
}

/**
 * Returns the globs that match the same paths as the filter. The glob for folder names is omitted unless `hasFolders`
 * is true.
 */
export function filterGlobs(text: string, hasFolders: boolean): string[] {
  const { substrings, isAnchoredAtEnd } = parseFilter(text);
  if (substrings.length === 0) return [];
  const glob = `*${substrings.map((part) => toCaseInsensitivePattern(part, escapeGlob)).join('*')}${isAnchoredAtEnd ? '' : '*'}`;
  const fileGlob = glob.includes('/') ? `**/${glob}` : glob;
  return hasFolders && !isAnchoredAtEnd ? [fileGlob, `**/${glob}/`] : [fileGlob];
}
