import { z } from 'zod';
import { referenceSchema } from './label.ts';
import { limits } from './limits.ts';
import { folderSchema } from './path.ts';
import { membershipSchema } from './team.ts';

/** The user name is also the name of the user's home folder, so it must be valid on every file system. */
export const userNameSchema = z
  .string()
  .trim()
  .regex(
    /^[a-z\d]([\w.@-]{0,62}[a-z\d])?$/i,
    'A user name can have up to 64 letters, digits and . _ @ -. It must start and end with a letter or digit.',
  );

export const newPasswordSchema = z
  .string()
  .min(limits.passwordMinLength, `A password needs at least ${limits.passwordMinLength} characters.`)
  .max(limits.passwordMaxLength, `A password can have at most ${limits.passwordMaxLength} characters.`);

export const userSchema = z.object({
  id: z.string(),
  name: z.string(),
  admin: z.boolean(),
  teams: z.array(membershipSchema),
});

export const loginSchema = z.strictObject({
  name: z.string().trim().max(64),
  password: z.string().max(limits.passwordMaxLength),
});

export const setupSchema = z.strictObject({
  token: z.string().max(128),
  name: userNameSchema,
  password: newPasswordSchema,
});

/**
 * The outcome of a single sign-on, if there is something to report. The page receives it in the `sso` query parameter.
 */
export const ssoOutcomeSchema = z.enum([
  'expired',
  'refused',
  'no_group',
  'failed',
  'taken',
  'not_admin',
  'not_set_up',
  'linked',
  'renamed',
  'nextcloud_declined',
  'nextcloud_refused',
  'nextcloud_failed',
  'nextcloud_taken',
  'nextcloud_linked',
  'nextcloud_renamed',
]);
export type SsoOutcome = z.infer<typeof ssoOutcomeSchema>;

export const tokenScopeSchema = z
  .enum(['all', 'downloads'])
  .describe('A token with the scope `downloads` can only add and view downloads.');

export const tokenLabelSchema = z.string().trim().min(1, 'Enter what the token is for.').max(100);

export const defaultLocationSchema = z.strictObject({
  destination: referenceSchema.nullable().describe('The name of a connection, or null for your files.'),
  folder: folderSchema,
});

export const placeSchema = z.object({ destination: z.string().nullable(), folder: z.string() });

export const ssoNameSchema = z
  .string()
  .nullable()
  .describe('The single sign-on identity that is linked to the account, if any.');

export const nextcloudUserSchema = z
  .object({
    id: z.string(),
    isSuspended: z.boolean().describe('True while the Nextcloud user is disabled, deleted or outside the group.'),
  })
  .nullable()
  .describe('The Nextcloud user that is linked to the account, if any.');

export const sessionSchema = z.object({
  user: userSchema.nullable(),
  setupNeeded: z.boolean(),
  signInBy: z
    .object({ password: z.boolean(), sso: z.boolean(), nextcloud: z.boolean() })
    .describe('The sign-in methods that this server offers.'),
  account: z
    .object({ hasPassword: z.boolean(), ssoName: ssoNameSchema, nextcloudUser: nextcloudUserSchema })
    .optional(),
  defaultLocation: placeSchema.optional(),
  counts: z
    .object({ connections: z.number(), channels: z.number(), schedules: z.number(), feeds: z.number() })
    .optional()
    .describe('How many of each you can see, including those of your teams.'),
});

export type TokenScope = z.infer<typeof tokenScopeSchema>;
export type DefaultLocation = z.output<typeof defaultLocationSchema>;
export type User = z.infer<typeof userSchema>;
export type Session = z.infer<typeof sessionSchema>;
