// Earlier versions of Towline found fewer files in a listing, and gave some files different keys. Until a schedule has
// read its first complete listing after the upgrade, `firstRun` therefore applies again to the files that existed
// before the upgrade.

import { folderOf, hasDate, type ListingKind } from '@towline/shared';
import { DAY } from '../lib/clock.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import type { ListedFile } from '../model/listing.ts';
import type { Run } from './run.ts';
import { findStoredKeys, runFileKey } from './run-file-key.ts';

/** The query parameters that earlier versions left out of a link's key. */
const FORMERLY_IGNORED =
  /^[?&](x-amz-|x-goog-|utm_|(\w*(sig|signature|token|hmac|nonce|session|sessid|auth|accesskeyid|accessid)|exp|expires?|policy|key-pair-id|md5|s[eprtv]|sk\w+|sid|ts|timestamp|_)=)/i;

export interface PreUpgradeFiles {
  /** The files that are stored under an earlier version's key. They must not be taken again. */
  rekeyed: Set<ListedFile>;
  /** The files that the source already had at the last run before the upgrade. */
  old: Set<ListedFile>;
}

/**
 * Returns the key that an earlier version may have given the file: without the size for a directory index, or with
 * fewer query parameters.
 */
function formerKeyOf(kind: ListingKind, { key, path, source }: ListedFile): string {
  if (kind === 'index') return `${path} null`;
  if (source.kind !== 'link' || (kind !== 'page' && kind !== 'feed')) return key;
  const { origin, pathname, search } = source.url;
  const parameters = search.split(/(?=&)/).filter((parameter) => !FORMERLY_IGNORED.test(parameter));
  return `${origin}${pathname}${parameters.join('').replace(/^&/, '?')}${kind === 'feed' ? ' 0' : ''}`;
}

/**
 * Returns null if the upgrade does not affect this listing. For example, a link with a date has new files each day.
 * `files` must be sorted oldest first.
 */
export async function findPreUpgradeFiles(
  run: Run,
  kind: ListingKind,
  files: ListedFile[],
): Promise<PreUpgradeFiles | null> {
  const { follow, url, fromFolder } = run.occurrence.settings;
  const listedAt = run.schedule.listed_before_upgrade;
  if (listedAt === null || !follow || kind === 'range' || hasDate(url ?? fromFolder)) return null;

  const keyFor = runFileKey(run, kind);
  const formerKeys = await mapInSlices(files, (file) => keyFor(formerKeyOf(kind, file)));
  const stored = await findStoredKeys(run, [...files.map(({ key }) => key), ...formerKeys]);
  const keyUses = new Map<string | undefined, number>();
  for (const key of formerKeys) if (stored.has(key)) keyUses.set(key, (keyUses.get(key) ?? 0) + 1);
  const isKnown = ({ key }: ListedFile, index: number): boolean => stored.has(key) || keyUses.has(formerKeys[index]);
  const knownFolders = new Set(['', ...files.filter(isKnown).map(({ path }) => folderOf(path))]);
  // Only web pages and RSS feeds list their files by age.
  const newestKnown = kind === 'page' || kind === 'feed' ? files.findLastIndex(isKnown) : -1;
  // Allow a margin of one day, because the listing's time zone may be unknown, and a file may be published some hours
  // after its date.
  const existedBeforeUpgrade = ({ date, path }: ListedFile, index: number): boolean =>
    date !== null
      ? date < listedAt - DAY
      : index <= newestKnown || (kind !== 'page' && !knownFolders.has(folderOf(path)));
  return {
    // If several files share a former key, the key does not show which of them was taken.
    rekeyed: new Set(files.filter((_file, index) => keyUses.get(formerKeys[index]) === 1)),
    old: new Set(files.filter(existedBeforeUpgrade)),
  };
}
