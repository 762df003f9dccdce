// Rejects schedule settings that would have no effect. A default value is never rejected.

import type { z } from 'zod';
import { fillDates, hasDate } from './date-template.ts';
import { readDuration } from './duration.ts';
import { limits } from './limits.ts';
import { RANGE_TOO_LONG, readLinkRange } from './link-range.ts';
import { nameOf } from './path.ts';
import {
  coversPattern,
  matchesOnlyTemporary,
  mayMatchSameName,
  namePartOf,
  ONLY_TEMPORARY_MESSAGE,
} from './pattern.ts';
import { invalidFields } from './problem.ts';
import type { ScheduleFields } from './schedule.ts';

export const DEFAULT_SETTLE = '30s';
export const DEFAULT_WAIT = '2h';
export const DEFAULT_ASK_EVERY = '5m';

type Rule = [field: keyof ScheduleFields, isBroken: unknown, message: string];

/**
 * Whether the duration is neither the default nor zero. Zero means no wait, which is what happens anyway where the
 * setting does not apply.
 */
function hasCustomWait(duration: string, defaultDuration: string): boolean {
  return ![0, readDuration(defaultDuration)].includes(readDuration(duration));
}

/**
 * A date can be written in several ways, so the templates are compared by expanding them. If they are equal on both
 * sides of a new year, they are equal on every day.
 */
function isAlwaysSameFolder(a: string, b: string): boolean {
  return ['2031-12-31T23:58', '2032-01-01T04:17'].every((time) => fillDates(a, time) === fillDates(b, time));
}

function rulesFor(settings: ScheduleFields): Rule[] {
  const { url = '', from, follow, fromFolder, pattern, fileName, include, exclude, firstRun } = settings;
  const hasHeaders = Object.keys(settings.headers ?? {}).length > 0;
  const isFtp = url.startsWith('ftp');
  const range = follow ? readLinkRange(url) : null;
  const listsFolder = Boolean(from) || (follow && isFtp && !range);
  const replacesOneFile = settings.ifExists === 'replace' && fileName && ![settings.folder, fileName].some(hasDate);
  const followOnly = 'This setting applies only when the schedule follows a link or folder ("follow").';
  const rangeAsksOnce =
    'A schedule that follows a range cannot wait for late files. Each run requests the missing links once.';
  return [
    ['url', !url === !from, 'Enter either a link or a connection to download from.'],
    ['url', range && range.count > limits.groupFiles, RANGE_TOO_LONG],
    ['headers', hasHeaders && (from || isFtp), 'Headers are sent only with an HTTP or HTTPS link.'],
    [
      'fromFolder',
      url && fromFolder,
      'This field is for a folder on a connection. Put the folder in the link instead.',
    ],
    [
      'pattern',
      url && !follow && pattern !== '*',
      'A pattern cannot be used with a link to a single file. Follow the link, or remove the pattern.',
    ],
    ['pattern', listsFolder && matchesOnlyTemporary(pattern), ONLY_TEMPORARY_MESSAGE],
    [
      'settle',
      !listsFolder && hasCustomWait(settings.settle, DEFAULT_SETTLE),
      'Only files in a folder on a connection, or in a followed FTP folder, can be checked for changes.',
    ],
    ['fileName', fileName && follow, 'A file name cannot be set when following, because each file keeps its own name.'],
    [
      'fileName',
      fileName && from,
      'A file name cannot be set for files from a connection, because each file keeps its own name.',
    ],
    ['include', !follow && include.length > 0, followOnly],
    ['include', listsFolder && include.some((glob) => matchesOnlyTemporary(nameOf(glob))), ONLY_TEMPORARY_MESSAGE],
    [
      'include',
      include.length > 0 && !include.some((glob) => mayMatchSameName(namePartOf(glob), pattern)),
      'No file can match both these patterns and the file name pattern.',
    ],
    ['exclude', !follow && exclude.length > 0, followOnly],
    [
      'exclude',
      exclude.some((glob) => coversPattern(glob, pattern)) ||
        (include.length > 0 && include.every((glob) => exclude.includes(glob))),
      'These patterns exclude every file.',
    ],
    ['firstRun', !follow && firstRun !== 'all', followOnly],
    [
      'firstRun',
      range && firstRun !== 'all' && typeof firstRun !== 'object',
      'Towline cannot tell which files of a range already exist. Start the range at the first file that you want instead.',
    ],
    [
      'keepLast',
      replacesOneFile && (settings.keepLast ?? 1) > 1,
      'Each run replaces the same file, so only one file can be kept. Put {date} in the file name, or keep both files.',
    ],
    ['waitFor', range && hasCustomWait(settings.waitFor, DEFAULT_WAIT), rangeAsksOnce],
    ['askEvery', range && hasCustomWait(settings.askEvery, DEFAULT_ASK_EVERY), rangeAsksOnce],
    [
      'askEvery',
      !range && readDuration(settings.waitFor) === 0 && hasCustomWait(settings.askEvery, DEFAULT_ASK_EVERY),
      'A run that does not wait for a late file checks only once. Clear this field, or set a time to wait.',
    ],
    [
      'moveTo',
      settings.moveTo && isAlwaysSameFolder(settings.moveTo, fromFolder),
      'The files are already in this folder.',
    ],
  ];
}

export function checkScheduleSettings({ value, issues }: z.core.ParsePayload<ScheduleFields>): void {
  // The rules need valid durations and patterns, so they are skipped if a field is already invalid.
  if (issues.length > 0) return;
  for (const [field, isBroken, message] of rulesFor(value))
    if (isBroken) issues.push({ code: 'custom', path: [field], message, input: value });
}

/**
 * Throws for an invalid combination. A schedule that is already stored with such a combination may keep it, so that its
 * other settings can still be changed.
 */
export function checkScheduleChange(settings: ScheduleFields, before: ScheduleFields | null): void {
  const earlier = before ? rulesFor(before) : [];
  const refused = rulesFor(settings).filter(([field, isBroken], index) => {
    const wasBroken = earlier[index]?.[1];
    return isBroken && !(wasBroken && JSON.stringify(before?.[field]) === JSON.stringify(settings[field]));
  });
  if (refused.length > 0) throw invalidFields(refused.map(([field, , detail]) => ({ field, detail })));
}
