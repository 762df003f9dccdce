import type { FolderSize, OwnEntry } from '@towline/shared';
import { useApiQuery } from '../../api/hooks.ts';

/** Measuring a folder reads all folders below it, so the sizes are refreshed less often than the listing. */
const REFRESH_INTERVAL_MS = 30_000;

/** Returns the sizes of the folders among the entries, by path. They arrive after the listing, which never waits for them. */
export function useFolderSizes(location: string, entries: OwnEntry[]): Map<string, FolderSize> {
  const paths = entries.flatMap(({ kind, path }) => (kind === 'folder' ? path : []));
  const { data } = useApiQuery(
    'folderSizes',
    { query: { location }, body: { paths } },
    { enabled: paths.length > 0, refetchInterval: REFRESH_INTERVAL_MS },
  );
  return new Map(data?.items.map((size) => [size.path, size]));
}
