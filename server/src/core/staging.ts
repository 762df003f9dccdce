import { type HashAlgorithm, nameOf, RESERVED_PREFIX } from '@towline/shared';
import type { Chunks } from '../lib/bytes.ts';
import type { Commit } from './job.ts';

/** The digest of a file's first `length` bytes. */
export interface Prefix {
  length: number;
  hex: string;
}

/** Hashes a staged file from its start, following behind the writer. */
export interface Digest {
  /** Everything before `offset` is written and will not change. */
  advance(offset: number): void;
  /** What is hashed so far of the bytes before `offset`, without waiting to catch up. Null if the digest has ended. */
  peek(offset: number): Promise<Prefix | null>;
  finish(size: number): Promise<string>;
  abandon(): void;
}

/** Whatever finds that the file was changed from outside throws `staged_copy_lost`. */
export interface StagedFile {
  readonly name: string;
  readonly path: string;
  write(chunks: Chunks, position: number): Promise<void>;
  read(position: number, length: number): Promise<Buffer>;
  truncate(size: number): Promise<void>;
  sync(): Promise<void>;
  /** Throws if it was removed, cut or rewritten, or is not of this size. Resolves to its stamp. */
  check(size?: number): Promise<string>;
  /** Differs after any write to it. */
  stamp(): Promise<string>;
  /** With a `prefix`, the digest fails unless the file begins so. */
  digest(algorithm: HashAlgorithm, prefix?: Prefix): Digest;
  /** Quick once it is synced. Nothing may still be under way on it. */
  close(): void;
}

/** Begins the name of the staging folder in a server folder. */
export const STAGING_PREFIX = `${RESERVED_PREFIX}staging-`;
/** The name of a trash folder outside the data folder. */
export const TRASH_NAME = `${RESERVED_PREFIX}trash`;

/** Staging and trash folders are not part of the location that holds them. */
export function isInternalName(name: string): boolean {
  return name.startsWith(STAGING_PREFIX) || name.startsWith(TRASH_NAME);
}

/**
 * Each claim makes its file under a name of its own, so a writer whose claim has passed on can harm nothing. Outside the
 * data folder, a name is the file's whole path, which finds it whatever becomes of its connection.
 */
export function stagedNameFor(transferId: string, claimToken: string, folder = ''): string {
  return `${folder && `${folder}/`}${transferId}.${claimToken}`;
}

export function transferIdOf(stagedName: string): string {
  return nameOf(stagedName).replace(/\..*/s, '');
}

/** Where unfinished files live. */
export interface Staging {
  create(name: string): Promise<StagedFile>;
  /** Null if it is gone, or shorter than it should be. */
  reopen(name: string, minSize: number): Promise<StagedFile | null>;
  /** Gives the file this date. Resolves to it with its new stamp. */
  withDate(copy: Commit, date: number): Promise<Commit>;
  discard(name: string): Promise<void>;
  list(): Promise<string[]>;
}
