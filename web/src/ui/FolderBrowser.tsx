import { type Connection, type FolderEntry, formatLocation, joinPath } from '@towline/shared';
import { File, Folder } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFolder } from '../api/connections.ts';
import { Breadcrumbs } from './Breadcrumbs.tsx';
import { formatBytes } from './format.ts';
import { ErrorNotice } from './Notice.tsx';

interface FolderBrowserProps {
  /** If undefined, the user's home is shown. */
  connection: Connection | undefined;
  path: string;
  onOpen(path: string): void;
  /** Renders the action for a file's row. If omitted, only folders are shown. */
  fileAction?(path: string, entry: FolderEntry): ReactNode;
}

export function FolderBrowser({ connection, path, onOpen, fileAction }: FolderBrowserProps): ReactNode {
  const { data, error, isPending } = useFolder(connection, path);
  const entries = data?.items.filter(({ kind }) => fileAction || kind === 'folder');
  return (
    <>
      <Breadcrumbs rootLabel={formatLocation(connection?.name)} path={path} onOpen={onOpen} />
      <ErrorNotice error={error} />
      <ul className="rows picker-list">
        {entries?.map((entry) =>
          entry.kind === 'folder' ? (
            <li key={`${entry.name}/`}>
              <Folder aria-hidden />
              <button type="button" className="text-link grow" onClick={() => onOpen(joinPath(path, entry.name))}>
                {entry.name}
              </button>
            </li>
          ) : (
            <li key={entry.name}>
              <File aria-hidden />
              <span className="grow">{entry.name}</span>
              <span className="quiet">{formatBytes(entry.size ?? 0)}</span>
              {fileAction?.(joinPath(path, entry.name), entry)}
            </li>
          ),
        )}
        {isPending && <li className="quiet">Loading…</li>}
        {data?.problem && <li className="quiet">{data.problem}</li>}
        {entries?.length === 0 && !data?.problem && (
          <li className="quiet">{fileAction ? 'This folder is empty.' : 'This folder has no subfolders.'}</li>
        )}
        {data && fileAction && data.total > data.items.length && (
          <li className="quiet">Only the first {data.items.length.toLocaleString()} entries are shown.</li>
        )}
      </ul>
    </>
  );
}
