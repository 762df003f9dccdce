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
  /**
   * Returns the digest of the bytes before `offset` that are hashed so far, without waiting for the rest. Null if the
   * digest has ended.
   */
  peek(offset: number): Promise<Prefix | null>;
  finish(size: number): Promise<string>;
  abandon(): void;
}

/** Any method that detects an outside change to the file throws `staged_copy_lost`. */
export interface StagedFile {
  readonly name: string;
  readonly path: string;
  write(chunks: Chunks, position: number): Promise<void>;
  read(position: number, length: number): Promise<Buffer>;
  truncate(size: number): Promise<void>;
  sync(): Promise<void>;
  /** Throws if the file was removed, truncated or rewritten, or does not have this size. Resolves to its stamp. */
  check(size?: number): Promise<string>;
  /** The stamp changes with every write to the file. */
  stamp(): Promise<string>;
  /** With a `prefix`, the digest fails unless the start of the file matches it. */
  digest(algorithm: HashAlgorithm, prefix?: Prefix): Digest;
  /** Fast if the file has been synced. No operation may still be in progress. */
  close(): void;
}

/** The name prefix of the staging folder inside a server folder. */
export const STAGING_PREFIX = `${RESERVED_PREFIX}staging-`;
/** The name of a trash folder outside the data folder. */
export const TRASH_NAME = `${RESERVED_PREFIX}trash`;

/** Staging and trash folders are not part of the location that holds them. */
export function isInternalName(name: string): boolean {
  return name.startsWith(STAGING_PREFIX) || name.startsWith(TRASH_NAME);
}

/**
 * Each claim stages under its own name, so a writer that has lost its claim cannot damage the new claim's file. Outside
 * the data folder, the name is the file's full path, so the file can be found even if its connection is changed or
 * removed.
 */
export function stagedNameFor(transferId: string, claimToken: string, folder = ''): string {
  return `${folder && `${folder}/`}${transferId}.${claimToken}`;
}

export function transferIdOf(stagedName: string): string {
  return nameOf(stagedName).replace(/\..*/s, '');
}

/** The store of unfinished files. */
export interface Staging {
  create(name: string): Promise<StagedFile>;
  /** Creates a complete and synced file, with this modification time if it is given. Resolves to the file's stamp. */
  store(name: string, chunks: Chunks, date: number | undefined): Promise<string>;
  /** Resolves to null if the file is gone or is shorter than `minSize`. */
  reopen(name: string, minSize: number): Promise<StagedFile | null>;
  /** Sets the file's modification time. Resolves to the commit with the new stamp. */
  withDate(copy: Commit, date: number): Promise<Commit>;
  discard(name: string): Promise<void>;
  list(): Promise<string[]>;
}
