import { posix } from 'node:path';
import type { SettingsOf } from '@towline/shared';
import { nameOf } from '@towline/shared';
import type { FileEntryWithStats, Stats } from 'ssh2';
import { orAborted } from '../../core/abort.ts';
import type { ChunkStream } from '../../core/chunks.ts';
import type { FileTree } from '../../core/file-tree.ts';
import { ListingBuilder } from '../../core/listing-builder.ts';
import { buffersOf, type Content, type RemoteBytes, type RemoteEntry } from '../../core/remote.ts';
import { KiB } from '../../core/sizes.ts';
import type { Dialer } from '../../net/dialer.ts';
import { nullAtEnd, nullIfAbsent, SftpChannel, unlessUnsupported } from './sftp-channel.ts';
import { login } from './ssh-login.ts';

/** Under OpenSSH's largest request. For other servers, ssh2 sends a block in parts. */
const BLOCK_BYTES = 248 * KiB;
/** One request at a time would be held to a block for each round trip. */
const BLOCKS_IN_FLIGHT = 32;

function entryOf(name: string, stats: Stats | null): RemoteEntry | null {
  if (!stats || (!stats.isFile() && !stats.isDirectory())) return null;
  return {
    name,
    kind: stats.isFile() ? 'file' : 'folder',
    size: stats.size ?? 0,
    modifiedAt: stats.mtime * 1000 || null,
    version: String(stats.mtime || ''),
  };
}

/** It is awaited later, in its turn. Until then its failure must not count as unhandled. */
function inFlight<T>(request: Promise<T>): Promise<T> {
  request.catch(() => {});
  return request;
}

export class SftpTree implements FileTree {
  readonly #channel: SftpChannel;
  readonly #root: string;

  private constructor(channel: SftpChannel, root: string) {
    this.#channel = channel;
    this.#root = root.replace(/^~(\/|$)/, '') || '.';
  }

  static async open(
    settings: SettingsOf<'sftp'>,
    dialer: Dialer,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<SftpTree> {
    const client = await login(settings, dialer, timeoutMs, signal);
    return new SftpTree(await SftpChannel.open(client, settings.host, timeoutMs, signal), settings.root);
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    const stats = await this.#channel
      .ask<Stats>(`look at "${path}"`, signal, (sftp, done) => sftp.stat(this.#at(path), done))
      .catch(nullIfAbsent);
    return entryOf(nameOf(path), stats);
  }

  async list(path: string, signal: AbortSignal): Promise<RemoteEntry[] | null> {
    const channel = this.#channel;
    const doing = `list "${path}"`;
    const handle = await channel
      .ask<Buffer>(doing, signal, (sftp, done) => sftp.opendir(this.#at(path), done))
      .catch(nullIfAbsent);
    if (!handle) return null;
    const readSome = (): Promise<FileEntryWithStats[] | null> =>
      channel.ask<FileEntryWithStats[]>(doing, signal, (sftp, done) => sftp.readdir(handle, done)).catch(nullAtEnd);
    const listing = new ListingBuilder();
    try {
      for (let some = await readSome(); some; some = await readSome())
        for (const { filename, attrs } of some) listing.add(filename.includes('/') ? null : entryOf(filename, attrs));
    } finally {
      inFlight(channel.ask(doing, null, (sftp, done) => sftp.close(handle, done)));
    }
    return listing.entries;
  }

  async read(path: string, start: number, signal: AbortSignal): Promise<RemoteBytes> {
    const doing = `read "${path}"`;
    const handle = await this.#channel.ask<Buffer>(doing, signal, (sftp, done) => sftp.open(this.#at(path), 'r', done));
    const { size } = await this.#channel.ask<Stats>(doing, signal, (sftp, done) => sftp.fstat(handle, done));
    let isOpen = true;
    const close = (): void => {
      if (isOpen) inFlight(this.#channel.ask(doing, null, (sftp, done) => sftp.close(handle, done)));
      isOpen = false;
    };
    return { start, body: this.#blocks(handle, start, size, doing, signal), close };
  }

  async write(path: string, content: Content, signal: AbortSignal): Promise<void> {
    const channel = this.#channel;
    const doing = `write "${path}"`;
    const handle = await channel.ask<Buffer>(doing, signal, (sftp, done) => sftp.open(this.#at(path), 'w', done));
    const writes: Promise<void>[] = [];
    let offset = 0;
    for await (const block of buffersOf(content, 0, content.size, BLOCK_BYTES)) {
      const position = offset;
      offset += block.length;
      const written = channel.ask(doing, null, (sftp, done) =>
        sftp.write(handle, block, 0, block.length, position, done),
      );
      if (writes.push(inFlight(written.then(() => content.sent(block.length)))) >= BLOCKS_IN_FLIGHT)
        await orAborted(writes.shift() as Promise<void>, signal);
    }
    await orAborted(Promise.all(writes), signal);
    await channel.ask(doing, signal, (sftp, done) => sftp.close(handle, done));
  }

  async rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const [doing, source, target] = [`rename to "${to}"`, this.#at(from), this.#at(to)];
    const plainly = (): Promise<void> =>
      this.#channel.ask(doing, signal, (sftp, done) => sftp.rename(source, target, done));
    if (!replace) return plainly();
    return this.#channel
      .ask(doing, signal, (sftp, done) => sftp.ext_openssh_rename(source, target, done))
      .catch(async (error: unknown) => {
        unlessUnsupported(error);
        await this.remove(to, signal);
        await plainly();
      });
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    await this.#channel
      .ask(`delete "${path}"`, signal, (sftp, done) => sftp.unlink(this.#at(path), done))
      .catch(nullIfAbsent);
  }

  makeFolder(path: string, signal: AbortSignal): Promise<void> {
    return this.#channel.ask(`make the folder "${path}"`, signal, (sftp, done) => sftp.mkdir(this.#at(path), done));
  }

  close(): void {
    this.#channel.close();
  }

  #at(path: string): string {
    return posix.join(this.#root, path);
  }

  /** Shorter than asked only at the end of the file. A server may answer with less at any time. */
  async #readBlock(handle: Buffer, position: number, length: number, doing: string): Promise<Buffer> {
    const block = Buffer.allocUnsafe(length);
    let filled = 0;
    for (let got = -1; got !== 0 && filled < length; filled += got) {
      got = await this.#channel.ask<number>(doing, null, (sftp, done) =>
        sftp.read(handle, block, filled, length - filled, position + filled, done),
      );
    }
    return block.subarray(0, filled);
  }

  async *#blocks(handle: Buffer, start: number, size: number, doing: string, signal: AbortSignal): ChunkStream {
    const reads: Promise<Buffer>[] = [];
    for (let asked = start; ; ) {
      for (; reads.length < BLOCKS_IN_FLIGHT && asked < size; asked += BLOCK_BYTES)
        reads.push(inFlight(this.#readBlock(handle, asked, Math.min(BLOCK_BYTES, size - asked), doing)));
      const next = reads.shift();
      if (!next) return;
      const block = await orAborted(next, signal);
      yield [block];
      if (block.length < BLOCK_BYTES) return;
    }
  }
}
