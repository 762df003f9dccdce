import { z } from 'zod';
import { connectionSchema, connectionTestSchema, generatedKeySchema, keyTypeSchema } from '../connection.ts';
import { existingPathSchema } from '../path.ts';
import { connectionSettingsSchema } from '../protocols/registry.ts';
import type { Endpoint } from './endpoint.ts';
import { folderPageSchema, folderQuerySchema } from './files.ts';
import { nextcloudAddressSchema } from './nextcloud.ts';

const withSettings = { body: connectionSettingsSchema };

export const connectionEndpoints = {
  listConnections: {
    method: 'GET',
    path: '/connections',
    summary: 'List your connections.',
    response: z.object({ items: z.array(connectionSchema) }),
  },
  addConnection: {
    method: 'POST',
    path: '/connections',
    summary: 'Add a connection.',
    ...withSettings,
    response: connectionSchema,
    status: 201,
  },
  testNewConnection: {
    method: 'POST',
    path: '/connections/test',
    summary: "Test connection settings without saving them, and report the account's permissions.",
    ...withSettings,
    response: connectionTestSchema,
  },
  generateKey: {
    method: 'POST',
    path: '/connections/keys',
    summary: 'Generate an SSH key for a connection. The key is not stored until you save a connection with it.',
    body: z.strictObject({ type: keyTypeSchema.default('ed25519') }),
    response: generatedKeySchema,
  },
  beginNextcloudSignIn: {
    method: 'POST',
    path: '/connections/nextcloud',
    summary: 'Start signing in to Nextcloud. The user grants access at `loginUrl`.',
    body: z.strictObject({
      address: nextcloudAddressSchema,
      connection: z
        .string()
        .max(64)
        .optional()
        .describe('The id of an existing connection that should use the new login.'),
    }),
    response: z.object({ loginUrl: z.string(), ticket: z.string() }),
  },
  finishNextcloudSignIn: {
    method: 'POST',
    path: '/connections/nextcloud/finish',
    summary:
      'Check whether the Nextcloud sign-in has finished. Poll every few seconds. When the user has granted access, the connection is saved and returned.',
    body: z.strictObject({ ticket: z.string().max(16_384) }),
    response: z.object({ connection: connectionSchema.nullable() }),
  },
  getConnection: {
    method: 'GET',
    path: '/connections/:id',
    summary: 'Get a connection, without its secrets.',
    response: connectionSchema,
  },
  changeConnection: {
    method: 'PUT',
    path: '/connections/:id',
    summary:
      "Replace a connection's name and settings, and take it off hold. Omitted secrets are kept, unless the server or account changes.",
    ...withSettings,
    response: connectionSchema,
  },
  removeConnection: {
    method: 'DELETE',
    path: '/connections/:id',
    summary: 'Remove a connection that no expected file, schedule or unfinished transfer uses.',
  },
  testConnection: {
    method: 'POST',
    path: '/connections/:id/test',
    summary:
      'Test a connection, optionally with changed `settings`. If the stored login works, the connection is taken off hold.',
    body: z.strictObject({ settings: connectionSettingsSchema.optional() }),
    response: connectionTestSchema,
  },
  browseConnection: {
    method: 'GET',
    path: '/connections/:id/files',
    summary: 'List a folder on a connection.',
    query: folderQuerySchema,
    response: folderPageSchema,
  },
  makeConnectionFolder: {
    method: 'POST',
    path: '/connections/:id/folders',
    summary: 'Create a folder on a connection, including any missing parent folders.',
    body: z.strictObject({ path: existingPathSchema }),
  },
} as const satisfies Record<string, Endpoint>;
