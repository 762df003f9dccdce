// Validates the globs of `include` and `exclude`. They are matched against the paths under which a listing's files are
// saved.

import { z } from 'zod';

/**
 * Returns the reason why a glob can never match, or null. Keep this consistent with the server's glob matching and its
 * `sanitizeFileName`.
 */
function whyNeverMatches(glob: string): string | null {
  const segments = glob
    .replace(/^\.?\//, '')
    .replace(/(?<=.)\/$/, '/**')
    .split('/');
  if (glob.includes('://')) return 'Enter a path relative to the link, not a full link.';
  if (segments.some((segment) => ['', '.', '..'].includes(segment)))
    return 'A path cannot contain an empty folder name, "." or "..".';
  const unescaped = glob.replace(/\\./g, '_');
  if (/\{(?=[^{}]*,)[^{}]*\/[^{}]*\}/.test(unescaped))
    return 'Alternatives in braces cannot contain "/". Enter each path as a separate pattern.';
  if (/\{(\w{2,}\.\.\w+|\w+\.\.\w{2,})\}/.test(unescaped))
    return 'A range matches one character, so write two digits as [0-9][0-9].';
  for (const [range, first = '', last = ''] of unescaped.matchAll(/\[(\w)-(\w)\]/g))
    if (first > last) return `The range ${range} is empty. Write it as [${last}-${first}].`;
  const name = (segments.at(-1) ?? '').replace(/\[.*\]|\{.*\}/g, '_');
  if (name.includes('|')) return 'Write alternatives in braces, such as *.{csv,json}.';
  if (/[<>:"]/.test(name)) return 'In the name of a saved file, the characters < > : and " are replaced with "_".';
  return name.endsWith('.') ? 'The name of a saved file never ends in a dot.' : null;
}

const globSchema = z
  .string()
  .trim()
  .min(1, { abort: true })
  .max(255, { abort: true })
  .superRefine((glob, context) => {
    const reason = whyNeverMatches(glob);
    if (reason) context.addIssue({ code: 'custom', message: `"${glob}" can never match. ${reason}` });
  });

export const globsSchema = z.array(globSchema).max(32);

export function excludesEverything(include: string[], exclude: string[]): boolean {
  if (exclude.some((glob) => /^(\*\*\/)?\*\*?$/.test(glob))) return true;
  return include.length > 0 && include.every((glob) => exclude.includes(glob));
}
