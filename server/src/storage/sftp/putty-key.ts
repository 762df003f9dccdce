// Reads PuTTY key files, versions 2 and 3, as described in appendix C of PuTTY's manual.
import { createDecipheriv, createHash, createHmac } from 'node:crypto';
import { argon2dAsync, argon2iAsync, argon2idAsync } from '@noble/hashes/argon2.js';
import { InputError } from '@towline/shared';
import type { SshKey } from './openssh-key.ts';
import { toWire, WireReader } from './ssh-wire.ts';

const ARGON2 = new Map([
  ['Argon2id', argon2idAsync],
  ['Argon2i', argon2iAsync],
  ['Argon2d', argon2dAsync],
]);
/** In KiB, and in KiB times passes. PuTTYgen uses 8 MiB and a few dozen passes. */
const [MAX_MEMORY, MAX_WORK] = [128 * 1024, 4 * 1024 * 1024];
const EMPTY = Buffer.alloc(0);

type Header = (name: string) => string;

interface Secrets {
  key: Buffer;
  iv: Buffer;
  macKey: Buffer;
}

function version2Secrets(passphrase: string): Secrets {
  const sha1 = (prefix: string | Buffer): Buffer => createHash('sha1').update(prefix).update(passphrase).digest();
  const key = Buffer.concat([sha1(toWire(0)), sha1(toWire(1))], 32);
  return { key, iv: Buffer.alloc(16), macKey: sha1('putty-private-key-file-mac-key') };
}

async function version3Secrets(header: Header, passphrase: string): Promise<Secrets> {
  if (!passphrase) return { key: EMPTY, iv: EMPTY, macKey: EMPTY };
  const [m = 0, t = 0, p = 0] = ['Memory', 'Passes', 'Parallelism'].map((name) => Number(header(`Argon2-${name}`)));
  const derive = ARGON2.get(header('Key-Derivation'));
  if (!derive || m > MAX_MEMORY || m * t > MAX_WORK)
    throw new InputError(
      "The key's passphrase would take too long to check. Save the key again with PuTTYgen's default settings.",
    );
  const bytes = Buffer.from(
    await derive(passphrase, Buffer.from(header('Argon2-Salt'), 'hex'), { m, t, p, dkLen: 80 }),
  );
  return { key: bytes.subarray(0, 32), iv: bytes.subarray(32, 48), macKey: bytes.subarray(48) };
}

function keyOf(type: string, publicBytes: Buffer, privateBytes: Buffer): SshKey {
  const [publicReader, privateReader] = [new WireReader(publicBytes), new WireReader(privateBytes)];
  const publicFields: Buffer[] = [];
  for (publicReader.string(); publicReader.rest.length > 0; ) publicFields.push(publicReader.string());
  const first = privateReader.string();
  if (type === 'ssh-rsa') {
    const [p, q, inverse] = [privateReader.string(), privateReader.string(), privateReader.string()];
    return { type, publicFields, privateFields: [...publicFields.toReversed(), first, inverse, p, q] };
  }
  // Some versions omit the trailing zeros of an Ed25519 seed.
  const last = type === 'ssh-ed25519' ? Buffer.concat([Buffer.concat([first], 32), ...publicFields]) : first;
  return { type, publicFields, privateFields: [...publicFields, last] };
}

/** Throws if the file is damaged or the passphrase is wrong. */
export async function readPuttyKey(text: string, givenPassphrase: string): Promise<SshKey> {
  const lines = text.split(/\r?\n/);
  const indexOf = (name: string): number => lines.findIndex((line) => line.startsWith(`${name}:`));
  const header: Header = (name) => lines[indexOf(name)]?.slice(name.length + 2) ?? '';
  const block = (name: string): Buffer =>
    Buffer.from(lines.slice(indexOf(name) + 1, indexOf(name) + 1 + Number(header(name))).join(''), 'base64');

  const isVersion3 = indexOf('PuTTY-User-Key-File-3') === 0;
  const [type, encryption] = [header(`PuTTY-User-Key-File-${isVersion3 ? 3 : 2}`), header('Encryption')];
  const passphrase = encryption === 'none' ? '' : givenPassphrase;
  const { key, iv, macKey } = isVersion3 ? await version3Secrets(header, passphrase) : version2Secrets(passphrase);
  const [publicBytes, stored] = [block('Public-Lines'), block('Private-Lines')];
  const privateBytes = passphrase
    ? createDecipheriv('aes-256-cbc', key, iv).setAutoPadding(false).update(stored)
    : stored;
  const mac = createHmac(isVersion3 ? 'sha256' : 'sha1', macKey)
    .update(toWire(type, encryption, header('Comment'), publicBytes, privateBytes))
    .digest('hex');
  if (mac !== header('Private-MAC').trim()) throw new Error('The MAC does not match.');
  return keyOf(type, publicBytes, privateBytes);
}
