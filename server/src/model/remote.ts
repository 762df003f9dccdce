import type { ConnectionRights, HashAlgorithm } from '@towline/shared';
import type { ChunkStream } from '../lib/bytes.ts';
import type { ByteRange } from './source.ts';
import { TransferError } from './transfer-error.ts';

export interface RemoteEntry {
  name: string;
  kind: 'file' | 'folder';
  size: number;
  /** True if the server reports no size. `size` is then 0. */
  isSizeUnknown?: boolean;
  modifiedAt: number | null;
  /**
   * Changes when the content changes, as far as the server reveals that. Empty if the server reports nothing usable.
   */
  version: string;
  /** The content hashes that the server reports, in hex. */
  hashes?: Partial<Record<HashAlgorithm, string>>;
  /** The server's identifier for the entry. */
  id?: string;
  /** In a listing: true for a symbolic link. The other fields then describe the link's target. */
  isLink?: boolean;
  /** True if the server does not store the name in UTF-8. */
  hasLegacyName?: boolean;
}

/** An entry that is not returned as a file or a folder. `name` is empty if it could not be read. */
export interface SkippedEntry {
  name: string;
  reason: string;
}

/** Accounts for every entry of one folder. */
export interface FolderListing {
  entries: RemoteEntry[];
  /** Left out on purpose, such as a broken link or a device. The listing is still complete. */
  leftOut: SkippedEntry[];
  /** Each of these may be a file or a folder, so the listing is incomplete. */
  unreadable: SkippedEntry[];
  /** False if the server truncated the listing. */
  sawEnd: boolean;
}

/** Returns why the folder may contain more than the listing's `entries`, or null if the listing is complete. */
export function listingProblem({ unreadable, sawEnd }: FolderListing): string | null {
  const [first] = unreadable;
  if (sawEnd && !first) return null;
  const cause = sawEnd && first ? `${first.name && `"${first.name.slice(0, 200)}": `}${first.reason}` : '';
  return `Only part of the folder could be listed. ${cause || 'The server ended the listing early.'}`;
}

export interface RemoteBytes {
  /** The offset at which the body starts. It is at or before the requested offset. */
  start: number;
  body: ChunkStream;
  /** Whether the server removed the file when it was opened, as a mailbox does. These bytes are then the only copy. */
  removedOnOpen?: Promise<boolean>;
  close(): void;
}

/** A staged copy that is being delivered. Its bytes never change. */
export interface Content {
  size: number;
  /** The path of the copy on the local disk. */
  path?: string;
  /** The modification time to set on the delivered file. */
  date?: number | undefined;
  read(position: number, length: number): Promise<Buffer>;
  hash(algorithm: HashAlgorithm): Promise<string>;
  /** Reports progress. Set `earlier` for bytes that an earlier attempt sent. */
  reportSent(bytes: number, options?: { earlier?: boolean }): void;
}

export interface Draft {
  /** The path at which the file will be published. */
  path: string;
  /**
   * Unique to each attempt, because the server may still be writing the file of an interrupted attempt, and may then
   * delete it.
   */
  attemptId: string;
  /**
   * Records the handle that `discard` needs. Call it before sending any bytes, so that a crash leaves no untracked
   * file.
   */
  recordHandle(handle: string, options?: { isResumable: boolean }): Promise<void>;
  /** The resumable handle that an earlier attempt left for the same content and path. */
  resumeHandle: string | null;
  /** Reports that another part has arrived, which a later attempt can reuse. */
  reportPartDone(): void;
}

export type PublishResult = 'published' | 'taken' | 'gone';

export interface ProbeResult extends ConnectionRights {
  /** The server's message, if it refused the write. */
  reason?: string;
  /** A test file whose deletion could not be confirmed. */
  leftover?: string;
  /** The folder for temporary files, if the probe had to create it. */
  madeFolder?: string;
}

