import { posix } from 'node:path';
import { nameOf, type SettingsOf } from '@towline/shared';
import type { Content, FolderListing, RemoteBytes, RemoteEntry } from '../../core/remote.ts';
import type { ByteRange } from '../../core/source.ts';
import { ifRefused, isRefusal, NothingWritten, Refusal, withLossNoted } from '../../core/transfer-error.ts';
import { orAborted } from '../../lib/abort.ts';
import { KiB } from '../../lib/bytes.ts';
import type { Dialer } from '../../net/dialer.ts';
import type { FileHash, FileTree, WriteMode } from '../common/file-tree.ts';
import { PathSpeller } from '../common/name-bytes.ts';
import { isAllowed, PROBE, type WriteProbe, writeRefused } from '../common/rights.ts';
import { hasStatus, nullOn, type Request, SftpChannel, STATUS } from './sftp-channel.ts';
import { inFlight, type Pipelining, SftpFile } from './sftp-file.ts';
import { readFolder } from './sftp-listing.ts';
import {
  type Attributes,
  DIGEST_BYTES,
  entryOf,
  readAttributes,
  readBlockLimit,
  readFileHash,
  readString,
} from './sftp-replies.ts';
import { login } from './ssh-login.ts';

/** The block that every server must take, and as many in flight as OpenSSH's client has. */
const ANY_SERVER: Pipelining = { blockBytes: 32 * KiB, depth: 64 };
const LIMITS = 'limits@openssh.com';
const MAX_BLOCK_BYTES = 248 * KiB;
/** In time-outs, since hashing a large file is one silent request. */
const HASH_TIMEOUT_FACTOR = 30;

const OPEN = { read: 0x01, write: 0x02, create: 0x08, truncate: 0x10, exclusive: 0x20 };
const OVERWRITE = OPEN.write | OPEN.create | OPEN.truncate;
const NO_ATTRIBUTES = 0;

/** The servers, as host and port, that have answered writes out of order since this process began. */
const disorderly = new Set<string>();

const nullIfAbsent = nullOn(STATUS.noSuchFile);

async function pipeliningFor(channel: SftpChannel): Promise<Pipelining> {
  if (!channel.offers(LIMITS)) return ANY_SERVER;
  const limit = await channel
    .ask('give its limits', null, ['extendedQuery', LIMITS], readBlockLimit)
    .catch(ifRefused(ANY_SERVER.blockBytes));
  return limit < MAX_BLOCK_BYTES
    ? { ...ANY_SERVER, blockBytes: Math.min(limit, ANY_SERVER.blockBytes) }
    : { blockBytes: MAX_BLOCK_BYTES, depth: 32 };
}

export class SftpTree implements FileTree {
  readonly isOpenSsh: boolean;
  readonly #channel: SftpChannel;
  readonly #server: string;
  readonly #root: string;
  /** Asked for beside the session's first request. */
  readonly #pipelining: Promise<Pipelining>;
  readonly #speller = new PathSpeller(async (path, signal) =>
    Boolean(await this.#attributesOf(path, signal).catch(ifRefused(null))),
  );

  private constructor(channel: SftpChannel, { host, port, root }: SettingsOf<'sftp'>) {
    this.#channel = channel;
    this.isOpenSsh = channel.offers(LIMITS);
    this.#server = `${host}:${port}`;
    this.#root = root.replace(/^~(\/|$)/, '') || '.';
    this.#pipelining = inFlight(pipeliningFor(channel));
  }

