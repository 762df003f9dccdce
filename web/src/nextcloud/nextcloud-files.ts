// Reads the user's files through Nextcloud's WebDAV, with the session of the page.
import { emit } from '@nextcloud/event-bus';
import { getNavigation, type Node, Permission } from '@nextcloud/files';
import { defaultRootPath, getClient, getDefaultPropfind, resultToNode } from '@nextcloud/files/dav';
import { folderSchema, inBatches, isAtOrBelow, joinPath, Problem } from '@towline/shared';
import { z } from 'zod';

type DavEntry = Parameters<typeof resultToNode>[0];

export const NEXTCLOUD_FAILED =
  'Nextcloud did not respond correctly. It may be in maintenance mode, or you may have been logged out. Try again, or reload the page.';
const CONCURRENT_LOOKUPS = 4;

const client = getClient();
/** Nextcloud reports a negative number if the space is unlimited or unknown. */
const freeBytesSchema = z.coerce.number().min(0).nullable().catch(null);

async function fetchNode(path: string): Promise<Node> {
  const reply = await client.stat(`${defaultRootPath}/${path}`, { details: true, data: getDefaultPropfind() });
  return resultToNode((reply as { data: DavEntry }).data);
}

/**
 * Throws if a download could not be saved in the folder. Returns the folder as a request must name it, and its free
 * space, which is null if there is no limit.
 */
export async function checkFolder(folderPath: string): Promise<{ folder: string; freeBytes: number | null }> {
  const path = joinPath(folderPath);
  // With this prefix, a first folder such as "~" is not mistaken for the start of an absolute path.
  const folder = `./${path}`;
  if (folderSchema.safeParse(folder).data !== path)
    throw new Problem(
      'forbidden',
      'Towline cannot save files in this folder, because of its path. The path is too long, or one of its names has a backslash, starts or ends with a space, or starts with “.towline-”.',
    );
  const { permissions, attributes } = await fetchNode(path).catch(({ status }: { status?: number }) => {
    throw status === 404
      ? new Problem('not_found', 'This folder has been moved or deleted.')
      : new Problem('remote_failed', NEXTCLOUD_FAILED);
  });
  if (!(permissions & Permission.CREATE))
    throw new Problem('forbidden', 'You do not have permission to add files to this folder.');
  const freeBytes = freeBytesSchema.parse(attributes['quota-available-bytes']);
  if (freeBytes === 0)
    throw new Problem('no_room', 'The storage quota for this folder is full. Delete files, or ask for more space.');
  return { folder, freeBytes };
}

/** Null in a view such as Favourites, whose top level is not a folder. */
function displayedFolder(): string | null {
  const folder = joinPath(new URLSearchParams(location.search).get('dir') ?? '');
  return folder || ['files', 'personal'].includes(getNavigation().active?.id ?? 'files') ? folder : null;
}

/**
 * Adds new files to the displayed list. A file in a subfolder adds or updates that subfolder. Other folders need
 * nothing, because Nextcloud lists a folder whenever the user opens it.
 */
export async function showNewFiles(paths: string[]): Promise<void> {
  const folder = displayedFolder();
  if (folder === null) return;
  const depth = folder ? folder.split('/').length : 0;
  const entries = paths
    .filter((path) => !folder || isAtOrBelow(path, folder))
    .map((path) => joinPath(...path.split('/').slice(0, depth + 1)));
  for (const batch of inBatches([...new Set(entries)], CONCURRENT_LOOKUPS)) {
    // A file may already have been moved or deleted.
    const nodes = await Promise.all(batch.map((entry) => fetchNode(entry).catch(() => null)));
    if (displayedFolder() !== folder) return;
    for (const node of nodes) if (node) emit('files:node:created', node);
  }
}
