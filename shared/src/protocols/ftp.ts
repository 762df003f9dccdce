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
  temporaryNameField,
  textSchema,
} from './fields.ts';

/** Accepts a fingerprint in the formats that OpenSSL, FileZilla and browsers show. */
const fingerprintSchema = parsedTextSchema(1024, (text) => {
  const digits = /(?<![\da-f][: -]?)(?:[\da-f]{2}[: -]?){32}(?![\da-f])/i.exec(text.replace(/sha-?256/i, ''))?.[0];
  if (!digits)
    throw new InputError(
      'Enter the certificate\'s SHA-256 fingerprint (64 hex digits). Select "Test" to see the fingerprint.',
    );
  return (digits.toUpperCase().match(/[\dA-F]{2}/g) ?? []).join(':');
});

export const ftp = {
  title: 'FTP or FTPS',
  address: '{username}@{host} {root} · TLS {tls}',
  schema: z.strictObject({
    type: z.literal('ftp'),
    host: field(hostSchema, { label: 'Host', role: 'account', placeholder: 'ftp.example.com' }),
    port: field(portSchema.optional().describe('Defaults to 21, or 990 with implicit TLS.'), {
      label: 'Port',
      role: 'account',
      placeholder: '21, or 990 for implicit TLS',
    }),
    // This has the role `account`, because turning TLS off would send the stored password unencrypted.
    tls: field(z.enum(['explicit', 'implicit', 'off']).default('explicit'), {
      label: 'Encryption',
      role: 'account',
      options: [
        ['explicit', 'Explicit TLS'],
        ['implicit', 'Implicit TLS'],
        ['off', 'None (not encrypted)'],
      ],
    }),
    username: field(textSchema, { label: 'User name', role: 'account' }),
    password,
    root: rootFolderField,
    certificate: field(
      fingerprintSchema
        .optional()
        .describe("The SHA-256 fingerprint of the server's certificate. If set, no other certificate is accepted."),
      {
        label: 'Pinned certificate',
        role: 'pin',
        placeholder: 'Only needed if the test asks for it',
      },
    ),
    temporaryName: temporaryNameField(),
    ...commonFields,
  }),
} satisfies ProtocolDefinition;
