// Parses the contents of SFTP replies.
import { isUtf8 } from 'node:buffer';
import type { RemoteEntry } from '../../model/remote.ts';
import type { FileHash } from '../remote/file-tree.ts';
import { decodeName } from '../remote/name-bytes.ts';
import type { WireReader } from './ssh-wire.ts';

const ATTRIBUTE_FLAGS = { size: 1, owner: 2, mode: 4, times: 8, extensions: 0x8000_0000 };
const TYPE_BITS = 0o170000;
const KINDS: Record<number, Attributes['kind']> = { 0: 'unknown', 32768: 'file', 16384: 'folder', 40960: 'link' };

/** In order of preference. */
export const DIGEST_BYTES = { sha256: 32, sha512: 64, sha1: 20, md5: 16 };

export interface Attributes {
  kind: 'file' | 'folder' | 'link' | 'other' | 'unknown';
  /** Null if the server did not report it. */
  size: number | null;
  /** In seconds. 0 if the server did not report it. */
  mtime: number;
}

export interface NameEntry {
  bytes: Buffer;
  attributes: Attributes;
}

export function readString(reply: WireReader): Buffer {
  return reply.string();
}

export function readAttributes(reply: WireReader): Attributes {
  const flags = reply.uint32();
  const size = flags & ATTRIBUTE_FLAGS.size ? reply.uint64() : null;
  if (flags & ATTRIBUTE_FLAGS.owner) reply.uint64();
  const mode = flags & ATTRIBUTE_FLAGS.mode ? reply.uint32() : 0;
  const [, mtime = 0] = flags & ATTRIBUTE_FLAGS.times ? [reply.uint32(), reply.uint32()] : [];
  for (let left = flags & ATTRIBUTE_FLAGS.extensions ? 2 * reply.uint32() : 0; left > 0; left -= 1) reply.string();
  return { kind: KINDS[mode & TYPE_BITS] ?? 'other', size, mtime };
}

export function readNameEntries(reply: WireReader): NameEntry[] {
  const entries: NameEntry[] = [];
  for (let left = reply.uint32(); left > 0; left -= 1) {
    const [bytes, _longName] = [reply.string(), reply.string()];
    entries.push({ bytes, attributes: readAttributes(reply) });
  }
  return entries;
}

/** Returns null for anything that is neither a file nor a folder. */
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

/** Returns the longest read or write that `limits@openssh.com` allows. In the reply, 0 means no limit. */
export function readBlockLimit(reply: WireReader): number {
  const [_packet, ...limits] = [reply.uint64(), reply.uint64(), reply.uint64()];
  return Math.min(...limits.filter((limit) => limit > 0));
}

/** Servers differ in whether the extension's name comes first, and in whether the hash has a length prefix. */
export function readFileHash(reply: WireReader): FileHash | null {
  const first = reply.string().toString();
  const algorithm = first.startsWith('check-file') ? reply.string().toString() : first;
  if (!Object.hasOwn(DIGEST_BYTES, algorithm)) return null;
  const knownAlgorithm = algorithm as keyof typeof DIGEST_BYTES;
  const [{ rest }, length] = [reply, DIGEST_BYTES[knownAlgorithm]];
  return [length, 4 + length].includes(rest.length)
    ? { algorithm: knownAlgorithm, hex: rest.subarray(-length).toString('hex') }
    : null;
}
