// Finds the file name patterns that can never match.

import { checkDateFields, onAnyDate } from './date-template.ts';
import { InputError, readText } from './input-error.ts';

/** What upload tools and editors call a file that is not finished. */
const TEMPORARY =
  /^[.~]|~$|\.(tmp|temp|part|partial|filepart|crdownload|download|upload|uploading|inprogress|writing)$/i;
const INNERMOST_CHOICE = /\{([^{}]*,[^{}]*)\}/;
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
