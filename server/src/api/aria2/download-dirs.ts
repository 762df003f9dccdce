// aria2 identifies a folder by a path on its own machine. In Towline, `/downloads` represents the user's default
// location.
import { type DefaultLocation, isAtOrBelow, joinPath, type Transfer } from '@towline/shared';

export const DOWNLOADS = '/downloads';

/** Returns the folder relative to the default location, or null if it is outside that location. */
function folderInside(
  defaultLocation: DefaultLocation,
  { destination, folder }: Pick<Transfer, 'destination' | 'folder'>,
): string | null {
  const isInside =
    destination === defaultLocation.destination &&
    (defaultLocation.folder === '' || isAtOrBelow(folder, defaultLocation.folder));
  return isInside ? folder.slice(defaultLocation.folder.length) : null;
}

export function dirOf(defaultLocation: DefaultLocation, transfer: Pick<Transfer, 'destination' | 'folder'>): string {
  const inside = folderInside(defaultLocation, transfer);
  return `/${inside === null ? joinPath('elsewhere', transfer.destination ?? 'My files', transfer.folder) : joinPath(DOWNLOADS, inside)}`;
}

/**
 * Converts an aria2 `dir` to a location. A path outside `/downloads`, such as a browser's own download folder, becomes
 * a subfolder of the default location.
 */
export function locationOfDir(defaultLocation: DefaultLocation, dir: string): DefaultLocation {
  const path = dir.trim().replaceAll('\\', '/');
  const inside = isAtOrBelow(path, DOWNLOADS) ? path.slice(DOWNLOADS.length) : path.replace(/^([a-z]:|~)(?=\/|$)/i, '');
  return { destination: defaultLocation.destination, folder: joinPath(defaultLocation.folder, inside) };
}
