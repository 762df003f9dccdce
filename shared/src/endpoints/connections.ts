import { z } from 'zod';
import { connectionSchema, connectionTestSchema, generatedKeySchema, keyTypeSchema } from '../connection.ts';
import { parsedTextSchema } from '../input-error.ts';
import { limits } from '../limits.ts';
import { readWebLink } from '../link.ts';
import { existingPathSchema } from '../path.ts';
import { connectionSettingsSchema } from '../protocols/registry.ts';
import type { Endpoint } from './endpoint.ts';
import { folderPageSchema, folderQuerySchema } from './files.ts';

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
    summary: 'Try settings without saving them, and find out what the account may do.',
    ...withSettings,
    response: connectionTestSchema,
  },
  generateKey: {
    method: 'POST',
    path: '/connections/keys',
    summary: 'Make an SSH key for a connection. Nothing is stored until a connection is saved with it.',
    body: z.strictObject({ type: keyTypeSchema.default('ed25519') }),
    response: generatedKeySchema,
  },
  beginNextcloudSignIn: {
    method: 'POST',
    path: '/connections/nextcloud',
    summary: 'Begin signing in to a Nextcloud. Its user agrees at `loginUrl`.',
    body: z.strictObject({
      address: parsedTextSchema(limits.urlLength, readWebLink).describe('Any that a browser shows of it.'),
      connection: z.string().max(64).optional().describe('The id of a connection that is to get the new login.'),
    }),
    response: z.object({ loginUrl: z.string(), ticket: z.string() }),
  },
  finishNextcloudSignIn: {
    method: 'POST',
    path: '/connections/nextcloud/finish',
    summary: 'Ask every few seconds. Once the user has agreed, the connection is saved, and is the answer.',
    body: z.strictObject({ ticket: z.string().max(16_384) }),
    response: z.object({ connection: connectionSchema.nullable() }),
  },
  getConnection: {
    method: 'GET',
    path: '/connections/:id',
    summary: 'Read a connection, without its secrets.',
    response: connectionSchema,
  },
  changeConnection: {
    method: 'PUT',
    path: '/connections/:id',
    summary:
      'Replace its name and settings, which ends a hold. Secrets that are left out stay, unless the server or account changes.',
    ...withSettings,
    response: connectionSchema,
  },
  removeConnection: {
    method: 'DELETE',
    path: '/connections/:id',
    summary: 'Remove a connection that no feed, schedule or unfinished transfer uses.',
  },
  testConnection: {
    method: 'POST',
    path: '/connections/:id/test',
    summary: 'Try it, or try changed `settings` for it. A stored login that works ends a hold.',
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
    summary: 'Make a folder on a connection, with any that are missing above it.',
    body: z.strictObject({ path: existingPathSchema }),
  },
} as const satisfies Record<string, Endpoint>;
