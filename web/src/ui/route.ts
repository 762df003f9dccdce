// Routes are stored in the URL fragment, so the page works under any path and routes never appear in a server's log.
import { ALERTS_ROUTE, expectedFileRoute, folderOf, nameOf, scheduleRoute } from '@towline/shared';
import { useSyncExternalStore } from 'react';

export interface Route {
  /** The path without its leading slash, such as `files` or `settings/account`. */
  page: string;
  query: URLSearchParams;
}

function parse(hash: string): Route {
  const [page = '', ...query] = hash.replace(/^#\/?/, '').split('?');
  return { page, query: new URLSearchParams(query.join('?')) };
}

const navigationListeners = new Set<() => void>();
// This event listener is added first, so it runs before React renders the new page.
window.addEventListener('hashchange', (event) => {
  if (event.isTrusted) for (const listener of navigationListeners) listener();
});

function subscribe(listener: () => void): () => void {
  window.addEventListener('hashchange', listener);
  return () => window.removeEventListener('hashchange', listener);
}

export function useRoute(): Route {
  return parse(useSyncExternalStore(subscribe, () => location.hash));
}

export function pageHref(page: string, query: Record<string, string> = {}): string {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value !== '')).toString();
  return `#/${page}${search && `?${search}`}`;
}

/** Returns a link to the current page with some query parameters changed. An empty value removes its parameter. */
export function currentHrefWith(changes: Record<string, string>): string {
  const { page, query } = parse(location.hash);
  return pageHref(page, { ...Object.fromEntries(query), ...changes });
}

/** Returns a link to the current page with this transfer's detail dialog open, or closed if `transferId` is null. */
export function detailHref(transferId: string | null): string {
  return currentHrefWith({ transfer: transferId ?? '' });
}

/** Returns a link that opens the Files page at this file. */
export function fileHref(location: string | null, path: string): string {
  return pageHref('files', { location: location ?? '', path: folderOf(path), at: nameOf(path) });
}

/** Returns a link that opens the Files page in this folder. */
export function folderHref(location: string | null, path: string): string {
  return pageHref('files', { location: location ?? '', path });
}

export function scheduleHref(id: string): string {
  return pageHref(scheduleRoute(id));
}

export function expectedFileHref(id: string): string {
  return pageHref(expectedFileRoute(id));
}

export const ALERTS_HREF = pageHref(ALERTS_ROUTE);

/** Returns the second part of the path, such as the id in `schedules/ID`. Empty if the path has only one part. */
export function useSubpage(): string {
  return useRoute().page.split('/')[1] ?? '';
}

/**
 * Calls the listener when the user navigates, but not on `replaceRoute`. The listener is called before the old page is
 * removed. Returns a function that unsubscribes.
 */
export function onNavigation(listener: () => void): () => void {
  navigationListeners.add(listener);
  return () => navigationListeners.delete(listener);
}

/** Navigates without adding a browser history entry. Drops any query string that precedes the fragment. */
export function replaceRoute(href: string): void {
  history.replaceState(null, '', location.pathname + href);
  window.dispatchEvent(new HashChangeEvent('hashchange'));
}