/** A session with a connection. Paths are relative to its root, and errors are `TransferError`s. */
export interface Remote {
  /** True if several folders may be listed at the same time. */
  listsConcurrently?: boolean;
  stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null>;
  /** Resolves to null if the folder does not exist. */
  list(path: string, signal: AbortSignal): Promise<FolderListing | null>;
  /** The range ends at the file's expected size. If the file is longer, the body is longer too. */
  read(path: string, range: ByteRange, signal: AbortSignal): Promise<RemoteBytes>;
  /**
   * Uploads to a temporary place where it cannot be mistaken for the final file, and verifies the upload. Resolves to
   * the upload's handle.
   */
  stage(draft: Draft, content: Content, signal: AbortSignal): Promise<string>;
  /** Resolves to `gone` if the staged upload no longer exists. */
  publish(handle: string, path: string, replace: boolean, signal: AbortSignal): Promise<PublishResult>;
  /**
   * Writes under the final name, and verifies as much as the account's rights allow. Only a `NothingWrittenError`
   * guarantees that a failure left no file there. Absent for protocols in which staging is invisible and needs no extra
   * rights.
   */
  writeDirectly?(draft: Draft, content: Content, replace: boolean, signal: AbortSignal): Promise<'written' | 'taken'>;
  /** Whether `writeDirectly` shows this file either whole or not at all. */
  writesAtomically?(path: string, size: number): boolean;
  /**
   * Looks up the path of a delivery as the session's first request. Resolves to true if the path is free and the file
   * will be written atomically. The root then needs no check, because that write reports a missing root.
   */
  lookAhead?(path: string, size: number, signal: AbortSignal): Promise<boolean>;
  /**
   * Returns the closest path that the server accepts, with `number` added to avoid another file. `objection` explains
   * why the path had to change.
   */
  fitPath?(path: string, number: number, signal: AbortSignal): Promise<{ path: string; objection: string | null }>;
  /** Returns the URL of the file in the server's web interface. */
  webUrlOf?(path: string, signal: AbortSignal): Promise<string | null>;
  /** Also creates missing parent folders. Absent for protocols in which folders need not be created. */
  makeFolder?(path: string, signal: AbortSignal): Promise<void>;
  /** Tests what the account may do in the root, and reports anything that the test may have left there. */
  probe(id: string, isDirect: boolean, signal: AbortSignal): Promise<ProbeResult>;
  /** Deletes a staged upload. Does nothing if it no longer exists. */
  discard(handle: string, signal: AbortSignal): Promise<void>;
  /** Deletes a file. Does nothing if it no longer exists. */
  remove(path: string, signal: AbortSignal): Promise<void>;
  /** The target path must be free. Missing folders are created. */
  move(from: string, to: string, signal: AbortSignal): Promise<void>;
  writeEmpty(path: string, signal: AbortSignal): Promise<void>;
  /**
   * Whether the session is healthy and has no open file, so that another transfer can reuse it. Absent for protocols
   * whose sessions are not kept.
   */
  isIdle?(): boolean;
  close(): void;
}

export function rootMissing(): TransferError {
  const message = "The connection's folder does not exist. Check the folder's path.";
  return new TransferError('transient', 'remote_error', message);
}

/** Feeds the bytes into the hash, closes the stream, and returns the digest in hex. */
export async function digestOf(
  { body, close }: RemoteBytes,
  hash: { update(chunk: Buffer): unknown; digest(encoding: 'hex'): string },
): Promise<string> {
  try {
    for await (const chunks of body) for (const chunk of chunks) hash.update(chunk);
  } finally {
    close();
  }
  return hash.digest('hex');
}

/** Yields the bytes of `content` from `start` to `end`. The next buffer is read while the current one is being sent. */
export async function* buffersOf(content: Content, start: number, end: number, length: number): AsyncGenerator<Buffer> {
  const readAt = (position: number): Promise<Buffer> | null =>
    position < end ? content.read(position, Math.min(length, end - position)) : null;
  for (let position = start, next = readAt(start); next; position += length) {
    const buffer = await next;
    next = readAt(position + length);
    next?.catch(() => {});
    yield buffer;
  }
}
