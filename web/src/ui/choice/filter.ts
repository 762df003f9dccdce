// The preview's filter, as a test for paths and as the globs that match the same paths.

/** A letter takes four characters in a glob, and a glob has at most 255. */
export const MAX_FILTER_LENGTH = 60;

interface Filter {
  /** The texts that a path must hold in this order, with no slash between them. */
  parts: string[];
  endsName: boolean;
}

/** A word that begins with `*` is the end of the name, wherever it was typed. */
function readFilter(text: string): Filter {
  const words = text.normalize('NFC').match(/\S+/g) ?? [];
  const ending = words.findLast((word) => word.startsWith('*') && !/[*/]$/.test(word));
  const ordered = ending ? [...words.filter((word) => word !== ending), ending] : words;
  return { parts: ordered.flatMap((word) => word.split('*')).filter(Boolean), endsName: Boolean(ending) };
}

export function globLiteral(text: string): string {
  return text.replace(/[\\*?[\]{},]/g, '\\$&');
}

function regExpLiteral(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}

/** Writes `a` as `[aA]`, which means the same in a glob and in a regular expression. */
function inAnyCase(text: string, literal: (letter: string) => string): string {
  return Array.from(text, (letter) => {
    const cases = new Set([letter.toLowerCase(), letter.toUpperCase(), letter].filter(({ length }) => length === 1));
    return cases.size > 1 ? `[${[...cases].join('')}]` : literal(letter);
  }).join('');
}

export function filterMatcher(text: string): (path: string) => boolean {
  const { parts, endsName } = readFilter(text);
  const [first = '', ...rest] = parts.map(
    (part, index) => inAnyCase(part, regExpLiteral) + (endsName && index === parts.length - 1 ? '$' : ''),
  );
  // The lookahead takes the first place where a part fits and never tries another, so many parts cannot make it slow.
  const pattern = new RegExp(first + rest.map((part, index) => `(?=([^/]*?${part}))\\${index + 1}`).join(''));
  return (path) => pattern.test(path);
}

/** A listing without folders needs no glob for the names of folders. */
export function filterGlobs(text: string, hasFolders: boolean): string[] {
  const { parts, endsName } = readFilter(text);
  if (parts.length === 0) return [];
  const glob = `*${parts.map((part) => inAnyCase(part, globLiteral)).join('*')}${endsName ? '' : '*'}`;
  const forFiles = glob.includes('/') ? `**/${glob}` : glob;
  return hasFolders && !endsName ? [forFiles, `**/${glob}/`] : [forFiles];
}
