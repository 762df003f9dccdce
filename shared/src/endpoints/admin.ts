import { z } from 'zod';
import { newPasswordSchema, ssoNameSchema, userNameSchema, userSchema } from '../account.ts';
import { serverSettingsSchema } from '../settings.ts';
import { teamNameSchema } from '../team.ts';
import { timeSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

const quotaSchema = z.number().int().min(0).nullable().describe('Null for no quota.');
const managedUserSchema = userSchema.extend({
  quotaBytes: quotaSchema,
  usedBytes: z.number(),
  keptBytes: z.number(),
  ssoName: ssoNameSchema,
  serverFolders: z.array(z.string()).describe('Its own server folders, which work only while it is an admin.'),
});
const userChangesSchema = z
  .strictObject({ password: newPasswordSchema, admin: z.boolean(), quotaBytes: quotaSchema })
  .partial();
const namesSchema = z.array(z.string());
const dependentsSchema = z.object({
  feeds: namesSchema,
  schedules: namesSchema,
  connections: namesSchema,
  channels: namesSchema,
});
const affectedCountSchema = z.object({ count: z.number().describe('How many were waiting.') });

export type UserDependents = z.infer<typeof dependentsSchema>;
export type ManagedUser = z.infer<typeof managedUserSchema>;
export type UserChanges = z.infer<typeof userChangesSchema>;

export const adminEndpoints = {
  listUsers: {
    method: 'GET',
    path: '/users',
    summary: 'List the accounts.',
    access: 'admin',
    response: z.object({ items: z.array(managedUserSchema) }),
  },
  addUser: {
    method: 'POST',
    path: '/users',
    summary: 'Create an account.',
    access: 'admin',
    body: z.strictObject({
      name: userNameSchema,
      password: newPasswordSchema.optional().describe('Required, unless passwords are turned off.'),
      admin: z.boolean().default(false),
      quotaBytes: quotaSchema.default(null),
    }),
    response: userSchema,
    status: 201,
  },
  changeUser: {
    method: 'PATCH',
    path: '/users/:id',
    summary:
      "Change an account's password, role or quota. Demoting an admin closes their own server folders, and sends their downloads to their files.",
    access: 'admin',
    body: userChangesSchema,
  },
  unlinkSso: {
    method: 'DELETE',
    path: '/users/:id/sso',
    summary: "Part your own account from its single sign-on. An admin can part anyone's.",
  },
  userDependents: {
    method: 'GET',
    path: '/users/:id/dependents',
    summary: "Name an account's own things, which would end with it.",
    access: 'admin',
    response: dependentsSchema,
  },
  removeUser: {
    method: 'DELETE',
    path: '/users/:id',
    summary:
      "Remove an account. Its things end with it unless they are handed over, and a team's stay. Its files are set aside on the server.",
    access: 'admin',
    // Strict, because ignoring a misspelt parameter would delete the things that should have been handed over.
    query: z
      .strictObject({
        handToUser: userNameSchema.optional().describe('Gets its connections, channels, feeds and schedules.'),
        handToTeam: teamNameSchema.optional().describe('Likewise.'),
      })
      .refine(({ handToUser, handToTeam }) => !(handToUser && handToTeam), 'Hand them to a user or to a team.'),
  },
  resumeRestored: {
    method: 'POST',
    path: '/restore/resume',
    summary: "Let every user's transfers that wait after a restore go on.",
    access: 'admin',
    response: affectedCountSchema,
  },
  cancelRestored: {
    method: 'POST',
    path: '/restore/cancel',
    summary: "Cancel every user's transfers that wait after a restore.",
    access: 'admin',
    response: affectedCountSchema,
  },
  settings: {
    method: 'GET',
    path: '/settings',
    summary: "Read the server's settings.",
    access: 'admin',
    response: serverSettingsSchema,
  },
  oldestHistory: {
    method: 'GET',
    path: '/settings/oldest-history',
    summary: "When the oldest transfer in anybody's history ended, to tell whether `historyDays` would forget any.",
    access: 'admin',
    response: z.object({ endedAt: timeSchema.nullable() }),
  },
  changeSettings: {
    method: 'PATCH',
    path: '/settings',
    summary: "Change some of the server's settings.",
    access: 'admin',
    body: serverSettingsSchema.partial(),
    response: serverSettingsSchema,
  },
} as const satisfies Record<string, Endpoint>;
