// Analyzes file name patterns, for example to find patterns that can never match.

import { checkDateFields, toAnyDateGlob } from './date-template.ts';
import { InputError, parsedTextSchema } from './input-error.ts';

/** Matches the names that upload tools and editors give to unfinished files. */
const TEMPORARY_NAME =
  /^[.~]|~$|\.(tmp|temp|part|partial|filepart|crdownload|download|upload|uploading|inprogress|writing)$/i;
const INNERMOST_CHOICE = /\{([^{}]*,[^{}]*)\}/;
const WILDCARDS = /[*?[{\\](.*[*?\]}\\])?/s;
const MAX_ALTERNATIVES = 256;

export const ONLY_TEMPORARY_MESSAGE =
  'This pattern can never match. Towline ignores names that begin with "." or "~", and names with a temporary ending such as ".tmp" or ".part".';

export function isTemporary(name: string): boolean {
  return TEMPORARY_NAME.test(name);
}

/** Expands `{a,b}`. Returns null if there are too many alternatives to check. */
function alternativesOf(glob: string): string[] | null {
  const [pending, expanded] = [[toAnyDateGlob(glob)], [] as string[]];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (pending.length + expanded.length > MAX_ALTERNATIVES) return null;
    const choice = INNERMOST_CHOICE.exec(next);
    if (!choice) expanded.push(next);
    else for (const option of choice[1]?.split(',') ?? []) pending.push(next.replace(choice[0], () => option));
  }
  return expanded;
}

export function matchesOnlyTemporary(glob: string): boolean {
  return alternativesOf(glob)?.every((alternative) => isTemporary(alternative.replace(/\\(.)/g, '$1'))) ?? false;
}

/** A date field counts as a wildcard. */
export function hasWildcards(glob: string): boolean {
  return WILDCARDS.test(toAnyDateGlob(glob));
}

/** Returns the literal prefix and suffix that every matching name has. */
function fixedEndsOf(glob: string): [start: string, end: string] {
  const [start = '', , end = start] = toAnyDateGlob(glob).split(WILDCARDS);
  return [start, end];
}

/** False only if it is certain that no name matches both patterns. */
export function mayMatchSameName(a: string, b: string): boolean {
  const [[startA, endA], [startB, endB]] = [fixedEndsOf(a), fixedEndsOf(b)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

/** Returns the part of a path glob that applies to the file name. */
export function namePartOf(glob: string): string {
  return glob.slice(glob.lastIndexOf('/') + 1) || '*';
}

/** True only if it is certain that the path glob matches every name that the pattern matches. */
export function coversPattern(glob: string, pattern: string): boolean {
  const name = glob.replace(/^\*\*\//, '');
  const suffix = /^\*+([^*?[{\\/]*)$/.exec(name)?.[1];
  return name === pattern || (suffix !== undefined && fixedEndsOf(pattern)[1].endsWith(suffix));
}

/** A pattern for file names in any kind of listing. */
export const namePatternSchema = parsedTextSchema(255, (text) => {
  const glob = text.trim();
  if (glob === '' || glob.includes('/'))
    throw new InputError('A pattern can only match file names in one folder, such as SETTLE_*.csv.');
  if (/\{(\w{2,}\.\.\w+|\w+\.\.\w{2,})\}/.test(glob))
    throw new InputError('A range matches one character, so write two digits as [0-9][0-9].');
  for (const [range, first = '', last = ''] of glob.matchAll(/\[(\w)-(\w)\]/g))
    if (first > last) throw new InputError(`The range ${range} is empty. Write it as [${last}-${first}].`);
  return checkDateFields(glob);
});