  static async open(
    settings: SettingsOf<'sftp'>,
    dialer: Dialer,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<SftpTree> {
    const client = await login(settings, dialer, timeoutMs, signal);
    return new SftpTree(await SftpChannel.open(client, settings.host, timeoutMs, signal), settings);
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    return entryOf(nameOf(path), await this.#attributesOf(await this.#at(path, signal), signal, path));
  }

  async list(path: string, signal: AbortSignal): Promise<FolderListing | null> {
    const [channel, doing, folder] = [this.#channel, `list "${path}"`, await this.#at(path, signal)];
    const handle = await channel.ask(doing, signal, ['opendir', folder], readString).catch(nullIfAbsent);
    if (!handle) return null;
    try {
      const follow = (name: Buffer): Promise<Attributes | null> =>
        this.#attributesOf(Buffer.concat([folder, Buffer.from('/'), name]), null).catch(ifRefused(null));
      return await readFolder({ channel, handle, doing, follow }, signal);
    } finally {
      inFlight(channel.ask(doing, null, ['close', handle]));
    }
  }

  async read(path: string, { start, end }: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    const at = await this.#at(path, signal);
    const file = await this.#open(`read "${path}"`, path, OPEN.read, signal);
    // Sent ahead of the first reads and not waited for, so that it costs no round trip.
    const wentOnOpening = this.#attributesOf(at, null).then(
      (found) => !found,
      () => false,
    );
    return { start, body: file.read(start, end, signal), wentOnOpening, close: () => void file.close() };
  }

  async write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'> {
    const file = await this.#create(path, mode, content.size, signal);
    if (!file) return 'taken';
    const depth = disorderly.has(this.#server) ? 1 : undefined;
    // An attempt that was stopped may have lost its claim, and the name with it, so it removes nothing.
    const withdraw = async (error: unknown): Promise<void> => {
      if (!isRefusal(error) || !(await this.#wasRemoved(path, signal))) return;
      file.close();
      throw new NothingWritten(mode === 'replace' ? withLossNoted(error) : error);
    };
    // OpenSSH does one request after another, and nobody takes a temporary file for being closed.
    const closesAtOnce = mode === 'temporary' && !depth && this.isOpenSsh;
    const isInOrder = await file.write(content, signal, { depth, closesAtOnce }).catch(async (error: unknown) => {
      await withdraw(error);
      // Closing tells a partner that the file is whole. A part under its final name is left to the session's end.
      if (mode === 'temporary') file.close();
      throw error;
    });
    const disorder = isInOrder ? null : this.#noteDisorder(path);
    await withdraw(disorder);
    await orAborted(file.close(), signal);
    if (disorder) throw disorder;
    return 'written';
  }

  /** By the `check-file` extension. */
  async hash(path: string, size: number, signal: AbortSignal): Promise<FileHash | null> {
    const channel = this.#channel;
    if (!channel.offers('check-file') || size === 0) return null;
    const algorithms = Object.keys(DIGEST_BYTES).join();
    const request: Request = ['extendedQuery', 'check-file-name', await this.#at(path, signal), algorithms, 0n, 0n, 0];
    return channel
      .withLongerTimeout(HASH_TIMEOUT_FACTOR, () => channel.ask(`hash "${path}"`, signal, request, readFileHash))
      .catch(ifRefused(null));
  }

  async rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const [channel, doing, atomic] = [this.#channel, `rename to "${to}"`, 'posix-rename@openssh.com'];
    const paths = [await this.#at(from, signal), await this.#at(to, signal)];
    if (replace && channel.offers(atomic)) {
      const renaming = channel.ask(doing, signal, ['extendedOrder', atomic, ...paths], () => true);
      if (await renaming.catch(nullOn(STATUS.unsupported))) return;
    }
    if (replace) await this.remove(to, signal);
    await channel.ask(doing, signal, ['rename', ...paths]);
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    await this.#delete(path, signal).catch(nullIfAbsent);
  }

  async makeFolder(path: string, signal: AbortSignal): Promise<void> {
    await this.#channel.ask(`make the folder "${path}"`, signal, [
      'mkdir',
      await this.#at(path, signal),
      NO_ATTRIBUTES,
    ]);
  }

  /** A ban on renaming or deleting shows on a name that is not there. No file is made that could not be deleted. */
  async probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe> {
    const isBanned = async (work: Promise<void>): Promise<boolean> =>
      !(await isAllowed(work.catch(nullOn(STATUS.noSuchFile, STATUS.failure))));
    const bans = (await isBanned(this.rename(path, renamed, false, signal))) ? { rename: false } : null;
    if (await isBanned(this.#delete(path, signal))) {
      const refused = await this.#checkWritesAreAllowed(signal).then(() => null, writeRefused);
      return { write: null, rename: null, ...refused, remove: false, ...bans };
    }
    const file = await this.#open('write a file', path, OVERWRITE, signal).catch(writeRefused);
    if (!(file instanceof SftpFile)) return file;
    return { ...(await this.#tryOut(file, path, bans || isDirect ? null : renamed, signal)), ...bans };
  }

  isIdle(): boolean {
    return this.#channel.isIdle;
  }

  close(): void {
    this.#channel.close();
  }

  /** All is first tried while the file is open, so that a partner who takes closed files gets nothing. */
  async #tryOut(file: SftpFile, path: string, renamed: string | null, signal: AbortSignal): Promise<WriteProbe> {
    const refused = await file.write(PROBE, signal).then(() => null, writeRefused);
    let [name, isRemoved] = [path, false];
    const renameAndRemove = async (isLastTry: boolean): Promise<void> => {
      if (renamed && name === path && (await isAllowed(this.rename(path, renamed, false, signal)))) name = renamed;
      if (isLastTry || !renamed || name === renamed) isRemoved = (await this.#wasRemoved(name, signal)) || isRemoved;
    };
    await renameAndRemove(false);
    const isUntouched = name === path && !isRemoved;
    const unclosed = await orAborted(file.close(), signal).then(() => null, writeRefused);
    // Gateways make the file only when it is closed, and Windows leaves one that is open as it is.
    await renameAndRemove(true);
    if (name !== path) await this.#wasRemoved(path, signal);
    return {
      // A server may fail to close a file just because it has gone.
      ...(refused ?? (unclosed ? { ...unclosed, write: isUntouched ? false : null } : { write: true })),
      rename: renamed ? name === renamed : null,
      remove: isRemoved,
      ...(!isRemoved && { leftover: name }),
    };
  }

  /** OpenSSH can ban writes while it lets files be opened, and tells so before it looks at the handle. */
  async #checkWritesAreAllowed(signal: AbortSignal): Promise<void> {
    if (!this.#channel.offers(LIMITS)) return;
    await this.#channel.ask('write a file', signal, ['write', '', 0n, '']).catch((error: unknown) => {
      if (hasStatus(error, STATUS.denied) || !isRefusal(error)) throw error;
    });
  }

  #noteDisorder(path: string): Refusal {
    disorderly.add(this.#server);
    const finding = `The server took the blocks of "${path}" out of order, and may have scrambled it.`;
    return new Refusal('transient', 'remote_error', `${finding} From now on it gets one block at a time.`);
  }

  async #delete(path: string, signal: AbortSignal): Promise<void> {
    await this.#channel.ask(`delete "${path}"`, signal, ['remove', await this.#at(path, signal)]);
  }

  /** A file that is not there may have been collected, or may be made only when it is closed. */
  #wasRemoved(path: string, signal: AbortSignal): Promise<boolean> {
    return this.#delete(path, signal).then(
      () => true,
      () => false,
    );
  }

  #at(path: string, signal: AbortSignal): Promise<Buffer> {
    return this.#speller.bytesOf(posix.join(this.#root, path), signal);
  }

  /** Follows links. A server that gives no kind is taken to mean a file, except for the root. */
  async #attributesOf(bytes: Buffer, signal: AbortSignal | null, path = bytes.toString()): Promise<Attributes | null> {
    const found = await this.#channel
      .ask(
        path === '' ? "look at the connection's folder" : `look at "${path}"`,
        signal,
        ['stat', bytes],
        readAttributes,
      )
      .catch(nullIfAbsent);
    return found?.kind === 'unknown' ? { ...found, kind: path === '' ? 'folder' : 'file' } : found;
  }

