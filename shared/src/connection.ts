import { z } from 'zod';
import { connectionTypeSchema } from './protocols/registry.ts';
import { failureSchema, timeSchema } from './transfer.ts';

/** The object also contains the connection's settings, except for the secrets. */
export const connectionSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  type: connectionTypeSchema,
  held: failureSchema
    .nullable()
    .describe('The reason why the connection is on hold. It is not used until the problem is fixed.'),
  problem: failureSchema.nullable().describe('The reason why the last login failed, such as a changed host key.'),
  storedSecrets: z.array(z.string()).describe('The names of the secret settings that are stored for the connection.'),
  publicKey: z
    .string()
    .nullable()
    .describe('The public key as a line for authorized_keys, if Towline generated the key.'),
  lastSuccessAt: timeSchema.nullable(),
});

const rightSchema = z.boolean().nullable();
const connectionRightsSchema = z
  .object({ list: rightSchema, look: rightSchema, write: rightSchema, rename: rightSchema, remove: rightSchema })
  .describe("The account's permissions in the root folder. A permission is null if it could not be tested.");

export const keyTypeSchema = z.enum(['ed25519', 'rsa']);

export const generatedKeySchema = z.object({
  publicKey: z.string().describe('The public key as a line for authorized_keys.'),
  sealedKey: z
    .string()
    .describe(
      "The encrypted private key. Pass it as a connection's privateKey. It works only on this server and only for your account.",
    ),
});

export const connectionTestSchema = z.object({
  ok: z
    .boolean()
    .nullable()
    .describe('True if the login works and files can be delivered. Null if writing could not be tested.'),
  rights: connectionRightsSchema.nullable().describe("The account's permissions. Null if the login failed."),
  message: z.string(),
  hostKey: z
    .string()
    .nullable()
    .describe("The server's fingerprint, if it differs from the fingerprint in the settings."),
});

export type Connection = z.infer<typeof connectionSchema>;
export type ConnectionRights = z.infer<typeof connectionRightsSchema>;
export type KeyType = z.infer<typeof keyTypeSchema>;
export type GeneratedKey = z.infer<typeof generatedKeySchema>;
export type ConnectionTest = z.infer<typeof connectionTestSchema>;
