// Rejects combinations of feed settings in which one setting would have no effect, or no file could ever count.

import { type FeedSettings, feedSettingsSchema, hasDate, invalidFields, readDuration } from '@towline/shared';

interface Rule {
  field: keyof FeedSettings;
  isBroken(settings: FeedSettings): boolean;
  detail: string;
}

const DEFAULT_SETTLE_MS = readDuration(feedSettingsSchema.shape.settle.parse(undefined));

/**
 * Whether the user has chosen a settle time. The default counts as not set, because clients read it and send it back.
 * Zero also counts as not set, because feeds that watch a marker or transfers do not wait anyway.
 */
function hasCustomSettleTime({ settle }: FeedSettings): boolean {
  return ![0, DEFAULT_SETTLE_MS].includes(readDuration(settle));
}

const RULES: Rule[] = [
  {
    field: 'escalateAfter',
    isBroken: ({ escalateTo, escalateAfter }) => escalateTo.length > 0 && !escalateAfter,
    detail: 'Set a time to escalate after, or remove the escalation channels.',
  },
  {
    field: 'marker',
    isBroken: ({ marker, watch }) => marker !== '' && watch === 'transfers',
    detail:
      'A marker file can be detected only by checking the folder. Detect arrivals by checking the folder, or remove the marker file.',
  },
  {
    field: 'marker',
    isBroken: ({ marker }) => /[*?]|\{id\}/.test(marker),
    detail: 'A marker file must have an exact name, such as {name}.done. It cannot contain *, ? or {id}.',
  },
  {
    field: 'settle',
    isBroken: (settings) => hasCustomSettleTime(settings) && settings.marker !== '',
    detail:
      'A file counts as arrived as soon as its marker file exists. Remove either this waiting time or the marker file.',
  },
  {
    field: 'settle',
    isBroken: (settings) => hasCustomSettleTime(settings) && settings.watch === 'transfers',
    detail:
      'A transfer counts as an arrival as soon as it is done. Remove this waiting time, or detect arrivals by checking the folder.',
  },
  {
    field: 'minCount',
    isBroken: ({ minCount, pattern, folder }) => minCount > 1 && !/[*?[{(]/.test(pattern) && !hasDate(folder),
    detail: 'The pattern matches only one name, so this many files can never arrive. Use a pattern such as part-*.csv.',
  },
];

/**
 * Throws for an invalid combination. A feed that is already stored with such a combination may keep it, so that its
 * other settings can still be changed.
 */
export function checkCombinations(settings: FeedSettings, before: FeedSettings | undefined): void {
  const isUnchanged = ({ field, isBroken }: Rule): boolean =>
    before !== undefined && isBroken(before) && before[field] === settings[field];
  const broken = RULES.filter((rule) => rule.isBroken(settings) && !isUnchanged(rule));
  if (broken.length > 0) throw invalidFields(broken.map(({ field, detail }) => ({ field, detail })));
}