  async #open(doing: string, path: string, flags: number, signal: AbortSignal): Promise<SftpFile> {
    const request: Request = ['open', await this.#at(path, signal), flags, NO_ATTRIBUTES];
    const handle = await this.#channel.ask(doing, signal, request, readString);
    return new SftpFile(this.#channel, handle, doing, await orAborted(this.#pipelining, signal));
  }

  /** Null if the name is taken. This version of the protocol has only "failure" for that, as for a full disk. */
  async #create(path: string, mode: WriteMode, size: number, signal: AbortSignal): Promise<SftpFile | null> {
    const open = (flags: number): Promise<SftpFile> => this.#open(`write "${path}"`, path, flags, signal);
    const exclusively = async (): Promise<SftpFile> =>
      (await open(OVERWRITE | OPEN.exclusive).catch(nullOn(STATUS.unsupported))) ?? open(OVERWRITE);
    const nullIfTaken = async (error: unknown): Promise<null> => {
      // Only a name that is seen to be free shows another cause.
      if (hasStatus(error, STATUS.failure, STATUS.exists) && (await this.stat(path, signal).catch(isRefusal)))
        return null;
      throw error;
    };
    try {
      // Opening empties the file that is to be replaced.
      if (mode === 'replace' && size > 0) await this.#checkWritesAreAllowed(signal);
      return await (mode === 'create' ? exclusively().catch(nullIfTaken) : open(OVERWRITE));
    } catch (error) {
      throw isRefusal(error) ? new NothingWritten(error) : error;
    }
  }
}
