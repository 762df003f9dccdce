import { folderOf, type OwnEntry } from '@towline/shared';
import { File, Folder, FolderInput, Pencil, Send, Trash2 } from 'lucide-react';
import { memo, type ReactNode, useEffect, useRef } from 'react';
import { api, refresh } from '../../api/client.ts';
import { IconButton } from '../../ui/Button.tsx';
import { formatBytes, formatDateTime } from '../../ui/format.ts';
import { fileHref, pageHref } from '../../ui/route.ts';
import { SaveLink } from '../../ui/SaveLink.tsx';
import type { EntryAction } from './EntryDialog.tsx';

interface EntryRowProps {
  entry: OwnEntry;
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

function Row({
  entry,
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
    row.current?.querySelector<HTMLElement>('a')?.focus({ preventScroll: true });
  }, [isHighlighted]);
  const actionHandler = (action: EntryAction['action']) => (): void => onAction({ action, entries: [entry] });

  return (
    <li ref={row} className="wraps entry" aria-current={isHighlighted || undefined}>
      <label className="check">
        <input
          hidden={!canChange}
          type="checkbox"
          aria-label={`Select: ${name}`}
          checked={isSelected}
          onChange={({ target }) => onSelect([entry], target.checked)}
        />
        <span className={`tile ${isFolder ? 'busy' : 'idle'}`}>
          {isFolder ? <Folder aria-hidden /> : <File aria-hidden />}
        </span>
      </label>
      <div className="grow">
        {isFolder ? (
          <a className="text-link" href={pageHref('files', { location, path, sort: sortKey })}>
            {name}
          </a>
        ) : (
          name
        )}
        <p className="quiet">
          {[size !== null && formatBytes(size), modifiedAt && formatDateTime(modifiedAt)].filter(Boolean).join(' · ')}
          {isSearchResult && (
            <>
              {' · in '}
              <a href={fileHref(location, path)}>{folderOf(path) || location || 'My files'}</a>
            </>
          )}
        </p>
      </div>
      <div className="row-actions">
        {!isFolder && (
          <SaveLink
            href={api.url('fileContent', { query })}
            name={name}
            checkFileExists={() => api.fileExists(query).finally(() => refresh('listFolder'))}
          />
        )}
        {!isFolder && canSend && (
          <IconButton icon={Send} label="Send a copy" subject={name} onClick={actionHandler('send')} />
        )}
        {canChange && (
          <>
            <IconButton icon={Pencil} label="Rename" subject={name} onClick={actionHandler('rename')} />
            <IconButton icon={FolderInput} label="Move" subject={name} onClick={actionHandler('move')} />
            <IconButton icon={Trash2} label="Delete" subject={name} onClick={actionHandler('delete')} />
          </>
        )}
      </div>
    </li>
  );
}

export const EntryRow = memo(Row);
