import { createHash } from 'node:crypto';
import { utf8Length } from '@towline/shared';
import { withSuffix } from '../../model/file-name.ts';
import type { FileRules } from './nextcloud-server.ts';

const MAX_NAME_BYTES = 250;
/** Forbidden by every Nextcloud, including versions too old to report these rules. */
const ALWAYS_FORBIDDEN = { names: ['.htaccess'], endings: ['.part', '.filepart'], characters: ['\\'] };

type FittedName = { name: string; objection: string | null };

/** Different names must stay different, or one file could replace another. */
function fitName(original: string, number: number, rules: FileRules): FittedName {
  const fitted: FittedName = { name: original, objection: null };
  const fix = (name: string, objection: string): void =>
    void Object.assign(fitted, { name, objection: fitted.objection ?? objection });
  for (const character of [...ALWAYS_FORBIDDEN.characters, ...rules.forbidden_filename_characters])
    if (character && fitted.name.includes(character))
      fix(
        fitted.name.replaceAll(character, Buffer.from(character).toString('hex').toUpperCase().replace(/../g, '%$&')),
        `contains "${character}"`,
      );
  const lower = fitted.name.toLowerCase();
  const isForbidden = [...ALWAYS_FORBIDDEN.names, ...rules.blacklisted_files, ...rules.forbidden_filenames].includes(
    lower,
  );
  if (isForbidden || rules.forbidden_filename_basenames.includes(lower.replace(/(?<=.)\..*/s, '')))
    fix(`_${fitted.name}`, 'is reserved');
  for (const ending of [...ALWAYS_FORBIDDEN.endings, ...rules.forbidden_filename_extensions])
    if (ending && fitted.name.toLowerCase().endsWith(ending)) fix(`${fitted.name}_`, `ends in "${ending}"`);
  const isLong = utf8Length(fitted.name) > MAX_NAME_BYTES;
  if (isLong) fitted.objection ??= `is longer than ${MAX_NAME_BYTES} bytes`;
  const hashSuffix = isLong ? `-${createHash('sha256').update(original).digest('hex').slice(0, 8)}` : '';
  const suffix = hashSuffix + (number > 0 ? ` (${number})` : '');
  return { ...fitted, name: suffix ? withSuffix(fitted.name, suffix, MAX_NAME_BYTES) : fitted.name };
}

/**
 * Returns the closest path that a Nextcloud with these rules accepts. It answers a forbidden path with a 500, or
 * reports that the path already exists.
 */
export function fitPath(path: string, number: number, rules: FileRules): { path: string; objection: string | null } {
  const segments = path.split('/');
  const fitted = segments.map((segment, index) => fitName(segment, index === segments.length - 1 ? number : 0, rules));
  const problemIndex = fitted.findIndex(({ objection }) => objection);
  return {
    path: fitted.map(({ name }) => name).join('/'),
    objection:
      problemIndex < 0
        ? null
        : `Nextcloud does not accept the name "${segments[problemIndex]}", because it ${fitted[problemIndex]?.objection}.`,
  };
}
