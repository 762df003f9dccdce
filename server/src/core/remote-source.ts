import { nameOf } from '@towline/shared';
import { type ChunkStream, lengthOf } from './chunks.ts';
import { fitForDisk } from './file-name.ts';
import type { Remote, RemoteEntry } from './remote.ts';
import type { RangeAnswer, Reading, RemoteFile, Source } from './source.ts';
import { TransferError } from './transfer-error.ts';

/** A file on a connection as a source. */
export class RemoteSource implements Source {
  readonly #connect: (signal: AbortSignal) => Promise<Remote>;
  readonly #path: string;
  #remote: Remote | undefined;

  constructor(connect: (signal: AbortSignal) => Promise<Remote>, path: string) {
    this.#connect = connect;
    this.#path = path;
  }

  async open(signal: AbortSignal): Promise<Reading> {
    return this.#read(await this.#look(signal), 0, signal);
  }

  async openRange(file: RemoteFile, start: number, _end: number, signal: AbortSignal): Promise<RangeAnswer> {
    const entry = await this.#look(signal);
    if (entry.version !== file.version?.version || entry.size !== file.size) return { kind: 'refused', changed: true };
    return { kind: 'range', reading: await this.#read(entry, start, signal) };
  }

  close(): void {
    this.#remote?.close();
  }

  async #look(signal: AbortSignal): Promise<RemoteEntry> {
    this.#remote ??= await this.#connect(signal);
    const entry = await this.#remote.stat(this.#path, signal);
    if (entry?.kind !== 'file')
      throw new TransferError(
        'permanent',
        'source_missing',
        `There is no file "${this.#path}" to take. Check the path.`,
      );
    return entry;
  }

  async #read(entry: RemoteEntry, from: number, signal: AbortSignal): Promise<Reading> {
    const { start, body, close } = await (this.#remote as Remote).read(this.#path, from, signal);
    const name = nameOf(this.#path);
    const file = {
      name: fitForDisk(name) || 'file',
      aliases: [name],
      size: entry.size,
      version: entry.version ? { version: entry.version } : null,
      offersRanges: false,
    };
    return { file, start, end: entry.size, body: this.#unchanged(body, entry, start, signal), close };
  }

  /** Looks again before passing on the last bytes, so that a file which is still being written is never taken as whole. */
  async *#unchanged(body: ChunkStream, before: RemoteEntry, start: number, signal: AbortSignal): ChunkStream {
    const check = async (): Promise<void> => {
      const after = await this.#look(signal);
      if (after.size === before.size && after.version === before.version) return;
      throw new TransferError(
        'transient',
        'file_changed',
        'The file changed while it was being read, so it starts again.',
      );
    };
    let position = start;
    for await (const chunks of body) {
      position += lengthOf(chunks);
      if (position >= before.size) await check();
      yield chunks;
    }
    if (position < before.size) await check();
  }
}
