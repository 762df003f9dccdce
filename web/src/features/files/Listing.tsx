import { keepPreviousData, useMutation } from '@tanstack/react-query';
import { limits, type OwnEntry } from '@towline/shared';
import { FolderInput, FolderOpen, Search, Trash2 } from 'lucide-react';
import { type ReactNode, useCallback, useState } from 'react';
import { api } from '../../api/client.ts';
import { useConnections } from '../../api/connections.ts';
import { useReply } from '../../api/hooks.ts';
import { Button } from '../../ui/Button.tsx';
import { Checkbox } from '../../ui/Field.tsx';
import { formatCount } from '../../ui/format.ts';
import { Empty, ErrorNotice } from '../../ui/Notice.tsx';
import { toastError } from '../../ui/Toasts.tsx';
import { EntryDialog, type Task } from './EntryDialog.tsx';
import { EntryRow } from './EntryRow.tsx';
import { MissingDisk } from './MissingDisk.tsx';
import { PAGE_SIZE, Pages } from './Pages.tsx';
import { useMayChange } from './use-may-change.ts';

/** Each page of a listing reads the whole folder, so "all" has a limit. */
const MAX_SELECTED = 10_000;

export interface View {
  /** A server folder's name, or nothing. */
  location: string;
  path: string;
  search: string;
  sort: 'name' | 'size' | 'modified';
  descending: string;
}

interface ListingProps {
  view: View;
  order: string;
  offset: number;
  /** The name of an entry to go to. */
  at: string | undefined;
}

async function allEntries(view: View): Promise<OwnEntry[]> {
  const entries: OwnEntry[] = [];
  while (true) {
    const { items } = await api.call('listFolder', {
      query: { ...view, offset: entries.length, limit: limits.pageSize },
    });
    if (entries.push(...items) >= MAX_SELECTED || items.length < limits.pageSize) return entries;
  }
}

/** One folder's entries, or one search's, a page at a time. The selection lasts across its pages. */
export function Listing({ view, order, offset, at }: ListingProps): ReactNode {
  const query = { ...view, offset, at, limit: PAGE_SIZE };
  const listing = useReply('listFolder', { query }, { placeholderData: keepPreviousData });
  const [selection, setSelection] = useState(new Map<string, OwnEntry>());
  const [task, setTask] = useState<Task | null>(null);
  const canSend = useConnections().length > 0;
  const canChange = useMayChange(view.location);
  const select = useCallback((entries: OwnEntry[], isSelected: boolean): void => {
    setSelection((before) => {
      const after = new Map(before);
      for (const entry of entries) isSelected ? after.set(entry.path, entry) : after.delete(entry.path);
      return after;
    });
  }, []);
  const selectingAll = useMutation({
    mutationFn: async () => select(await allEntries(view), true),
    onError: toastError,
  });
  const { data, error } = listing;
  // `error` can be null while a failed listing is read again. The dialog of MissingDisk must stay open meanwhile.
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
  const shown = new Map(items.map((entry) => [entry.path, entry]));
  // What is on the screen is chosen as it is shown now, and if that is all there is, the rest has gone.
  const selected = [...selection.values()].flatMap(
    (entry) => shown.get(entry.path) ?? (total > items.length ? entry : []),
  );
  const isPageSelected = items.length > 0 && items.every(({ path }) => selection.has(path));
  const begin = (action: Task['action']) => (): void => setTask({ action, entries: selected });
  const count = view.search ? `${total.toLocaleString()} found` : formatCount(total, 'item');

  return (
    <>
      <ErrorNotice error={error} />
      {missingDisk}
      <div className="card">
        {total === 0 &&
          (view.search ? (
            <Empty icon={Search} title="Nothing found" />
          ) : (
            <Empty icon={FolderOpen} title="This folder is empty" />
          ))}
        {total > 0 && canChange && (
          <div className="cluster spread listing-head">
            <div className="cluster">
              <Checkbox
                aria-label="Select all on this page"
                label={
                  selected.length > 0
                    ? `${selected.length.toLocaleString()} of ${total.toLocaleString()} selected`
                    : count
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
                <Button icon={FolderInput} aria-label="Move the selected" onClick={begin('move')}>
                  <span className="wide-only">Move</span>
                </Button>
                <Button icon={Trash2} aria-label="Delete the selected" onClick={begin('delete')}>
                  <span className="wide-only">Delete</span>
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
              location={view.location}
              order={order}
              isFound={view.search !== ''}
              isSought={entry.name === at}
              isSelected={selection.has(entry.path)}
              canSend={canSend}
              canChange={canChange}
              onSelect={select}
              onTask={setTask}
            />
          ))}
        </ul>
      </div>
      <Pages offset={data.offset} total={total} />
      {task && (
        <EntryDialog
          location={view.location}
          task={task}
          onGone={(gone) => select(gone, false)}
          onClose={() => setTask(null)}
        />
      )}
    </>
  );
}
