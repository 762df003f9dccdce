import { z } from 'zod';
import { newPasswordSchema, nextcloudUserSchema, ssoNameSchema, userNameSchema, userSchema } from '../account.ts';
import { serverSettingsSchema } from '../settings.ts';
import { teamNameSchema } from '../team.ts';
import { timeSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

const quotaSchema = z.number().int().min(0).nullable().describe('The storage quota in bytes, or null for no quota.');
const managedUserSchema = userSchema.extend({
  quotaBytes: quotaSchema,
  usedBytes: z.number(),
  keptBytes: z.number(),
  ssoName: ssoNameSchema,
  nextcloudUser: nextcloudUserSchema,
  serverFolders: z
    .array(z.string())
    .describe("The account's own server folders, which it can use only while it is an admin."),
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
const affectedCountSchema = z.object({ count: z.number().describe('The number of transfers that were on hold.') });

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
      "Change an account's password, role or quota. A demoted admin loses access to their own server folders, and their default location is reset to their files.",
    access: 'admin',
    body: userChangesSchema,
  },
  unlinkSso: {
    method: 'DELETE',
    path: '/users/:id/sso',
    summary: 'Unlink your account from single sign-on. An admin can unlink any account.',
  },
  userDependents: {
    method: 'GET',
    path: '/users/:id/dependents',
    summary: 'List the connections, channels, expected files and schedules that would be removed with an account.',
    access: 'admin',
    response: dependentsSchema,
  },
  removeUser: {
    method: 'DELETE',
    path: '/users/:id',
    summary:
      "Remove an account. Its connections, channels, expected files and schedules are removed unless they are handed over. Team items are not affected. The account's files are kept in a separate folder on the server.",
    access: 'admin',
    // Strict, because ignoring a misspelt parameter would delete the things that should have been handed over.
    query: z
      .strictObject({
        handToUser: userNameSchema
          .optional()
          .describe("The new owner of the account's connections, channels, expected files and schedules."),
        handToTeam: teamNameSchema
          .optional()
          .describe('The name of a team that becomes the new owner. Use instead of handToUser.'),
      })
      .refine(
        ({ handToUser, handToTeam }) => !(handToUser && handToTeam),
        'Choose either a user or a team as the new owner.',
      ),
  },
  resumeRestored: {
    method: 'POST',
    path: '/restore/resume',
    summary: "Resume all users' transfers that are on hold after a restore.",
    access: 'admin',
    response: affectedCountSchema,
  },
  cancelRestored: {
    method: 'POST',
    path: '/restore/cancel',
    summary: "Cancel all users' transfers that are on hold after a restore.",
    access: 'admin',
    response: affectedCountSchema,
  },
  settings: {
    method: 'GET',
    path: '/settings',
    summary: "Get the server's settings.",
    access: 'admin',
    response: serverSettingsSchema,
  },
  oldestHistory: {
    method: 'GET',
    path: '/settings/oldest-history',
    summary:
      "The end time of the oldest transfer in any user's history. Use it to check whether `historyDays` would delete any transfers.",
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
