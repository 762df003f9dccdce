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
  if (!fingerprint) throw new InputError('A host key is its fingerprint, SHA256: and 43 characters. "Test" shows it.');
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
    passphrase: field(secretSchema, { label: "The key's passphrase", role: 'secret' }),
    root: rootFolderField,
    hostKey: field(fingerprintSchema.optional().describe('The SHA256:… fingerprint. Only a test can do without it.'), {
      label: 'Host key',
      role: 'pin',
      placeholder: 'SHA256:… Test shows it',
    }),
    temporaryName: temporaryNameField(),
    ...commonFields,
    legacyAlgorithms: field(
      z.boolean().default(false).describe('Also allows SHA-1 key exchange, CBC ciphers, MD5 and DSA host keys.'),
      {
        label: 'Allow old algorithms',
        role: 'login',
        hint: 'For a server that has only SHA-1 key exchange and the like.',
        isAdvanced: true,
      },
    ),
  }),
} satisfies ProtocolDefinition;
