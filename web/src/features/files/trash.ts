import { inBatches, nameOf, type OwnEntry, type Restored } from '@towline/shared';
import { api, errorMessage } from '../../api/client.ts';
import { changeEntries, refreshFiles } from '../../api/files.ts';
import { formatCount } from '../../ui/format.ts';
import { toast } from '../../ui/Toasts.tsx';

const MAX_CONCURRENT_RESTORES = 4;

/** Restores as many of the items as possible, and reports the result in a toast. */
export async function restoreTrashItems(ids: string[]): Promise<void> {
  const restored: Restored[] = [];
  const errors: unknown[] = [];
  for (const batch of inBatches(ids, MAX_CONCURRENT_RESTORES))
    for (const result of await Promise.allSettled(batch.map((id) => api.call('restoreFromTrash', { id }))))
      if (result.status === 'fulfilled') restored.push(result.value);
      else errors.push(result.reason);
  refreshFiles();
  if (ids.length === 1) return toast(restored[0] ? `Restored as “${restored[0].path}”.` : errorMessage(errors[0]));
  if (errors.length === 0) return toast(`Restored ${formatCount(ids.length, 'item')}.`);
  toast(`Restored ${restored.length} of ${ids.length} items. ${errorMessage(errors[0])}`);
}

export async function deleteWithUndo(
  location: string,
  entries: OwnEntry[],
  onRemoved: (entries: OwnEntry[]) => void,
): Promise<void> {
  const [ids, permanent]: [string[], string[]] = [[], []];
  const deleting = changeEntries(
    entries,
    async (batch) => {
      const deletions = await api.call('deleteFiles', { query: { location }, body: { entries: batch } });
      ids.push(...deletions.trashIds);
      permanent.push(...deletions.permanent);
      return deletions;
    },
    onRemoved,
  );
  // Offer Undo for the deleted entries even if the server refused other entries.
  await deleting.finally(() => {
    const subject = entries.length === 1 ? `“${nameOf(entries[0]?.path ?? '')}”` : formatCount(ids.length, 'item');
    if (ids.length > 0)
      toast(`Moved ${subject} to the trash.`, { label: 'Undo', run: () => void restoreTrashItems(ids) });
    if (permanent.length > 0)
      toast(`${formatCount(permanent.length, 'item')} did not fit in the trash and cannot be restored.`);
  });
}
