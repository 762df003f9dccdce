// What SFTP's replies hold.
import { isUtf8 } from 'node:buffer';
import type { RemoteEntry } from '../../core/remote.ts';
import type { FileHash } from '../common/file-tree.ts';
import { decodeName } from '../common/name-bytes.ts';
import type { WireReader } from './ssh-wire.ts';

const HAS = { size: 1, owner: 2, mode: 4, times: 8, extensions: 0x8000_0000 };
const TYPE_BITS = 0o170000;
const KINDS: Record<number, Attributes['kind']> = { 0: 'unknown', 32768: 'file', 16384: 'folder', 40960: 'link' };

/** In the order of preference. */
export const DIGEST_BYTES = { sha256: 32, sha512: 64, sha1: 20, md5: 16 };

export interface Attributes {
  kind: 'file' | 'folder' | 'link' | 'other' | 'unknown';
  /** Null if it is not given. */
  size: number | null;
  /** In seconds, and 0 if it is not given. */
  mtime: number;
}

export interface Listed {
  bytes: Buffer;
  attributes: Attributes;
}

export function readString(reply: WireReader): Buffer {
  return reply.string();
}

export function readAttributes(reply: WireReader): Attributes {
  const flags = reply.uint32();
  const size = flags & HAS.size ? reply.uint64() : null;
  if (flags & HAS.owner) reply.uint64();
  const mode = flags & HAS.mode ? reply.uint32() : 0;
  const [, mtime = 0] = flags & HAS.times ? [reply.uint32(), reply.uint32()] : [];
  for (let left = flags & HAS.extensions ? 2 * reply.uint32() : 0; left > 0; left -= 1) reply.string();
  return { kind: KINDS[mode & TYPE_BITS] ?? 'other', size, mtime };
}

export function readListed(reply: WireReader): Listed[] {
  const listed: Listed[] = [];
  for (let left = reply.uint32(); left > 0; left -= 1) {
    const [bytes, _asLsPrintsIt] = [reply.string(), reply.string()];
    listed.push({ bytes, attributes: readAttributes(reply) });
  }
  return listed;
}

/** Null for what is neither a file nor a folder. */
export function entryOf(name: string | Buffer, attributes: Attributes | null): RemoteEntry | null {
  if (attributes?.kind !== 'file' && attributes?.kind !== 'folder') return null;
  const { kind, size, mtime } = attributes;
  return {
    name: typeof name === 'string' ? name : decodeName(name),
    kind,
    size: size ?? 0,
    ...(size === null && { isSizeUnknown: true }),
    modifiedAt: mtime * 1000 || null,
    version: String(mtime || ''),
    ...(typeof name !== 'string' && !isUtf8(name) && { hasLegacyName: true }),
  };
}

/** The longest read or write that `limits@openssh.com` allows. Its 0 means no limit. */
export function readBlockLimit(reply: WireReader): number {
  const [_packet, ...limits] = [reply.uint64(), reply.uint64(), reply.uint64()];
  return Math.min(...limits.filter((limit) => limit > 0));
}

/** Servers differ in whether the extension's name comes first, and in whether the hash has its length in front. */
export function readFileHash(reply: WireReader): FileHash | null {
  const first = reply.string().toString();
  const algorithm = first.startsWith('check-file') ? reply.string().toString() : first;
  if (!Object.hasOwn(DIGEST_BYTES, algorithm)) return null;
  const known = algorithm as keyof typeof DIGEST_BYTES;
  const [{ rest }, length] = [reply, DIGEST_BYTES[known]];
  return [length, 4 + length].includes(rest.length)
    ? { algorithm: known, hex: rest.subarray(-length).toString('hex') }
    : null;
}
