import type { DefaultLocation, Session } from '@towline/shared';
import { api, queryClient } from './client.ts';
import { useApiQuery } from './hooks.ts';
import { releaseAllLeases } from './tab-leases.ts';

/**
 * Switches to this session and clears all other cached data, so that the new account sees nothing of the previous
 * account.
 */
export function switchSession(session: Session): void {
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== 'session' });
  queryClient.setQueriesData({ queryKey: ['session'] }, session);
}

export async function signOut(): Promise<void> {
  for (const body of releaseAllLeases('closed')) await api.call('leave', { body });
  await api.call('logout');
  sessionStorage.clear();
  switchSession(await api.call('session'));
}

/**
 * Redirects the browser to the single sign-on provider. With `link`, the identity that the provider returns is linked
 * to the signed-in account.
 */
export async function beginSso({ link }: { link: boolean }): Promise<void> {
  location.assign((await api.call('beginSso', { body: { page: location.href, link } })).url);
}

export function useSession(): Session | undefined {
  return useApiQuery('session', {}, { refetchOnMount: false }).data;
}

const HOME: DefaultLocation = { destination: null, folder: '' };

/** The default location is part of the session, so it is always known before a link can be submitted. */
export function useDefaultLocation(): DefaultLocation {
  return useSession()?.defaultLocation ?? HOME;
}
