import { keepPreviousData, useMutation } from '@tanstack/react-query';
import { limits, type OwnEntry } from '@towline/shared';
import { FolderInput, FolderOpen, Search, Trash2 } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import { api } from '../../api/client.ts';
import { useConnections } from '../../api/connections.ts';
import { useApiQuery } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { Checkbox } from '../../ui/Field.tsx';
import { formatCount } from '../../ui/format.ts';
import { EmptyState, ErrorNotice } from '../../ui/Notice.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { type EntryAction, EntryDialog } from './EntryDialog.tsx';
import { EntryRow } from './EntryRow.tsx';
import { MissingDisk } from './MissingDisk.tsx';
import { PAGE_SIZE, Pagination } from './Pagination.tsx';
import { useFolderSizes } from './use-folder-sizes.ts';
import { useMayChangeFiles } from './use-may-change-files.ts';

/** "Select all" is limited, because the server reads the whole folder for each page of a listing. */
const MAX_SELECTED = 10_000;

export interface ListingQuery {
  /** The name of a server folder, or an empty string for the user's home. */
  location: string;
  path: string;
  search: string;
  sort: 'name' | 'size' | 'modified';
  descending: string;
}

interface ListingProps {
  view: ListingQuery;
  sortKey: string;
  offset: number;
  /** The name of an entry to scroll to. */
  at: string | undefined;
}

async function fetchAllEntries(view: ListingQuery): Promise<OwnEntry[]> {
  const entries: OwnEntry[] = [];
  while (true) {
    const { items } = await api.call('listFolder', {
      query: { ...view, offset: entries.length, limit: limits.pageSize },
    });
    if (entries.push(...items) >= MAX_SELECTED || items.length < limits.pageSize) return entries;
  }
}

/** A paginated list of a folder's entries or of search results. The selection is kept across pages. */
export function Listing({ view, sortKey, offset, at }: ListingProps): ReactNode {
  const query = { ...view, offset, at, limit: PAGE_SIZE };
  const listing = useApiQuery('listFolder', { query }, { placeholderData: keepPreviousData });
  const [selection, setSelection] = useState(new Map<string, OwnEntry>());
  const [entryAction, setEntryAction] = useState<EntryAction | null>(null);
  const canSend = useConnections().length > 0;
  const canChange = useMayChangeFiles(view.location);
  const select = useCallback((entries: OwnEntry[], isSelected: boolean): void => {
    setSelection((before) => {
      const after = new Map(before);
      for (const entry of entries) isSelected ? after.set(entry.path, entry) : after.delete(entry.path);
      return after;
    });
  }, []);
  const selectingAll = useMutation({
    mutationFn: async () => select(await fetchAllEntries(view), true),
    onError: toastError,
  });
  const { data, error } = listing;
  const folderSizes = useFolderSizes(view.location, data?.items ?? []);
  // `error` can be null while a failed listing is refetched. The dialog of MissingDisk must stay open during that time.
  const hasFailed = listing.errorUpdatedAt > listing.dataUpdatedAt;
  // This element has the same position in both return values, so that React keeps its state.
  const missingDisk = hasFailed && <MissingDisk location={view.location} />;
  if (!data)
    return (
      <>
        <ErrorNotice error={error} />
        {missingDisk}
      </>
    );

  const { items, total } = data;
  const entriesOnPage = new Map(items.map((entry) => [entry.path, entry]));
  // Selected entries on this page use their latest listed data. If this page is the whole listing, selected entries
  // that are not on it no longer exist and are dropped.
  const selected = [...selection.values()].flatMap(
    (entry) => entriesOnPage.get(entry.path) ?? (total > items.length ? entry : []),
  );
  const isPageSelected = items.length > 0 && items.every(({ path }) => selection.has(path));
  const actionHandler = (action: EntryAction['action']) => (): void => setEntryAction({ action, entries: selected });
  const countLabel = view.search ? `${total.toLocaleString()} found` : formatCount(total, 'item');

  return (
    <>
      <ErrorNotice error={error} />
      {missingDisk}
      <div className="card">
        {total === 0 &&
          (view.search ? (
            <EmptyState icon={Search} title="Nothing found" />
          ) : (
            <EmptyState icon={FolderOpen} title="This folder is empty" />
          ))}
        {total > 0 && canChange && (
          <div className="cluster spread listing-head">
            <div className="cluster">
              <Checkbox
                aria-label="Select all on this page"
                label={
                  selected.length > 0
                    ? `${selected.length.toLocaleString()} of ${total.toLocaleString()} selected`
                    : countLabel
                }
                checked={isPageSelected}
                onChange={({ target }) => (target.checked ? select(items, true) : setSelection(new Map()))}
              />
              {isPageSelected && selected.length < Math.min(total, MAX_SELECTED) && (
                <Button className="plain" busy={selectingAll.isPending} onClick={() => selectingAll.mutate()}>
                  Select {total > MAX_SELECTED ? 'the first' : 'all'} {Math.min(total, MAX_SELECTED).toLocaleString()}
                </Button>
              )}
            </div>
            {selected.length > 0 && (
              <div className="cluster">
                <Button icon={FolderInput} aria-label="Move the selected items" onClick={actionHandler('move')}>
                  Move
                </Button>
                <Button icon={Trash2} aria-label="Delete the selected items" onClick={actionHandler('delete')}>
                  Delete
                </Button>
              </div>
            )}
          </div>
        )}
        <ul className="rows">
          {items.map((entry) => (
            <EntryRow
              key={entry.path}
              entry={entry}
              folderSize={folderSizes.get(entry.path)}
              location={view.location}
              sortKey={sortKey}
              isSearchResult={view.search !== ''}
              isHighlighted={entry.name === at}
              isSelected={selection.has(entry.path)}
              canSend={canSend}
              canChange={canChange}
              onSelect={select}
              onAction={setEntryAction}
            />
          ))}
        </ul>
      </div>
      <Pagination offset={data.offset} total={total} />
      {entryAction && (
        <EntryDialog
          location={view.location}
          entryAction={entryAction}
          onRemoved={(removedEntries) => select(removedEntries, false)}
          onClose={() => setEntryAction(null)}
        />
      )}
    </>
  );
}
