import { isTemporary } from '@towline/shared';
import type { RemoteEntry } from '../core/remote.ts';
import { patternPath, stampOf } from '../core/remote-path.ts';
import { matcherOf } from '../lib/glob.ts';
import { pace } from '../lib/time-slice.ts';

/** The files of a listing that match, and are neither unfinished nor markers. With a marker, only those that have theirs. */
export async function candidatesIn(listing: readonly RemoteEntry[], glob: string, marker = ''): Promise<RemoteEntry[]> {
  const matches = matcherOf(glob);
  const names = new Set(marker ? listing.map(({ name }) => name) : []);
  const hasMarker = (name: string, markerName = patternPath(marker, name, '')): boolean =>
    markerName !== name && names.has(markerName);
  const files: RemoteEntry[] = [];
  for (const entry of listing) {
    await pace();
    const { kind, name } = entry;
    if (kind === 'file' && matches(name) && !isTemporary(name) && (!marker || hasMarker(name))) files.push(entry);
  }
  return files;
}

/** The state that a file was last seen in, and since when. */
export interface Sighting {
  stamp: string;
  since: number;
}

/** Since when it has been seen unchanged, which decides whether it has settled. Its own date is not trusted for that. */
export function unchangedSince(file: RemoteEntry, before: Sighting | undefined, now: number): number {
  return before?.stamp === stampOf(file) ? Math.min(before.since, now) : now;
}
