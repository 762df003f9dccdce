import { keepPreviousData, useMutation } from '@tanstack/react-query';
import { folderOf, nameOf, TRASH_DAYS, type TrashItem } from '@towline/shared';
import { File, Folder, Trash2, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApiMutation, useApiQuery } from '../../api/hooks.ts';
import { Button, IconButton } from '../../ui/Button.tsx';
import { askToConfirm } from '../../ui/Confirmation.tsx';
import { formatBytes, formatCount, formatDateTime } from '../../ui/format.ts';
import { EmptyState, ErrorNotice } from '../../ui/Notice.tsx';
import { PAGE_SIZE, Pagination } from './Pagination.tsx';
import { restoreTrashItems } from './trash.ts';
import { useMayChangeFiles } from './use-may-change-files.ts';

const REASONS: Record<TrashItem['reason'], string> = {
  deleted: 'Deleted',
  replaced: 'Replaced by a transfer',
  keep_last: 'Deleted by a schedule that keeps only the newest files',
  after_fetch: 'Deleted after it was transferred',
};

function askToPurge(subject: string, run: () => Promise<unknown>): void {
  void askToConfirm({
    title: `Delete ${subject} permanently?`,
    text: 'This cannot be undone.',
    submitLabel: 'Delete permanently',
    danger: true,
    run,
  });
}

interface RowProps {
  item: TrashItem;
  mayChange: boolean;
  onPurge(): void;
}

function TrashRow({ item, mayChange, onPurge }: RowProps): ReactNode {
  const { id, location, path, kind, size, removedAt, removedBy, reason } = item;
  const name = nameOf(path);
  const restoring = useMutation({ mutationFn: () => restoreTrashItems([id]) });
  const details = [
    formatBytes(size),
    folderOf(path) && `from ${folderOf(path)}`,
    REASONS[reason],
    formatDateTime(removedAt),
    location !== null && removedBy,
  ];
  return (
    <li className="wraps">
      <span className="tile idle">{kind === 'folder' ? <Folder aria-hidden /> : <File aria-hidden />}</span>
      <div className="grow">
        {name}
        <p className="quiet">{details.filter(Boolean).join(' · ')}</p>
      </div>
      {mayChange && (
        <div className="row-actions">
          <Button
            icon={Undo2}
            aria-label={`Restore: ${name}`}
            busy={restoring.isPending}
            onClick={() => restoring.mutate()}
          >
            Restore
          </Button>
          <IconButton icon={Trash2} label="Delete permanently" subject={name} onClick={onPurge} />
        </div>
      )}
    </li>
  );
}

export function TrashList({ location, offset }: { location: string; offset: number }): ReactNode {
  const query = { location, offset, limit: PAGE_SIZE };
  const { data, error } = useApiQuery('listTrash', { query }, { placeholderData: keepPreviousData });
  const deleting = useApiMutation('deleteFromTrash', 'listTrash', 'space');
  const emptying = useApiMutation('emptyTrash', 'listTrash', 'space');
  const mayChange = useMayChangeFiles(location);
  if (!data) return <ErrorNotice error={error} />;

  const { items, total, totalBytes } = data;
  const confirmDelete = ({ id, path }: TrashItem): void => askToPurge(nameOf(path), () => deleting.mutateAsync({ id }));
  // `until` excludes files that reached the trash after this list was fetched, because the user has not seen them.
  const confirmEmptyTrash = (): void =>
    askToPurge(formatCount(total, 'item'), () =>
      emptying.mutateAsync({ body: { location, until: items[0]?.removedAt } }),
    );

  return (
    <>
      <ErrorNotice error={error} />
      <p className="quiet">
        Deleted and replaced files stay here for {TRASH_DAYS} days. If the disk runs out of space, the oldest files are
        deleted sooner.
      </p>
      <div className="card">
        {total === 0 ? (
          <EmptyState icon={Trash2} title="The trash is empty" />
        ) : (
          <div className="cluster spread listing-head">
            {formatCount(total, 'item')} · {formatBytes(totalBytes)}
            {mayChange && offset === 0 && <Button onClick={confirmEmptyTrash}>Empty trash</Button>}
          </div>
        )}
        <ul className="rows">
          {items.map((item) => (
            <TrashRow key={item.id} item={item} mayChange={mayChange} onPurge={() => confirmDelete(item)} />
          ))}
        </ul>
      </div>
      <Pagination offset={offset} total={total} />
    </>
  );
}
