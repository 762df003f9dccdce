import type { UseQueryResult } from '@tanstack/react-query';
import type { DefaultLocation, Session } from '@towline/shared';
import { useEffect, useRef } from 'react';
import { api, queryClient, refreshAll } from './client.ts';
import { useApiQuery } from './hooks.ts';
import { releaseAllLeases } from './tab-leases.ts';

const POLL_INTERVAL_MS = 5000;
const RETRY_INTERVAL_MS = 2000;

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
 * Redirects the browser to the single sign-on provider or to Nextcloud. With `link`, the identity that the provider
 * returns is linked to the signed-in account.
 */
export async function beginSso(options: { provider: 'oidc' | 'nextcloud'; link: boolean }): Promise<void> {
  location.assign((await api.call('beginSso', { body: { page: location.href, ...options } })).url);
}

/**
 * Polls the session, which shows the user's roles and how many connections, channels, schedules and expected files they
 * can see. When any of that changes, all data is reloaded, so that an open page drops what the user has lost access to.
 */
export function usePolledSession(): UseQueryResult<Session> {
  const result = useApiQuery(
    'session',
    {},
    { networkMode: 'always', refetchInterval: ({ state }) => (state.error ? RETRY_INTERVAL_MS : POLL_INTERVAL_MS) },
  );
  const session = result.data;
  const previous = useRef(session);
  useEffect(() => {
    if (session?.user && previous.current?.user && previous.current !== session) refreshAll({ except: ['session'] });
    previous.current = session;
  }, [session]);
  return result;
}

export function useSession(): Session | undefined {
  return useApiQuery('session', {}, { refetchOnMount: false }).data;
}

/**
 * Fetches the session if `refresh` has marked the session as outdated. This function sends its own request, because the
 * query's retries would make the caller wait for the end of an outage.
 */
export async function updateOutdatedSession(): Promise<void> {
  if (!queryClient.getQueryState(['session', {}])?.isInvalidated) return;
  const session = await api.call('session').catch(() => undefined);
  if (session) queryClient.setQueriesData({ queryKey: ['session'] }, session);
}

const HOME: DefaultLocation = { destination: null, folder: '' };

/** The default location is part of the session, so it is always known before a link can be submitted. */
export function useDefaultLocation(): DefaultLocation {
  return useSession()?.defaultLocation ?? HOME;
}
