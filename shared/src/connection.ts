import { z } from 'zod';
import { connectionTypeSchema } from './protocols/registry.ts';
import { failureSchema, timeSchema } from './transfer.ts';

/** The object also contains the connection's settings, except for the secrets. */
export const connectionSchema = z.looseObject({
  id: z.string(),
  name: z.string(),
  team: z.string().nullable(),
  type: connectionTypeSchema,
  held: failureSchema.nullable().describe('Why nothing uses it until it is mended.'),
  problem: failureSchema.nullable().describe('Why its last login failed, as on a changed host key.'),
  storedSecrets: z.array(z.string()).describe('The names of the secret settings that it has.'),
  publicKey: z.string().nullable().describe('Of a key that Towline generated, as a line for authorized_keys.'),
  lastSuccessAt: timeSchema.nullable(),
});

const rightSchema = z.boolean().nullable();
const connectionRightsSchema = z
  .object({ list: rightSchema, look: rightSchema, write: rightSchema, rename: rightSchema, remove: rightSchema })
  .describe('What the account may do in the root. Null where that was not found out.');

export const keyTypeSchema = z.enum(['ed25519', 'rsa']);

export const generatedKeySchema = z.object({
  publicKey: z.string().describe('A line for authorized_keys.'),
  sealedKey: z
    .string()
    .describe("Give it as a connection's privateKey. Only this server can open it, and only for you."),
});

export const connectionTestSchema = z.object({
  ok: z.boolean().nullable().describe('The login works, and so can a delivery. Null if writing could not be tried.'),
  rights: connectionRightsSchema.nullable().describe('Null if the login did not work.'),
  message: z.string(),
  hostKey: z.string().nullable().describe("The server's fingerprint, if it is not the one that was given."),
});

export type Connection = z.infer<typeof connectionSchema>;
export type ConnectionRights = z.infer<typeof connectionRightsSchema>;
export type KeyType = z.infer<typeof keyTypeSchema>;
export type GeneratedKey = z.infer<typeof generatedKeySchema>;
export type ConnectionTest = z.infer<typeof connectionTestSchema>;
