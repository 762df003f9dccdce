import { z } from 'zod';
import { field } from '../form-field.ts';
import { existingPathSchema } from '../path.ts';
import { commonFields, type ProtocolDefinition, password, serviceUrlSchema, temporaryNameField } from './fields.ts';

/**
 * Converts a Nextcloud's browser address or WebDAV root to the WebDAV address of its files. Neither of the former
 * accepts uploads.
 */
function normalizeNextcloudUrl(address: unknown): unknown {
  const notForFiles = /\/((index\.php\/)?apps\/(files|dashboard)([/?#].*)?|remote\.php\/dav\/?)\s*$/;
  return typeof address === 'string' ? address.slice(0, 4096).replace(notForFiles, '/remote.php/webdav/') : address;
}

export function isNextcloud(url: string): boolean {
  return url.includes('/remote.php/');
}

export const webdav = {
  title: 'WebDAV or Nextcloud',
  address: '{url}{root}',
  schema: z.strictObject({
    type: z.literal('webdav'),
    url: field(z.preprocess(normalizeNextcloudUrl, serviceUrlSchema), {
      label: 'Address',
      role: 'account',
      hint: 'For Nextcloud, you can use the address of its Files page from your browser.',
    }),
    username: field(z.string().trim().max(255).default(''), { label: 'User name', role: 'account' }),
    password,
    root: field(existingPathSchema.prefault(''), {
      label: 'Root folder',
      role: 'place',
      placeholder: 'The top folder at this address',
    }),
    // Web servers reject names that start with a dot, and Nextcloud fails on long names.
    temporaryName: temporaryNameField('towline-{id}.tmp'),
    ...commonFields,
  }),
} satisfies ProtocolDefinition;
