import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { type Connection, type FolderPage, joinPath, limits, referenceTo } from '@towline/shared';
import { api } from './client.ts';
import { useApiQuery } from './hooks.ts';
import { useRights } from './rights.ts';

const NEXTCLOUD_URL = /^(https?:.+?)\/remote\.php\/(?:webdav|dav\/files\/[^/]+)([^?#]*)/;

/**
 * Returns the connections that the user may operate. Each `name` is the reference to use in requests, which is
 * `TEAM/NAME` for a team's connection.
 */
export function useConnections(): Connection[] {
  const { may } = useRights();
  const connections = useApiQuery('listConnections', {}).data?.items ?? [];
  return connections.flatMap((connection) =>
    may('operator', connection) ? { ...connection, name: referenceTo(connection) } : [],
  );
}

export function useServerFolders(): string[] {
  return useConnections().flatMap(({ type, name }) => (type === 'folder' ? name : []));
}

/** Whether the destination is the user's home or a server folder. Files saved there appear on the Files page. */
export function useIsOnServer(destination: string | null | undefined): boolean {
  const folders = useServerFolders();
  return !destination || folders.includes(destination);
}

/** Returns the address at which Nextcloud shows a folder of the connection, or null if it is not a Nextcloud. */
export function nextcloudFolderUrl(connection: Connection | undefined, folder = ''): string | null {
  const [, server, subfolder = ''] = NEXTCLOUD_URL.exec(String(connection?.url)) ?? [];
  if (!server) return null;
  const dir = joinPath(String(connection?.root ?? ''), folder)
    .split('/')
    .map(encodeURIComponent);
  return `${server}/index.php/apps/files/?dir=/${[...subfolder.split('/'), ...dir].filter(Boolean).join('/')}`;
}

/** Lists a folder on the connection, or in the user's home if `connection` is undefined. */
export function useFolder(connection: Connection | undefined, path: string): UseQueryResult<FolderPage> {
  const query = { path, limit: limits.pageSize };
  return useQuery({
    queryKey: connection ? ['browseConnection', connection.id, path] : ['listFolder', path],
    queryFn: ({ signal }) =>
      connection
        ? api.call('browseConnection', { id: connection.id, query, signal })
        : api.call('listFolder', { query, signal }),
    // Do not refetch a connection's folder on window focus, because each listing logs in to the remote server.
    refetchOnWindowFocus: !connection,
  });
}
