import { isTemporary } from '@towline/shared';
import { matcherOf } from '../lib/glob.ts';
import { yieldIfBusy } from '../lib/time-slice.ts';
import type { RemoteEntry } from './remote.ts';
import { patternPath, stampOf } from './remote-path.ts';

/**
 * Returns the files of a listing that match the glob, excluding temporary files and marker files. If `marker` is set,
 * returns only the files whose marker file exists.
 */
export async function findCandidateFiles(
  listing: readonly RemoteEntry[],
  glob: string,
  marker = '',
): Promise<RemoteEntry[]> {
  const matches = matcherOf(glob);
  const names = new Set(marker ? listing.map(({ name }) => name) : []);
  const hasMarker = (name: string, markerName = patternPath(marker, name, '')): boolean =>
    markerName !== name && names.has(markerName);
  const files: RemoteEntry[] = [];
  for (const entry of listing) {
    await yieldIfBusy();
    const { kind, name } = entry;
    if (kind === 'file' && matches(name) && !isTemporary(name) && (!marker || hasMarker(name))) files.push(entry);
  }
  return files;
}

/** The stamp that a file had when it was last seen, and the time since which it has had that stamp. */
export interface Sighting {
  stamp: string;
  since: number;
}

/**
 * Returns the time since which the file has been seen unchanged, which determines whether it has settled. The file's
 * modification time is not trusted for this.
 */
export function unchangedSince(file: RemoteEntry, before: Sighting | undefined, now: number): number {
  return before?.stamp === stampOf(file) ? Math.min(before.since, now) : now;
}
