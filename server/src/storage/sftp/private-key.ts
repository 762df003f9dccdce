import { createHash, createPrivateKey } from 'node:crypto';
import { InputError } from '@towline/shared';
import ssh2, { type ParsedKey } from 'ssh2';
import { TransferError } from '../../model/transfer-error.ts';
import { keyFromJwk, toOpenSsh } from './openssh-key.ts';
import { readPuttyKey } from './putty-key.ts';

const MAX_CACHED_KEYS = 256;
/** Parsed keys are cached because checking a passphrase is slow by design, and each file needs a login. */
const keyCache = new Map<string, ParsedKey>();

/** Converts PuTTY and PKCS#8 keys. ssh2 reads the OpenSSH format and the older PEM formats itself. */
async function convert(text: string, passphrase: string): Promise<string> {
  if (text.startsWith('PuTTY-User-Key-File-')) return toOpenSsh(await readPuttyKey(text, passphrase));
  const pkcs8 = /-----BEGIN (ENCRYPTED )?PRIVATE KEY-----.*/s.exec(text)?.[0];
  if (!pkcs8) return text;
  const key = keyFromJwk(createPrivateKey({ key: pkcs8, passphrase }).export({ format: 'jwk' }));
  if (!key) throw new InputError('The key type must be RSA, ECDSA or Ed25519.');
  return toOpenSsh(key);
}

async function parse(text: string, passphrase: string): Promise<ParsedKey> {
  const key = ssh2.utils.parseKey(await convert(text, passphrase), passphrase || undefined);
  if (key instanceof Error) throw key;
  if (!key.isPrivateKey()) throw new InputError('This is a public key. Enter the private key.');
  return key;
}

function explainKeyError(error: unknown, passphrase: string): string {
  if (error instanceof InputError) return error.message;
  return passphrase
    ? 'Either the passphrase is wrong, or this is not a complete key in OpenSSH, PuTTY, PKCS#8 or PEM format.'
    : 'Enter a complete key in OpenSSH, PuTTY, PKCS#8 or PEM format, and its passphrase if it has one.';
}

export async function readPrivateKey(text: string, passphrase: string): Promise<ParsedKey> {
  const id = createHash('sha256')
    .update(JSON.stringify([text, passphrase]))
    .digest('base64');
  try {
    const key = keyCache.get(id) ?? (await parse(text.trim(), passphrase));
    if (keyCache.size >= MAX_CACHED_KEYS) keyCache.clear();
    keyCache.set(id, key);
    return key;
  } catch (error) {
    throw new TransferError(
      'permanent',
      'auth_failed',
      `The private key cannot be read. ${explainKeyError(error, passphrase)}`,
    );
  }
}
