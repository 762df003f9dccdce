import { z } from 'zod';
import { field } from '../form-field.ts';
import { InputError, readText } from '../input-error.ts';
import {
  common,
  hostSchema,
  type ProtocolDefinition,
  password,
  portSchema,
  rootInHome,
  temporaryName,
  textSchema,
} from './fields.ts';

/** As OpenSSL, FileZilla or a browser shows it. */
const fingerprintSchema = readText(1024, (text) => {
  const digits = /(?<![\da-f][: -]?)(?:[\da-f]{2}[: -]?){32}(?![\da-f])/i.exec(text.replace(/sha-?256/i, ''))?.[0];
  if (!digits)
    throw new InputError('A certificate is pinned by its SHA-256 fingerprint of 64 hex digits. "Test" shows it.');
  return (digits.toUpperCase().match(/[\dA-F]{2}/g) ?? []).join(':');
});

export const ftp = {
  title: 'FTP or FTPS',
  address: '{username}@{host} {root} · TLS {tls}',
  schema: z.strictObject({
    type: z.literal('ftp'),
    host: field(hostSchema, { label: 'Host', role: 'account', placeholder: 'ftp.example.com' }),
    port: field(portSchema.optional().describe('Left out: 21, or 990 with implicit TLS.'), {
      label: 'Port',
      role: 'account',
      placeholder: '21, or 990 if implicit',
    }),
    // Part of the account, since turning it off would show the stored password on the wire.
    tls: field(z.enum(['explicit', 'implicit', 'off']).default('explicit'), {
      label: 'Encryption',
      role: 'account',
      options: [
        ['explicit', 'Explicit TLS'],
        ['implicit', 'Implicit TLS'],
        ['off', 'None: all can be read'],
      ],
    }),
    username: field(textSchema, { label: 'User name', role: 'account' }),
    password,
    root: rootInHome,
    certificate: field(
      fingerprintSchema.optional().describe('Its SHA-256 fingerprint. With it, no other certificate is accepted.'),
      {
        label: 'Pinned certificate',
        role: 'pin',
        placeholder: 'Only if Test asks for it',
      },
    ),
    temporaryName: temporaryName(),
    ...common,
  }),
} satisfies ProtocolDefinition;
