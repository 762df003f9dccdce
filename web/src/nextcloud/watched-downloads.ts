// Remembers, across page loads, the downloads whose outcome the user has not seen. Only if there are any does a new
// page contact Towline by itself.
import { getCurrentUser } from '@nextcloud/auth';

const STORAGE_KEY = `towline watched downloads ${getCurrentUser()?.uid}`;

export function readWatchedIds(): string[] {
  return localStorage.getItem(STORAGE_KEY)?.split(',').filter(Boolean) ?? [];
}

export function storeWatchedIds(ids: string[]): void {
  localStorage.setItem(STORAGE_KEY, ids.join(','));
}
