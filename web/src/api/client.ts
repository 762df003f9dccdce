import { MutationCache, onlineManager, QueryCache, QueryClient } from '@tanstack/react-query';
import { type EndpointName, Problem } from '@towline/shared';
import { PageClient } from './page-client.ts';

/**
 * `api.serverUrl` is the base URL of the page, including any path prefix that a proxy adds. The dialog in Nextcloud sets
 * Towline's address instead.
 */
export const api = new PageClient(new URL('.', document.baseURI).href);

/** True if the server did not respond or was unavailable. The request may or may not have been carried out. */
export function isUnavailableError(error: unknown): boolean {
  return error instanceof Problem && error.code === 'unavailable';
}

/** Returns a random `Idempotency-Key`. `crypto.randomUUID` is not available on plain HTTP. */
export function newIdempotencyKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join('-');
}

/** True if the requested thing does not exist, or if the user has no access to it. */
function isRefusal(error: Error): boolean {
  return error instanceof Problem && ['not_found', 'forbidden', 'invalid_input'].includes(error.code);
}

function refreshSessionIfUnauthorized(error: Error): void {
  if (error instanceof Problem && error.code === 'unauthorized') refresh('session');
}

// Ignore the browser's online and offline events. They are a guess about internet access, and a server on the local
// network may be reachable regardless. Instead, reachability.ts pauses queries while the server is unreachable.
onlineManager.setEventListener(() => undefined);

export const queryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, query) {
      if (query.queryKey[0] !== 'session') refreshSessionIfUnauthorized(error);
      // By default a query keeps showing its last data after an error, even data that the user may no longer see.
      if (isRefusal(error)) query.setState({ data: undefined });
    },
  }),
  mutationCache: new MutationCache({ onError: refreshSessionIfUnauthorized }),
  defaultOptions: {
    queries: { retry: (failures, error) => failures < 2 && isUnavailableError(error) },
    mutations: { networkMode: 'always' },
  },
});

function refreshWhere(isOutdated: (name: unknown) => boolean): void {
  // `invalidateQueries` does not restart a query's first request. The reply to that request may predate the change.
  void queryClient.cancelQueries({
    predicate: ({ queryKey, state }) => isOutdated(queryKey[0]) && state.data === undefined,
  });
  void queryClient.invalidateQueries({ predicate: ({ queryKey }) => isOutdated(queryKey[0]) });
}

/** Refetches all queries of these endpoints that are currently displayed. */
export function refresh(...names: EndpointName[]): void {
  refreshWhere((name) => names.includes(name as EndpointName));
}

/** Refetches all displayed queries, except those of these endpoints. */
export function refreshAll({ except = [] }: { except?: EndpointName[] } = {}): void {
  refreshWhere((name) => !except.includes(name as EndpointName));
}

export function errorMessage(error: unknown): string {
  if (error instanceof Problem && error.errors)
    return error.errors
      .slice(0, 3)
      .map(({ detail }) => detail)
      .join(' ');

  return error instanceof Error ? error.message : String(error);
}
