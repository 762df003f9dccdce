import { setTimeout as sleep } from 'node:timers/promises';
import { nameOf } from '@towline/shared';
import { type ChunkStream, type Chunks, lengthOf } from '../../lib/bytes.ts';
import { sanitizeFileName } from '../../model/file-name.ts';
import type { Remote, RemoteBytes, RemoteEntry } from '../../model/remote.ts';
import { stampOf } from '../../model/remote-path.ts';
import type { KnownVersion, RangeResponse, Reading, RemoteFile, Source } from '../../model/source.ts';
import { isRemoteRejection, RemoteRejectionError, TransferError } from '../../model/transfer-error.ts';

/** The delay before each reconnect, if the session broke after all bytes had arrived. */
const RECONNECT_DELAYS_MS = [0, 200, 1000, 5000];

/** Called with the file's current state just before it is fetched. Throws if the fetch must wait. */
type BeforeFetch = (entry: RemoteEntry) => Promise<void>;

/**
 * Thrown by `stat` if the server does not report a file's size, in which case it may not even confirm that the file
 * exists. Such a file can be read, but cannot be compared with anything.
 */
export class SizeUnknownError extends RemoteRejectionError {
  constructor(
    message: string,
    readonly entry: RemoteEntry,
  ) {
    super('permanent', 'remote_error', message);
  }
}

/**
 * A source that reads a file at a location. The file may be in a mailbox, which serves each file once and then removes
 * it.
 */
export class RemoteSource implements Source {
  readonly #connect: (signal: AbortSignal) => Promise<Remote>;
  readonly #path: string;
  readonly #beforeFetch: BeforeFetch | undefined;
  #remote: Remote | undefined;
  #bytes: RemoteBytes | undefined;

  constructor(connect: (signal: AbortSignal) => Promise<Remote>, path: string, beforeFetch?: BeforeFetch) {
    this.#beforeFetch = beforeFetch;
    this.#connect = connect;
    this.#path = path;
  }

  /** The remote file is opened only when its body is read, which happens after disk space has been found for it. */
  async open(signal: AbortSignal): Promise<Reading> {
    return this.#openAt(await this.#statFile(signal), signal);
  }

  async openIfChanged({ version, size }: KnownVersion, signal: AbortSignal): Promise<Reading | null> {
    const entry = await this.#statFile(signal);
    const isSame = entry?.size === size && !entry.isSizeUnknown && entry.version === version.version;
    return isSame ? null : this.#openAt(entry, signal);
  }

  async #openAt(entry: RemoteEntry | null, signal: AbortSignal): Promise<Reading> {
    if (!entry) throw this.#missingError(`The source file "${this.#path}" does not exist. Check the path.`);
    await this.#beforeFetch?.(entry);
    return this.#readingOf(entry, 0, this.#readWholeFile(entry, signal), signal);
  }

  async openRange(file: RemoteFile, start: number, _end: number, signal: AbortSignal): Promise<RangeResponse> {
    const entry = await this.#statFile(signal);
    if (!entry) throw this.#disappearedError();
    const isSame = file.isPooled || entry.version === file.version?.version;
    if (!isSame || entry.size !== file.size) return { kind: 'refused', changed: true };
    const bytes = await this.#read(entry, start, signal);
    return { kind: 'range', reading: this.#readingOf(entry, bytes.start, bytes.body, signal) };
  }

  close(): void {
    this.#remote?.close();
  }

  async #statFile(signal: AbortSignal): Promise<RemoteEntry | null> {
    this.#remote ??= await this.#connect(signal);
    const entry = await this.#remote.stat(this.#path, signal).catch((error: unknown) => {
      if (error instanceof SizeUnknownError) return error.entry;
      throw error;
    });
    if (entry?.kind === 'folder' && !this.#bytes)
      throw this.#missingError(`"${this.#path || '/'}" is a folder. Enter the path of a file.`);
    return entry?.kind === 'file' ? entry : null;
  }

  async #read({ size }: RemoteEntry, start: number, signal: AbortSignal): Promise<RemoteBytes> {
    this.#bytes = await (this.#remote as Remote).read(this.#path, { start, end: size }, signal);
    return this.#bytes;
  }

  async *#readWholeFile(entry: RemoteEntry, signal: AbortSignal): ChunkStream {
    const bytes = await this.#read(entry, 0, signal).catch((error: unknown) => {
      // Without a size or a date, nothing has confirmed yet that the file exists.
      const mayBeMissing =
        entry.isSizeUnknown && !entry.version && isRemoteRejection(error) && error.kind === 'permanent';
      throw mayBeMissing ? this.#missingError(error.message) : error;
    });
    yield* bytes.body;
  }

  /**
   * Stats the file after reading it. The downloaded bytes may be the only copy, so a broken session is reconnected
   * before they are discarded.
   */
  async #statWithReconnect(
    signal: AbortSignal,
    [delay, ...remainingDelays] = RECONNECT_DELAYS_MS,
  ): Promise<RemoteEntry | null> {
    return this.#statFile(signal).catch(async (error: unknown) => {
      if (isRemoteRejection(error)) return null;
      if (delay === undefined || !(error instanceof TransferError) || error.kind !== 'transient') throw error;
      this.close();
      this.#remote = undefined;
      await sleep(delay, undefined, { signal }).catch(() => signal.throwIfAborted());
      return this.#statWithReconnect(signal, remainingDelays);
    });
  }

  /** Closes the session immediately, because the path may be listed next and the server may allow only one session. */
  #missingError(message: string): TransferError {
    this.close();
    return new TransferError('permanent', 'source_missing', message);
  }

  #disappearedError(): TransferError {
    const advice = 'If the server removes files when they are opened, ask the partner to provide the file again.';
    return new TransferError(
      'permanent',
      'source_missing',
      `"${this.#path}" disappeared before it was completely read. ${advice}`,
    );
  }

  #readingOf(entry: RemoteEntry, start: number, body: ChunkStream, signal: AbortSignal): Reading {
    const name = nameOf(this.#path);
    const size = entry.isSizeUnknown ? null : entry.size;
    const file = {
      name: sanitizeFileName(name) || 'file',
      aliases: [name],
      size,
      version: entry.version ? { version: entry.version } : null,
      ...(entry.modifiedAt && { modifiedAt: entry.modifiedAt }),
      offersRanges: size !== null,
      isSequential: true,
    };
    const close = (): void => this.#bytes?.close();
    return { file, start, end: size, body: this.#verifyUnchanged(body, entry, start, signal), close };
  }

  /**
   * Stats the file again before yielding the last bytes, so that a file that is still being written is never treated as
   * complete.
   */
  async *#verifyUnchanged(body: ChunkStream, before: RemoteEntry, start: number, signal: AbortSignal): ChunkStream {
    const size = before.isSizeUnknown ? Number.POSITIVE_INFINITY : before.size;
    let position = start;
    let last: Chunks = [];
    for await (const chunks of body) {
      position += lengthOf(chunks);
      if (position > size) break;
      if (position < size) yield chunks;
      else last = last.concat(chunks);
    }
    // If a mailbox removed the file when it was opened, any file that now has its name is the next file.
    const after = (await this.#bytes?.removedOnOpen) ? null : await this.#statWithReconnect(signal);
    if (!after && !before.isSizeUnknown && position !== size) throw this.#disappearedError();
    if (position > size || (after && stampOf(after) !== stampOf(before)))
      throw new TransferError(
        'transient',
        'file_changed',
        'The file changed while it was being read, so the download will restart.',
      );
    if (last.length > 0) yield last;
  }
}
