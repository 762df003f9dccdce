// Finds the file name patterns that can never match.

import { checkDateFields, onAnyDate } from './date-template.ts';
import { InputError, readText } from './input-error.ts';

/** What upload tools and editors call a file that is not finished. */
const TEMPORARY =
  /^[.~]|~$|\.(tmp|temp|part|partial|filepart|crdownload|download|upload|uploading|inprogress|writing)$/i;
const INNERMOST_CHOICE = /\{([^{}]*,[^{}]*)\}/;
const WILDCARDS = /[*?[{\\](.*[*?\]}\\])?/s;
const MAX_ALTERNATIVES = 256;

export const ONLY_TEMPORARY =
  'This pattern can never match. Towline leaves out names that begin with "." or "~", or end like ".tmp" or ".part".';

export function isTemporary(name: string): boolean {
  return TEMPORARY.test(name);
}

/** Expands `{a,b}`. Null if there are too many alternatives to judge. */
function alternativesOf(glob: string): string[] | null {
  const [pending, expanded] = [[onAnyDate(glob)], [] as string[]];
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    if (pending.length + expanded.length > MAX_ALTERNATIVES) return null;
    const choice = INNERMOST_CHOICE.exec(next);
    if (!choice) expanded.push(next);
    else for (const option of choice[1]?.split(',') ?? []) pending.push(next.replace(choice[0], () => option));
  }
  return expanded;
}

export function matchesOnlyTemporary(glob: string): boolean {
  return alternativesOf(glob)?.every((one) => isTemporary(one.replace(/\\(.)/g, '$1'))) ?? false;
}

/** A date counts as a wildcard. */
export function hasWildcards(glob: string): boolean {
  return WILDCARDS.test(onAnyDate(glob));
}

/** The text with which every matching name begins, and the text with which it ends. */
function fixedEndsOf(glob: string): [start: string, end: string] {
  const [start = '', , end = start] = onAnyDate(glob).split(WILDCARDS);
  return [start, end];
}

/** False only if it is certain that no name matches both patterns. */
export function mayMatchSameName(a: string, b: string): boolean {
  const [[startA, endA], [startB, endB]] = [fixedEndsOf(a), fixedEndsOf(b)];
  return (startA.startsWith(startB) || startB.startsWith(startA)) && (endA.endsWith(endB) || endB.endsWith(endA));
}

/** What a glob for paths requires of a file's name. */
export function namePartOf(glob: string): string {
  return glob.slice(glob.lastIndexOf('/') + 1) || '*';
}

/** True only if it is certain that the glob for paths matches every name that the pattern matches. */
export function coversPattern(glob: string, pattern: string): boolean {
  const name = glob.replace(/^\*\*\//, '');
  const suffix = /^\*+([^*?[{\\/]*)$/.exec(name)?.[1];
  return name === pattern || (suffix !== undefined && fixedEndsOf(pattern)[1].endsWith(suffix));
}

/** A pattern for names, wherever they are listed. */
export const namePatternSchema = readText(255, (text) => {
  const glob = text.trim();
  if (glob === '' || glob.includes('/'))
    throw new InputError('A pattern matches names in one folder, as SETTLE_*.csv does.');
  if (/\{(\w{2,}\.\.\w+|\w+\.\.\w{2,})\}/.test(glob))
    throw new InputError('A range stands for one character, so write two digits as [0-9][0-9].');
  for (const [range, first = '', last = ''] of glob.matchAll(/\[(\w)-(\w)\]/g))
    if (first > last) throw new InputError(`The range ${range} is empty. Write it as [${last}-${first}].`);
  return checkDateFields(glob);
});
