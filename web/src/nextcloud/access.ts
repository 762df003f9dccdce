// Obtains the short-lived token for Towline's API. Nextcloud issues a ticket for its signed-in user, and Towline
// exchanges the ticket for the token.
import { getRequestToken } from '@nextcloud/auth';
import { generateUrl } from '@nextcloud/router';
import { type UseQueryResult, useQuery } from '@tanstack/react-query';
import { NEXTCLOUD_TOKEN_TTL_MS, type NextcloudAccess, Problem, SECOND } from '@towline/shared';
import { z } from 'zod';
import { api, errorMessage, isUnavailableError, queryClient } from '../api/client.ts';
import { setToken } from '../api/tab-leases.ts';
import { NEXTCLOUD_FAILED } from './nextcloud-files.ts';

/** The API client refetches the query with this key when a token is refused. */
const QUERY_KEY = ['session'];
const TICKET_TIMEOUT_MS = 30 * SECOND;
const RETRY_INTERVAL_MS = 10 * SECOND;

const ticketReplySchema = z.union([z.object({ ticket: z.string() }), z.object({ refusal: z.string() })]);

function isRefused(error: unknown): boolean {
  return error instanceof Problem && error.code === 'forbidden';
}

async function fetchTicket(consent: boolean): Promise<string> {
  const reply = await fetch(generateUrl('/apps/towline/ticket'), {
    method: 'POST',
    headers: { requesttoken: getRequestToken() ?? '', 'content-type': 'application/json', accept: 'application/json' },
    body: JSON.stringify({ consent }),
    signal: AbortSignal.timeout(TICKET_TIMEOUT_MS),
  })
    .then(async (response) => ticketReplySchema.parse(await response.json()))
    .catch(() => {
      throw new Problem('remote_failed', NEXTCLOUD_FAILED);
    });
  if ('refusal' in reply) throw new Problem('forbidden', reply.refusal);
  return reply.ticket;
}

/** Resolves to null if the user must first consent to an app password. */
async function fetchAccess(consent: boolean): Promise<NextcloudAccess | null> {
  const { access } = await api.call('createNextcloudToken', { body: { ticket: await fetchTicket(consent) } });
  if (access) setToken(access.token);
  return access;
}

/** Gets a new token. Towline then also checks the user, the app password, and that it can reach Nextcloud. */
export async function renewAccess({ consent = false } = {}): Promise<NextcloudAccess | null> {
  const access = await fetchAccess(consent);
  await queryClient.cancelQueries({ queryKey: QUERY_KEY });
  queryClient.setQueryData(QUERY_KEY, access);
  return access;
}

/** Keeps the token valid while `isEnabled` is true, even if a hidden tab's timers fire only once a minute. */
export function useAccess(isEnabled: boolean): UseQueryResult<NextcloudAccess | null> {
  return useQuery({
    queryKey: QUERY_KEY,
    queryFn: () => fetchAccess(false),
    enabled: isEnabled,
    networkMode: 'always',
    retry: false,
    refetchOnWindowFocus: ({ state }) => Date.now() - state.dataUpdatedAt > NEXTCLOUD_TOKEN_TTL_MS / 2,
    refetchInterval: ({ state }) =>
      state.error && !isRefused(state.error) ? RETRY_INTERVAL_MS : NEXTCLOUD_TOKEN_TTL_MS / 2,
    refetchIntervalInBackground: true,
  });
}

/** A browser does not tell a page whether a server is down, or refuses the page's origin. */
export function describeError(error: unknown): string {
  return isUnavailableError(error)
    ? `Cannot reach Towline at ${new URL(api.serverUrl).host}. The server may be down, or may not be set up for ${location.host}. Try again later, or ask an admin.`
    : errorMessage(error);
}
