import { z } from 'zod';
import {
  defaultLocationSchema,
  newPasswordSchema,
  placeSchema,
  tokenLabelSchema,
  tokenScopeSchema,
} from '../account.ts';
import { limits } from '../limits.ts';
import { timeSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

const credentialSchema = z.object({
  id: z.string(),
  label: z.string(),
  scope: tokenScopeSchema,
  createdAt: timeSchema,
  lastUsedAt: timeSchema.nullable(),
  current: z.boolean(),
});
const credentialListSchema = z.object({ items: z.array(credentialSchema) });

const waitingSchema = z.object({
  transfers: z.number(),
  deliveries: z.number().describe('The number of these transfers that are deliveries.'),
});
const restoreSchema = z.object({
  restoredAt: timeSchema.nullable().describe('The time when the server first started after the last restore.'),
  knownUntil: timeSchema.nullable().describe('The time of the last transfer recorded in the backup. Only for admins.'),
  own: waitingSchema,
  all: waitingSchema.nullable().describe('The counts for all users. Only for admins.'),
});

export type Restore = z.infer<typeof restoreSchema>;
export type Credential = z.infer<typeof credentialSchema>;

export const accountEndpoints = {
  changePassword: {
    method: 'POST',
    path: '/account/password',
    summary: 'Change your password. This signs you out of all other browsers.',
    body: z.strictObject({ current: z.string().max(limits.passwordMaxLength), password: newPasswordSchema }),
  },
  getDefaultLocation: {
    method: 'GET',
    path: '/account/location',
    summary:
      'Get your default location. The page, the command line and the aria2 RPC use it, but other requests to this API do not.',
    response: placeSchema,
  },
  changeDefaultLocation: {
    method: 'PUT',
    path: '/account/location',
    summary: 'Set your default location for downloads.',
    body: defaultLocationSchema,
    response: placeSchema,
  },
  restore: {
    method: 'GET',
    path: '/restore',
    summary: 'Count the transfers that are on hold after a restore from a backup.',
    response: restoreSchema,
  },
  listSessions: {
    method: 'GET',
    path: '/account/sessions',
    summary: 'List the browsers in which you are signed in.',
    response: credentialListSchema,
  },
  signOutElsewhere: { method: 'DELETE', path: '/account/sessions', summary: 'Sign out of every other browser.' },
  listTokens: {
    method: 'GET',
    path: '/account/tokens',
    summary: 'List your API tokens.',
    response: credentialListSchema,
  },
  createToken: {
    method: 'POST',
    path: '/account/tokens',
    summary:
      'Create an API token. The token is shown only in this response. Repeating the request with the same Idempotency-Key replaces the token.',
    body: z.strictObject({
      label: tokenLabelSchema,
      scope: tokenScopeSchema.default('all'),
    }),
    response: z.object({ id: z.string(), token: z.string() }),
    status: 201,
  },
  revokeToken: { method: 'DELETE', path: '/account/tokens/:id', summary: 'Revoke an API token.' },
} as const satisfies Record<string, Endpoint>;
