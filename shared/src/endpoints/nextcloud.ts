import { z } from 'zod';
import { parsedTextSchema } from '../input-error.ts';
import { limits } from '../limits.ts';
import { readWebLink } from '../link.ts';
import type { Endpoint } from './endpoint.ts';

/** The major versions of Nextcloud that the app supports. The build writes them into the app's `info.xml`. */
export const NEXTCLOUD_VERSIONS = { min: 30, max: 34 };

/** The file name of the app's archive. The server offers the archive beside the page. */
export const NEXTCLOUD_APP_ARCHIVE = 'towline-nextcloud.tar.gz';

export const NEXTCLOUD_TOKEN_TTL_MS = 10 * 60_000;

export const nextcloudAddressSchema = parsedTextSchema(limits.urlLength, readWebLink).describe(
  'Any address of the Nextcloud server, as shown in a browser.',
);

const settingsSchema = z.object({
  url: z.string().describe("The Nextcloud's base address."),
  group: z.string().describe('The id of the Nextcloud group that may use Towline. Empty if every user may.'),
});

const checkSchema = z.object({
  ok: z.boolean(),
  message: z.string(),
  blockedHost: z.string().optional().describe('The entry that the allowed hosts would need for the Nextcloud.'),
});

const tokenReplySchema = z.object({
  access: z
    .object({ token: z.string(), destination: z.string().describe("The name of the user's Nextcloud connection.") })
    .nullable()
    .describe('Null if the user must first give Towline an app password.'),
});

export type NextcloudSettings = z.infer<typeof settingsSchema>;
export type NextcloudCheck = z.infer<typeof checkSchema>;
export type NextcloudAccess = NonNullable<z.infer<typeof tokenReplySchema>['access']>;

export const nextcloudEndpoints = {
  getNextcloud: {
    method: 'GET',
    path: '/nextcloud',
    summary: 'Get the Nextcloud whose users can use Towline, if any.',
    access: 'admin',
    response: z.object({ settings: settingsSchema.nullable() }),
  },
  setNextcloud: {
    method: 'PUT',
    path: '/nextcloud',
    summary: 'Set the Nextcloud whose users can use Towline.',
    access: 'admin',
    body: z.strictObject({
      address: nextcloudAddressSchema,
      group: z.string().trim().max(255).default(''),
      newSecret: z.boolean().default(false).describe('Replace the secret that Towline shares with the Nextcloud app.'),
    }),
    response: z.object({
      secret: z.string().nullable().describe('The shared secret. It is returned only when it is new.'),
    }),
  },
  removeNextcloud: {
    method: 'DELETE',
    path: '/nextcloud',
    summary: 'Turn off the sign-in with Nextcloud and "Upload by link". Accounts and connections are kept.',
    access: 'admin',
  },
  testNextcloud: {
    method: 'POST',
    path: '/nextcloud/test',
    summary: 'Test the set-up of the Nextcloud app.',
    access: 'admin',
    body: z.strictObject({ page: z.url().max(2048).describe('The address at which browsers reach Towline.') }),
    response: z.object({ checks: z.array(checkSchema) }),
  },
  createNextcloudToken: {
    method: 'POST',
    path: '/nextcloud/token',
    summary: "Exchange a ticket from the Nextcloud app for a short-lived token. Only the Nextcloud's origin may call.",
    access: 'anonymous',
    body: z.strictObject({ ticket: z.string().max(8192) }),
    response: tokenReplySchema,
  },
  unlinkNextcloud: {
    method: 'DELETE',
    path: '/users/:id/nextcloud',
    summary: 'Unlink your account from its Nextcloud user. An admin can unlink any account.',
  },
} as const satisfies Record<string, Endpoint>;
