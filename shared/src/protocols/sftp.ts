import { z } from 'zod';
import { field } from '../form-field.ts';
import { InputError, parsedTextSchema } from '../input-error.ts';
import {
  commonFields,
  hostSchema,
  type ProtocolDefinition,
  password,
  portSchema,
  rootFolderField,
  secretSchema,
  temporaryNameField,
  textSchema,
} from './fields.ts';

const fingerprintSchema = parsedTextSchema(1024, (text) => {
  const fingerprint = /SHA256:[A-Za-z\d+/]{43}(?![A-Za-z\d+/])/.exec(text)?.[0];
  if (!fingerprint)
    throw new InputError(
      'Enter the host key\'s fingerprint: "SHA256:" followed by 43 characters. Select "Test" to see the fingerprint.',
    );
  return fingerprint;
});

export const sftp = {
  title: 'SFTP',
  address: '{username}@{host} {root}',
  schema: z.strictObject({
    type: z.literal('sftp'),
    host: field(hostSchema, { label: 'Host', role: 'account', placeholder: 'sftp.example.com' }),
    port: field(portSchema.default(22), { label: 'Port', role: 'account' }),
    username: field(textSchema, { label: 'User name', role: 'account' }),
    password,
    privateKey: field(secretSchema, { label: 'Or a private key', role: 'key' }),
    passphrase: field(secretSchema, { label: 'Key passphrase', role: 'secret' }),
    root: rootFolderField,
    hostKey: field(
      fingerprintSchema.optional().describe("The host key's SHA256:… fingerprint. Required, except when testing."),
      {
        label: 'Host key',
        role: 'pin',
        placeholder: 'SHA256:… (shown by Test)',
      },
    ),
    temporaryName: temporaryNameField(),
    ...commonFields,
    legacyAlgorithms: field(
      z.boolean().default(false).describe('Also allows SHA-1 key exchange, CBC ciphers, MD5 and DSA host keys.'),
      {
        label: 'Allow old algorithms',
        role: 'login',
        hint: 'For servers that support only old algorithms, such as SHA-1 key exchange.',
        isAdvanced: true,
      },
    ),
  }),
} satisfies ProtocolDefinition;
