// SSH keys that Towline generates. Until a connection is saved with such a key, the client holds the private key in
// encrypted form.

import { generateKeyPair } from 'node:crypto';
import { promisify } from 'node:util';
import { type ConnectionSettings, type GeneratedKey, invalidField, type KeyType, type User } from '@towline/shared';
import { z } from 'zod';
import type { SecretBox } from '../db/secret-box.ts';
import { keyFromJwk, publicLineOf, type SshKey, toOpenSsh } from '../storage/sftp/openssh-key.ts';

const KEY_COMMENT = 'generated-by-towline';
const SEALED_PREFIX = 'sealed:';

export async function generateKey(box: SecretBox, user: User, type: KeyType): Promise<GeneratedKey> {
  const generate = promisify(generateKeyPair);
  const { privateKey } = await (type === 'rsa' ? generate(type, { modulusLength: 3072 }) : generate(type));
  const text = toOpenSsh(keyFromJwk(privateKey.export({ format: 'jwk' })) as SshKey, KEY_COMMENT);
  return {
    publicKey: generatedPublicKey(text) as string,
    sealedKey: SEALED_PREFIX + box.seal({ text }, `key ${user.id}`),
  };
}

/** Returns null for a key that Towline did not generate. */
export function generatedPublicKey(privateKey: unknown): string | null {
  return typeof privateKey === 'string' ? publicLineOf(privateKey, KEY_COMMENT) : null;
}

export function withUnsealedKey(box: SecretBox, user: User, settings: ConnectionSettings): ConnectionSettings {
  if (!('privateKey' in settings) || !settings.privateKey?.startsWith(SEALED_PREFIX)) return settings;
  const opened = box.open(
    settings.privateKey.slice(SEALED_PREFIX.length),
    `key ${user.id}`,
    z.object({ text: z.string() }),
  );
  if (!opened)
    throw invalidField('privateKey', 'This key was not generated for your account on this server. Generate a new key.');
  return { ...settings, privateKey: opened.text, passphrase: null };
}
