import {
  type ChosenEntry,
  folderOf,
  inBatches,
  limits,
  nameOf,
  type OwnEntry,
  Problem,
  type RefusedEntries,
} from '@towline/shared';
import { refresh } from './client.ts';
import { refreshTransfers } from './overview.ts';

const MAX_REJECTIONS_LISTED = 3;

function isAtOrUnderAny(path: string, paths: Set<string>): boolean {
  return path !== '' && (paths.has(path) || isAtOrUnderAny(folderOf(path), paths));
}

export function refreshFiles(): void {
  refresh('listFolder', 'folderSizes', 'listTrash', 'browseConnection', 'space', 'session');
  refreshTransfers();
}

/**
 * Applies `change` to the entries in batches. Each entry is sent with its stamp from the listing, so the call is safe
 * to repeat. Throws an error that names the entries that the server refused.
 */
export async function changeEntries(
  entries: OwnEntry[],
  change: (batch: ChosenEntry[]) => Promise<RefusedEntries>,
  onChanged: (entries: OwnEntry[]) => void,
): Promise<void> {
  // Search results can include both a folder and its contents. Send only the folder, because its contents change with
  // it.
  const paths = new Set(entries.map(({ path }) => path));
  const topLevelEntries = entries.filter(({ path }) => !isAtOrUnderAny(folderOf(path), paths));
  const refused: RefusedEntries['refused'] = [];
  try {
    for (const batch of inBatches(topLevelEntries, limits.entriesPerChange))
      refused.push(...(await change(batch.map(({ path, stamp }) => ({ path, stamp })))).refused);
  } finally {
    refreshFiles();
  }
  const refusedPaths = new Set(refused.map(({ path }) => path));
  onChanged(entries.filter(({ path }) => !isAtOrUnderAny(path, refusedPaths)));
  if (refused.length === 0) return;
  const countMessage = entries.length > 1 ? [`${refused.length} of ${entries.length} items were not changed.`] : [];
  const reasons = refused.slice(0, MAX_REJECTIONS_LISTED).map(({ path, detail }) => `${nameOf(path)}: ${detail}`);
  throw new Problem('wrong_state', [...countMessage, ...reasons].join(' '));
}
