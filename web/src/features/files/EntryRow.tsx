import { folderOf, type OwnEntry } from '@towline/shared';
import { File, Folder, FolderInput, Pencil, Send, Trash2 } from 'lucide-react';
import { memo, type ReactNode, useEffect, useRef } from 'react';
import { api, refresh } from '../../api/client.ts';
import { IconButton } from '../../ui/Button.tsx';
import { formatBytes, formatMoment } from '../../ui/format.ts';
import { fileHref, hrefOf } from '../../ui/route.ts';
import { SaveLink } from '../../ui/SaveLink.tsx';
import type { Task } from './EntryDialog.tsx';

interface EntryRowProps {
  entry: OwnEntry;
  location: string;
  /** As the address names it. A folder opens in the same order. */
  order: string;
  /** It was found by a search, so its folder is named. */
  isFound: boolean;
  /** The address points at it. */
  isSought: boolean;
  isSelected: boolean;
  canSend: boolean;
  canChange: boolean;
  onSelect(entries: OwnEntry[], isSelected: boolean): void;
  onTask(task: Task): void;
}

function Row({
  entry,
  location,
  order,
  isFound,
  isSought,
  isSelected,
  canSend,
  canChange,
  onSelect,
  onTask,
}: EntryRowProps): ReactNode {
  const { name, path, kind, size, modifiedAt, stamp } = entry;
  const query = { location, path, stamp };
  const isFolder = kind === 'folder';
  const row = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!isSought) return;
    row.current?.scrollIntoView({ block: 'center' });
    row.current?.querySelector<HTMLElement>('a')?.focus({ preventScroll: true });
  }, [isSought]);
  const begin = (action: Task['action']) => (): void => onTask({ action, entries: [entry] });

  return (
    <li ref={row} className="wraps entry" aria-current={isSought || undefined}>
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
          <a className="text-link" href={hrefOf('files', { location, path, sort: order })}>
            {name}
          </a>
        ) : (
          name
        )}
        <p className="quiet">
          {[size !== null && formatBytes(size), modifiedAt && formatMoment(modifiedAt)].filter(Boolean).join(' · ')}
          {isFound && (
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
            isThere={() => api.fileExists(query).finally(() => refresh('listFolder'))}
          />
        )}
        {!isFolder && canSend && <IconButton icon={Send} label="Send a copy" subject={name} onClick={begin('send')} />}
        {canChange && (
          <>
            <IconButton icon={Pencil} label="Rename" subject={name} onClick={begin('rename')} />
            <IconButton icon={FolderInput} label="Move" subject={name} onClick={begin('move')} />
            <IconButton icon={Trash2} label="Delete" subject={name} onClick={begin('delete')} />
          </>
        )}
      </div>
    </li>
  );
}

export const EntryRow = memo(Row);
