import { setTimeout as sleep } from 'node:timers/promises';
import { nameOf } from '@towline/shared';
import { fitForDisk } from '../../core/file-name.ts';
import type { Remote, RemoteBytes, RemoteEntry } from '../../core/remote.ts';
import { stampOf } from '../../core/remote-path.ts';
import type { KnownVersion, RangeAnswer, Reading, RemoteFile, Source } from '../../core/source.ts';
import { isRefusal, Refusal, TransferError } from '../../core/transfer-error.ts';
import { type ChunkStream, type Chunks, lengthOf } from '../../lib/bytes.ts';

/** Before each try at a line that broke when all bytes had arrived. */
const RECONNECT_DELAYS_MS = [0, 200, 1000, 5000];

/** Is told the state in which the file is about to be fetched. It throws if the fetch must wait. */
type BeforeFetch = (entry: RemoteEntry) => Promise<void>;

/**
 * Thrown by `stat` if the far side will not give a file's size, and so perhaps not say whether the file exists. Such a
 * file can be read, but cannot be compared with anything.
 */
export class SizeUnknown extends Refusal {
  constructor(
    message: string,
    readonly entry: RemoteEntry,
  ) {
    super('permanent', 'remote_error', message);
  }
}

/** A file at a location as a source. It may be in a mailbox, which gives each file once and then removes it. */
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

  /** The file is opened only when its bytes are asked for, which is after room has been found for them. */
  async open(signal: AbortSignal): Promise<Reading> {
    return this.#openAt(await this.#look(signal), signal);
  }

  async openIfChanged({ version, size }: KnownVersion, signal: AbortSignal): Promise<Reading | null> {
    const entry = await this.#look(signal);
    const isSame = entry?.size === size && !entry.isSizeUnknown && entry.version === version.version;
    return isSame ? null : this.#openAt(entry, signal);
  }

  async #openAt(entry: RemoteEntry | null, signal: AbortSignal): Promise<Reading> {
    if (!entry) throw this.#missing(`There is no file "${this.#path}" to take. Check the path.`);
    await this.#beforeFetch?.(entry);
    return this.#readingOf(entry, 0, this.#whole(entry, signal), signal);
  }

  async openRange(file: RemoteFile, start: number, _end: number, signal: AbortSignal): Promise<RangeAnswer> {
    const entry = await this.#look(signal);
    if (!entry) throw this.#gone();
    const isSame = file.isPooled || entry.version === file.version?.version;
    if (!isSame || entry.size !== file.size) return { kind: 'refused', changed: true };
    const bytes = await this.#read(entry, start, signal);
    return { kind: 'range', reading: this.#readingOf(entry, bytes.start, bytes.body, signal) };
  }

  close(): void {
    this.#remote?.close();
  }

  async #look(signal: AbortSignal): Promise<RemoteEntry | null> {
    this.#remote ??= await this.#connect(signal);
    const entry = await this.#remote.stat(this.#path, signal).catch((error: unknown) => {
      if (error instanceof SizeUnknown) return error.entry;
      throw error;
    });
    if (entry?.kind === 'folder' && !this.#bytes)
      throw this.#missing(`"${this.#path || '/'}" is a folder. Name a file in it.`);
    return entry?.kind === 'file' ? entry : null;
  }

  async #read({ size }: RemoteEntry, start: number, signal: AbortSignal): Promise<RemoteBytes> {
    this.#bytes = await (this.#remote as Remote).read(this.#path, { start, end: size }, signal);
    return this.#bytes;
  }

  async *#whole(entry: RemoteEntry, signal: AbortSignal): ChunkStream {
    const bytes = await this.#read(entry, 0, signal).catch((error: unknown) => {
      // Without a size and a date, nothing has shown so far that the file exists.
      const mayBeMissing = entry.isSizeUnknown && !entry.version && isRefusal(error) && error.kind === 'permanent';
      throw mayBeMissing ? this.#missing(error.message) : error;
    });
    yield* bytes.body;
  }

  /** The bytes in hand may be the only copy, so a line that breaks now is opened again before they are given up. */
  async #lookAgain(signal: AbortSignal, [delay, ...later] = RECONNECT_DELAYS_MS): Promise<RemoteEntry | null> {
    return this.#look(signal).catch(async (error: unknown) => {
      if (isRefusal(error)) return null;
      if (delay === undefined || !(error instanceof TransferError) || error.kind !== 'transient') throw error;
      this.close();
      this.#remote = undefined;
      await sleep(delay, undefined, { signal }).catch(() => signal.throwIfAborted());
      return this.#lookAgain(signal, later);
    });
  }

  /** Ends the session at once, since the path may be listed next, and its server may allow only one session. */
  #missing(message: string): TransferError {
    this.close();
    return new TransferError('permanent', 'source_missing', message);
  }

  #gone(): TransferError {
    const advice = 'If its server removes files once they are opened, ask the partner to put it there again.';
    return new TransferError(
      'permanent',
      'source_missing',
      `"${this.#path}" went before all of it was read. ${advice}`,
    );
  }

  #readingOf(entry: RemoteEntry, start: number, body: ChunkStream, signal: AbortSignal): Reading {
    const name = nameOf(this.#path);
    const size = entry.isSizeUnknown ? null : entry.size;
    const file = {
      name: fitForDisk(name) || 'file',
      aliases: [name],
      size,
      version: entry.version ? { version: entry.version } : null,
      ...(entry.modifiedAt && { modifiedAt: entry.modifiedAt }),
      offersRanges: size !== null,
      isSequential: true,
    };
    const close = (): void => this.#bytes?.close();
    return { file, start, end: size, body: this.#unchanged(body, entry, start, signal), close };
  }

  /** Looks again before passing on the last bytes, so that a file which is still being written is never taken as whole. */
  async *#unchanged(body: ChunkStream, before: RemoteEntry, start: number, signal: AbortSignal): ChunkStream {
    const size = before.isSizeUnknown ? Number.POSITIVE_INFINITY : before.size;
    let position = start;
    let last: Chunks = [];
    for await (const chunks of body) {
      position += lengthOf(chunks);
      if (position > size) break;
      if (position < size) yield chunks;
      else last = last.concat(chunks);
    }
    // What has the name of a mailbox's file by now is the next file.
    const after = (await this.#bytes?.wentOnOpening) ? null : await this.#lookAgain(signal);
    if (!after && !before.isSizeUnknown && position !== size) throw this.#gone();
    if (position > size || (after && stampOf(after) !== stampOf(before)))
      throw new TransferError(
        'transient',
        'file_changed',
        'The file changed while it was being read, so it starts again.',
      );
    if (last.length > 0) yield last;
  }
}
