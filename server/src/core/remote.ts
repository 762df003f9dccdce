import type { ConnectionRights, HashAlgorithm } from '@towline/shared';
import type { ChunkStream } from '../lib/bytes.ts';
import type { ByteRange } from './source.ts';

export interface RemoteEntry {
  name: string;
  kind: 'file' | 'folder';
  size: number;
  /** The far side gives no size, and `size` is 0. */
  isSizeUnknown?: boolean;
  modifiedAt: number | null;
  /** Changes when the content does, as far as the far side lets that be seen. Empty if it gives nothing. */
  version: string;
  /** What the far side says that it holds, in hex. */
  hashes?: Partial<Record<HashAlgorithm, string>>;
  /** What the far side knows it by. */
  id?: string;
  /** In a listing: it is a symbolic link, and is described as what it leads to. */
  isLink?: boolean;
  /** The far side does not have its name in UTF-8. */
  hasLegacyName?: boolean;
}

/** An entry that is not given as a file or a folder. Its name is empty if that could not be read. */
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
  /** False if the far side has cut the listing short. */
  sawEnd: boolean;
}

/** Why the folder may hold more than the listing's `entries`. Null if the listing is complete. */
export function listingProblem({ unreadable, sawEnd }: FolderListing): string | null {
  const [first] = unreadable;
  if (sawEnd && !first) return null;
  const cause = sawEnd && first ? `${first.name && `"${first.name.slice(0, 200)}": `}${first.reason}` : '';
  return `Only a part of the folder could be listed. ${cause || 'The server cut the listing short.'}`;
}

export interface RemoteBytes {
  /** At or before the offset that was asked for. */
  start: number;
  body: ChunkStream;
  /** Whether the name went as the file was opened, as in a mailbox. These bytes are then the only copy. */
  wentOnOpening?: Promise<boolean>;
  close(): void;
}

/** A staged copy on its way out. It never changes. */
export interface Content {
  size: number;
  /** Where it lies on the server. */
  path?: string;
  /** The date that the file is to keep. */
  date?: number | undefined;
  read(position: number, length: number): Promise<Buffer>;
  hash(algorithm: HashAlgorithm): Promise<string>;
  /** Reports progress, also that of an `earlier` attempt. */
  sent(bytes: number, options?: { earlier?: boolean }): void;
}

export interface Draft {
  /** Where it will be published. */
  path: string;
  /** New for each attempt, since the far side may still be busy with, and then delete, the file of a cut one. */
  attemptId: string;
  /** Records what `discard` needs, before any bytes go, so that a crash leaves nothing that is unknown. */
  begun(handle: string, options?: { isResumable: boolean }): Promise<void>;
  /** The resumable handle that an earlier attempt at this very content and path has left. */
  earlier: string | null;
  /** A further part has arrived, which a later attempt can keep. */
  advanced(): void;
}

export type Publishing = 'published' | 'taken' | 'gone';

export interface Findings extends ConnectionRights {
  /** The far side's words, if it refused to write. */
  reason?: string;
  /** A test file that was not seen to be deleted. */
  leftover?: string;
  /** The folder for temporary files, if it had to be made. */
  madeFolder?: string;
}

/** A session with a connection. Paths are relative to its root, and errors are `TransferError`s. */
export interface Remote {
  stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null>;
  /** Null if there is no such folder. */
  list(path: string, signal: AbortSignal): Promise<FolderListing | null>;
  /** The range ends at the size that the file is thought to have. If the file is longer, so is the body. */
  read(path: string, range: ByteRange, signal: AbortSignal): Promise<RemoteBytes>;
  /** Uploads where nobody takes it for the file, and verifies it. Resolves to its handle. */
  stage(draft: Draft, content: Content, signal: AbortSignal): Promise<string>;
  /** `gone` if what was staged is no longer there. */
  publish(handle: string, path: string, replace: boolean, signal: AbortSignal): Promise<Publishing>;
  /**
   * Writes under the final name, and checks what it is allowed to. Only after `NothingWritten` is it certain that a
   * failure has left nothing there. Absent where staging needs no further right and shows nothing.
   */
  writeDirectly?(draft: Draft, content: Content, replace: boolean, signal: AbortSignal): Promise<'written' | 'taken'>;
  /** Whether a file of this size is replaced by `writeDirectly`, which the far side then does in one step. */
  replacesInPlace?(path: string, size: number): boolean;
  /** The nearest path that the far side takes, with the `number` that keeps it from another file, and why it had to differ. */
  fitPath?(path: string, number: number, signal: AbortSignal): Promise<{ path: string; objection: string | null }>;
  /** Where the far side's own pages show the file. */
  webUrlOf?(path: string, signal: AbortSignal): Promise<string | null>;
  /** With any that are missing above it. Absent where folders need no making. */
  makeFolder?(path: string, signal: AbortSignal): Promise<void>;
  /** Finds out what the account may do in the root, and names whatever that may have left there. */
  probe(id: string, isDirect: boolean, signal: AbortSignal): Promise<Findings>;
  /** Does nothing if it is gone already. */
  discard(handle: string, signal: AbortSignal): Promise<void>;
  /** Deletes a file. Does nothing if it is gone already. */
  remove(path: string, signal: AbortSignal): Promise<void>;
  /** To a path that is free. Missing folders are made. */
  move(from: string, to: string, signal: AbortSignal): Promise<void>;
  writeEmpty(path: string, signal: AbortSignal): Promise<void>;
  /** Whether it is sound and has no file open, so that another transfer could use it. Absent where none is kept. */
  isIdle?(): boolean;
  close(): void;
}

/** Reads the bytes through this hash, and closes them. */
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

/** The bytes of `content` from `start` to `end`. The next buffer is read while the last is being sent. */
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
