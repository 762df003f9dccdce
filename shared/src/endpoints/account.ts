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

const waitingSchema = z.object({ transfers: z.number(), deliveries: z.number().describe('Those among them.') });
const restoreSchema = z.object({
  restoredAt: timeSchema.nullable().describe('The first start after the last restore.'),
  knownUntil: timeSchema.nullable().describe("For an admin: the backup's last record of a transfer."),
  own: waitingSchema,
  all: waitingSchema.nullable().describe("For an admin: every user's."),
});

export type Restore = z.infer<typeof restoreSchema>;
export type Credential = z.infer<typeof credentialSchema>;

export const accountEndpoints = {
  changePassword: {
    method: 'POST',
    path: '/account/password',
    summary: 'Change your password, which signs you out everywhere else.',
    body: z.strictObject({ current: z.string().max(limits.passwordMaxLength), password: newPasswordSchema }),
  },
  getDefaultLocation: {
    method: 'GET',
    path: '/account/location',
    summary:
      'Where your downloads go from the page, the command line and the RPC. Requests to this API say it themselves.',
    response: placeSchema,
  },
  changeDefaultLocation: {
    method: 'PUT',
    path: '/account/location',
    summary: 'Choose where your downloads go.',
    body: defaultLocationSchema,
    response: placeSchema,
  },
  restore: {
    method: 'GET',
    path: '/restore',
    summary: 'Count the transfers that wait after a restore from a backup.',
    response: restoreSchema,
  },
  listSessions: {
    method: 'GET',
    path: '/account/sessions',
    summary: 'List the browsers that you are signed in on.',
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
      'Make an API token. It is shown only in this answer, so a repeat under the same Idempotency-Key replaces it.',
    body: z.strictObject({
      label: tokenLabelSchema,
      scope: tokenScopeSchema.default('all'),
    }),
    response: z.object({ id: z.string(), token: z.string() }),
    status: 201,
  },
  revokeToken: { method: 'DELETE', path: '/account/tokens/:id', summary: 'Revoke an API token.' },
} as const satisfies Record<string, Endpoint>;
