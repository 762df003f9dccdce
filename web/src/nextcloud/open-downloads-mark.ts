// Remembers across page loads whether downloads are unfinished. Only then does a new page contact Towline by itself, to
// show the files when they arrive.
import { getCurrentUser } from '@nextcloud/auth';

const STORAGE_KEY = `towline open downloads ${getCurrentUser()?.uid}`;

export function hadOpenDownloads(): boolean {
  return localStorage.getItem(STORAGE_KEY) !== null;
}

export function markOpenDownloads(hasOpenDownloads: boolean): void {
  if (hasOpenDownloads) localStorage.setItem(STORAGE_KEY, 'true');
  else localStorage.removeItem(STORAGE_KEY);
}
