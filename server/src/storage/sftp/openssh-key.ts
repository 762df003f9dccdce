// OpenSSH's private key format (see its PROTOCOL.key), which is the only format that ssh2 reads for every key type.
import { toWire, WireReader } from './ssh-wire.ts';

const MAGIC = Buffer.from('openssh-key-v1\0');
const [BEGIN, END] = ['-----BEGIN OPENSSH PRIVATE KEY-----', '-----END OPENSSH PRIVATE KEY-----'];

export interface SshKey {
  /** Such as `ssh-ed25519`. */
  type: string;
  /** The fields that follow the type, in the public key and in the private key. */
  publicFields: Buffer[];
  privateFields: Buffer[];
}

type Jwk = Partial<Record<'kty' | 'crv' | 'n' | 'e' | 'd' | 'p' | 'q' | 'qi' | 'x' | 'y', string>>;

function bytesOf(base64url = ''): Buffer {
  return Buffer.from(base64url, 'base64url');
}

/** SSH integers are signed and have no unnecessary leading zeros. */
function mpint(base64url: string | undefined): Buffer {
  const bytes = bytesOf(base64url);
  const digits = bytes.subarray(bytes.findIndex((byte) => byte > 0));
  return (digits[0] ?? 0) < 0x80 ? digits : Buffer.concat([Buffer.of(0), digits]);
}

/** Returns null for a key type that SSH does not use. */
export function keyFromJwk({ kty, crv = '', n, e, d, p, q, qi, x, y }: Jwk): SshKey | null {
  if (kty === 'RSA')
    return { type: 'ssh-rsa', publicFields: [e, n].map(mpint), privateFields: [n, e, d, qi, p, q].map(mpint) };
  if (crv === 'Ed25519') {
    const point = bytesOf(x);
    return { type: 'ssh-ed25519', publicFields: [point], privateFields: [point, Buffer.concat([bytesOf(d), point])] };
  }
  if (!crv.startsWith('P-')) return null;
  const curve = crv.replace('P-', 'nistp');
  const publicFields = [Buffer.from(curve), Buffer.concat([Buffer.of(4), bytesOf(x), bytesOf(y)])];
  return { type: `ecdsa-sha2-${curve}`, publicFields, privateFields: [...publicFields, mpint(d)] };
}

/** Serializes the key without a passphrase. */
export function toOpenSsh({ type, publicFields, privateFields }: SshKey, comment = ''): string {
  const secret = toWire(0, 0, type, ...privateFields, comment);
  const padding = Buffer.from([1, 2, 3, 4, 5, 6, 7].slice(0, (8 - (secret.length % 8)) % 8));
  const body = toWire('none', 'none', '', 1, toWire(type, ...publicFields), Buffer.concat([secret, padding]));
  return [
    BEGIN,
    ...(Buffer.concat([MAGIC, body])
      .toString('base64')
      .match(/.{1,70}/g) ?? []),
    END,
    '',
  ].join('\n');
}

/**
 * Returns the line for `authorized_keys` if `text` was produced by `toOpenSsh` with this comment. Otherwise returns
 * null.
 */
export function publicLineOf(text: string, comment: string): string | null {
  const bytes = Buffer.from(text.replace(BEGIN, '').replace(END, ''), 'base64');
  const head = Buffer.concat([MAGIC, toWire('none', 'none', '', 1)]);
  if (bytes.indexOf(head) !== 0 || !bytes.includes(toWire(comment))) return null;
  try {
    const key = new WireReader(bytes.subarray(head.length)).string();
    return `${new WireReader(key).string()} ${key.toString('base64')} ${comment}`;
  } catch {
    return null;
  }
}
