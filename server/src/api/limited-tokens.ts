// Restrictions on tokens that are limited to downloads. Such tokens are stored in browser extensions and phones, so a
// leaked one must not be able to read a file, destroy a file, or reach a partner. The same applies to the tokens of the
// dialog in Nextcloud, which any script on Nextcloud's pages can obtain.

import {
  type DefaultLocation,
  type EndpointName,
  isAtOrBelow,
  originOf,
  Problem,
  type TransferRequest,
} from '@towline/shared';
import { z } from 'zod';
import type { Caller } from '../accounts/credentials.ts';
import type { Services } from './services.ts';

const ADD_ENDPOINTS: EndpointName[] = ['queue', 'queueBatch', 'prepare'];
const WATCH_ENDPOINTS: EndpointName[] = [
  'session',
  'openApi',
  'capabilities',
  'getDefaultLocation',
  'start',
  'progress',
  'get',
  'list',
  'history',
  'getGroup',
];

/** The endpoints that the dialog in Nextcloud calls. `can` limits them to the downloads to the user's Nextcloud. */
export const NEXTCLOUD_ENDPOINTS: EndpointName[] = [
  'createNextcloudToken',
  'capabilities',
  'queueBatch',
  'start',
  'progress',
  'leave',
  'overview',
  'list',
  'get',
  'cancel',
  'retry',
  'background',
  'dismiss',
  'getGroup',
  'listGroupFiles',
  'cancelGroup',
  'retryGroup',
  'backgroundGroup',
  'dismissGroup',
];

const ENDPOINTS_BY_SCOPE = { downloads: [...ADD_ENDPOINTS, ...WATCH_ENDPOINTS], nextcloud: NEXTCLOUD_ENDPOINTS };

const requestSchema = z.object({
  destination: z.string().nullish(),
  folder: z.string().nullish(),
  businessKey: z.string().nullish(),
  ifExists: z.string().optional(),
  resend: z.boolean().optional(),
});
const requestsSchema = z.union([
  z.object({ transfers: z.array(requestSchema) }).transform(({ transfers }) => transfers),
  requestSchema.transform((request) => [request]),
]);

export function outOfScopeError(action: string): Problem {
  return new Problem('forbidden', `This token can only add and view downloads. It cannot ${action}.`);
}

export function checkMayCall({ scope }: Caller, name: EndpointName): void {
  if (scope !== 'all' && !ENDPOINTS_BY_SCOPE[scope].includes(name)) throw outOfScopeError('perform this action');
}

export function checkRequestInScope(
  { scope }: Caller,
  { destination, folder, businessKey, ifExists, resend }: z.infer<typeof requestSchema>,
  defaultLocation: DefaultLocation,
): void {
  if (scope === 'all') return;
  if (ifExists === 'replace' || resend) throw outOfScopeError('replace or resend a file');
  if (scope === 'nextcloud' && !(destination && destination === defaultLocation.destination))
    throw outOfScopeError('save a file outside your Nextcloud');
  if (destination && destination !== defaultLocation.destination)
    throw outOfScopeError('use a connection other than the default connection');
  if (destination && defaultLocation.folder && !isAtOrBelow(folder ?? '', defaultLocation.folder))
    throw outOfScopeError('use a folder outside the default folder on this connection');
  if (businessKey) throw outOfScopeError('use a business key');
}

function linksOf({ url, mirrors = [], checksum }: TransferRequest): URL[] {
  return [url, ...mirrors, ...(checksum instanceof URL ? [checksum] : [])];
}

/**
 * Stops a limited token from adding new links on the site of a download that has a stored login or headers. Those
 * secrets are sent with every link of that site, so they could be used to request anything from it.
 */
export function checkSecretsNotReused({ scope }: Caller, stored: TransferRequest, wanted: TransferRequest): void {
  if (scope === 'all' || !(stored.headers || stored.url.username)) return;
  const storedLinks = new Set(linksOf(stored).map(String));
  if (linksOf(wanted).some((link) => originOf(link) === originOf(stored.url) && !storedLinks.has(link.href)))
    throw outOfScopeError("use a download's login or cookies for another link");
}

async function permittedLocationOf({ user }: Caller, { defaults, connections }: Services): Promise<DefaultLocation> {
  if (user.onlyDestinationId === undefined) return defaults.of(user);
  const connection = (await connections.all(user)).find(({ id }) => id === user.onlyDestinationId);
  return { destination: connection?.name ?? null, folder: '' };
}

/** Checks the parsed body of any API call against the token's scope. */
export async function checkBodyInScope(
  caller: Caller,
  name: EndpointName,
  body: unknown,
  services: Services,
): Promise<void> {
  if (caller.scope === 'all') return;
  const hasChanges = Object.values(body ?? {}).some((value) => value !== undefined);
  if ((name === 'retry' || name === 'retryGroup') && hasChanges) throw outOfScopeError('change a download');
  if (!ADD_ENDPOINTS.includes(name)) return;
  const location = await permittedLocationOf(caller, services);
  for (const request of requestsSchema.parse(body)) checkRequestInScope(caller, request, location);
}
