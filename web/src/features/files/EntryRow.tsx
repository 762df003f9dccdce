import { type FolderSize, folderOf, formatLocation, type OwnEntry } from '@towline/shared';
import { Download, File, Folder, FolderInput, Pencil, Send, Trash2 } from 'lucide-react';
import { memo, type ReactNode, useEffect, useRef } from 'react';
import { api, refresh } from '../../api/client.ts';
import { formatBytes, formatDateTime, joinDetails } from '../../ui/format.ts';
import { RowMenu } from '../../ui/Menu.tsx';
import { fileHref, pageHref } from '../../ui/route.ts';
import { saveToDevice } from '../../ui/save-to-device.ts';
import type { EntryAction } from './EntryDialog.tsx';

interface EntryRowProps {
  entry: OwnEntry;
  /** Undefined for a file, and while the folder is being measured. */
  folderSize: FolderSize | undefined;
  location: string;
  /** The `sort` parameter of the current URL. Links to folders keep the same sort order. */
  sortKey: string;
  /** True for a search result, whose row also shows its folder. */
  isSearchResult: boolean;
  /** True if the URL's `at` parameter names this entry. The row is then scrolled into view. */
  isHighlighted: boolean;
  isSelected: boolean;
  canSend: boolean;
  canChange: boolean;
  onSelect(entries: OwnEntry[], isSelected: boolean): void;
  onAction(entryAction: EntryAction): void;
}

function describeFolderSize(size: FolderSize | undefined): string {
  if (!size || (size.isPartial && size.bytes === 0)) return '';
  return `${size.isPartial ? 'over ' : ''}${formatBytes(size.bytes)}`;
}

function Row({
  entry,
  folderSize,
  location,
  sortKey,
  isSearchResult,
  isHighlighted,
  isSelected,
  canSend,
  canChange,
  onSelect,
  onAction,
}: EntryRowProps): ReactNode {
  const { name, path, kind, size, modifiedAt, stamp } = entry;
  const query = { location, path, stamp };
  const isFolder = kind === 'folder';
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!isHighlighted) return;
    row.current?.scrollIntoView({ block: 'center' });
    row.current?.querySelector<HTMLElement>('.text-link')?.focus({ preventScroll: true });
  }, [isHighlighted]);
  const actionHandler = (action: EntryAction['action']) => (): void => onAction({ action, entries: [entry] });

  const save = (): void =>
    saveToDevice(api.url('fileContent', { query }), name, () =>
      api.fileExists(query).finally(() => refresh('listFolder')),
    );
  const sizeText = isFolder ? describeFolderSize(folderSize) : size !== null && formatBytes(size);
  const modifiedText = modifiedAt && formatDateTime(modifiedAt);
  const Icon = isFolder ? Folder : File;

  return (
    <li ref={row} className="entry" aria-current={isHighlighted || undefined}>
      <label className="check">
        <input
          hidden={!canChange}
          type="checkbox"
          aria-label={`Select: ${name}`}
          checked={isSelected}
          onChange={({ target }) => onSelect([entry], target.checked)}
        />
        <Icon aria-hidden className={isFolder ? 'busy' : 'idle'} />
      </label>
      <div className="entry-name" title={name}>
        {isFolder ? (
          <a className="text-link" href={pageHref('files', { location, path, sort: sortKey })}>
            {name}
          </a>
        ) : (
          <button type="button" className="text-link" aria-label={`Save: ${name}`} onClick={save}>
            {name}
          </button>
        )}
        {isSearchResult && (
          <p className="quiet">
            in <a href={fileHref(location, path)}>{formatLocation(location, folderOf(path))}</a>
          </p>
        )}
      </div>
      <span className="quiet entry-size">{sizeText}</span>
      <span className="quiet entry-date">{modifiedText}</span>
      <RowMenu
        name={name}
        heading={
          <>
            {name}
            <p className="quiet">{joinDetails([sizeText, modifiedText])}</p>
          </>
        }
        actions={[
          !isFolder && { label: 'Save to this device', icon: Download, run: save },
          !isFolder && canSend && { label: 'Send a copy', icon: Send, run: actionHandler('send') },
          canChange && { label: 'Rename', icon: Pencil, run: actionHandler('rename') },
          canChange && { label: 'Move', icon: FolderInput, run: actionHandler('move') },
          canChange && { label: 'Delete', icon: Trash2, isDanger: true, run: actionHandler('delete') },
        ]}
      />
    </li>
  );
}

export const EntryRow = memo(Row);
