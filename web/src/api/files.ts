import {
  type ChosenEntry,
  folderOf,
  inBatches,
  limits,
  nameOf,
  type OwnEntry,
  Problem,
  type Refusals,
} from '@towline/shared';
import { refresh } from './client.ts';
import { refreshTransfers } from './overview.ts';

const MAX_REFUSALS_NAMED = 3;

function isInAny(path: string, paths: Set<string>): boolean {
  return path !== '' && (paths.has(path) || isInAny(folderOf(path), paths));
}

export function refreshFiles(): void {
  refresh('listFolder', 'listTrash', 'browseConnection', 'space', 'session');
  refreshTransfers();
}

/** Changes these entries as they were listed. It can be repeated, and throws to name those that were refused. */
export async function changeEntries(
  entries: OwnEntry[],
  change: (batch: ChosenEntry[]) => Promise<Refusals>,
  onChanged: (entries: OwnEntry[]) => void,
): Promise<void> {
  // A search can find both a folder and what is in it, which goes with the folder.
  const paths = new Set(entries.map(({ path }) => path));
  const tops = entries.filter(({ path }) => !isInAny(folderOf(path), paths));
  const refused: Refusals['refused'] = [];
  try {
    for (const batch of inBatches(tops, limits.entriesPerChange))
      refused.push(...(await change(batch.map(({ path, stamp }) => ({ path, stamp })))).refused);
  } finally {
    refreshFiles();
  }
  const left = new Set(refused.map(({ path }) => path));
  onChanged(entries.filter(({ path }) => !isInAny(path, left)));
  if (refused.length === 0) return;
  const count = entries.length > 1 ? [`Left as they were: ${refused.length} of ${entries.length}.`] : [];
  const reasons = refused.slice(0, MAX_REFUSALS_NAMED).map(({ path, detail }) => `${nameOf(path)}: ${detail}`);
  throw new Problem('wrong_state', [...count, ...reasons].join(' '));
}
