import { posix } from 'node:path';
import { nameOf, type SettingsOf } from '@towline/shared';
import { orAborted } from '../../lib/abort.ts';
import { KiB } from '../../lib/bytes.ts';
import type { Content, FolderListing, RemoteBytes, RemoteEntry } from '../../model/remote.ts';
import type { ByteRange } from '../../model/source.ts';
import {
  fallbackIfRejected,
  isRemoteRejection,
  NothingWrittenError,
  RemoteRejectionError,
  withDataLossWarning,
} from '../../model/transfer-error.ts';
import type { Dialer } from '../../net/dialer.ts';
import type { FileHash, FileTree, WriteMode } from '../remote/file-tree.ts';
import { PathEncoder } from '../remote/name-bytes.ts';
import type { WriteProbe } from '../remote/rights.ts';
import { hasStatus, nullOn, type Request, SftpChannel, STATUS } from './sftp-channel.ts';
import { markHandled, type Pipelining, SftpFile } from './sftp-file.ts';
import { readFolder } from './sftp-listing.ts';
import { type ProbeOperations, probeRights } from './sftp-probe.ts';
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

/** The block size that every server must accept, with as many requests in flight as OpenSSH's client uses. */
const DEFAULT_PIPELINING: Pipelining = { blockBytes: 32 * KiB, depth: 64 };
const LIMITS_EXTENSION = 'limits@openssh.com';
/** Other servers offer some of these extensions, so only all of them together identify OpenSSH. */
const OPENSSH_EXTENSIONS = [LIMITS_EXTENSION, 'expand-path@openssh.com', 'lsetstat@openssh.com'];
const MAX_BLOCK_BYTES = 248 * KiB;
/** A multiple of the timeout, because the server sends nothing while it hashes a large file. */
const HASH_TIMEOUT_FACTOR = 30;

const OPEN = { read: 0x01, write: 0x02, create: 0x08, truncate: 0x10, exclusive: 0x20 };
const OVERWRITE = OPEN.write | OPEN.create | OPEN.truncate;
const NO_ATTRIBUTES = 0;

/** The servers, as `host:port`, that have answered writes out of order since this process started. */
const outOfOrderServers = new Set<string>();

const nullIfAbsent = nullOn(STATUS.noSuchFile);

async function pipeliningFor(channel: SftpChannel): Promise<Pipelining> {
  if (!channel.supports(LIMITS_EXTENSION)) return DEFAULT_PIPELINING;
  const limit = await channel
    .request('report its limits', null, ['extendedQuery', LIMITS_EXTENSION], readBlockLimit)
    .catch(fallbackIfRejected(DEFAULT_PIPELINING.blockBytes));
  return limit < MAX_BLOCK_BYTES
    ? { ...DEFAULT_PIPELINING, blockBytes: Math.min(limit, DEFAULT_PIPELINING.blockBytes) }
    : { blockBytes: MAX_BLOCK_BYTES, depth: 32 };
}

export class SftpTree implements FileTree {
  readonly hasSafeRename: boolean;
  readonly #channel: SftpChannel;
  readonly #server: string;
  readonly #root: string;
  /** Requested concurrently with the session's first request. */
  readonly #pipelining: Promise<Pipelining>;
  readonly #pathEncoder = new PathEncoder(async (path, signal) =>
    Boolean(await this.#attributesOf(path, signal).catch(fallbackIfRejected(null))),
  );
  /** Settles when the files that aborted calls have opened are closed. */
  #abandonedFiles: Promise<unknown> = Promise.resolve();

  private constructor(channel: SftpChannel, { host, port, root }: SettingsOf<'sftp'>) {
    this.#channel = channel;
    // OpenSSH 8.7 and later offer all of these, so publishing takes one round trip. Other servers take three.
    this.hasSafeRename = OPENSSH_EXTENSIONS.every((extension) => channel.supports(extension));
    this.#server = `${host}:${port}`;
    this.#root = root.replace(/^~(\/|$)/, '') || '.';
    this.#pipelining = markHandled(pipeliningFor(channel));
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
    return entryOf(nameOf(path), await this.#attributesOf(await this.#encodePath(path, signal), signal, path));
  }

  async list(path: string, signal: AbortSignal): Promise<FolderListing | null> {
    const [channel, action, folder] = [this.#channel, `list "${path}"`, await this.#encodePath(path, signal)];
    const handle = await channel.request(action, signal, ['opendir', folder], readString).catch(nullIfAbsent);
    if (!handle) return null;
    try {
      const follow = (name: Buffer): Promise<Attributes | null> =>
        this.#attributesOf(Buffer.concat([folder, Buffer.from('/'), name]), null).catch(fallbackIfRejected(null));
      return await readFolder({ channel, handle, action, follow }, signal);
    } finally {
      markHandled(channel.request(action, null, ['close', handle]));
    }
  }

  async read(path: string, { start, end }: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    const encodedPath = await this.#encodePath(path, signal);
    const file = await this.#open(`read "${path}"`, path, OPEN.read, signal, { closesOnAbort: true });
    // Sent before the first reads and not awaited, so that it adds no round trip.
    const removedOnOpen = this.#attributesOf(encodedPath, null).then(
      (attributes) => !attributes,
      () => false,
    );
    return { start, body: file.read(start, end, signal), removedOnOpen, close: () => void file.close() };
  }

  async write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'> {
    const file = await this.#create(path, mode, content.size, signal);
    if (!file) return 'taken';
    const depth = outOfOrderServers.has(this.#server) ? 1 : undefined;
    // Removes the file only after a refusal. An aborted attempt may have lost its claim, and the name may now belong to
    // another attempt.
    const removeIfRefused = async (error: unknown): Promise<void> => {
      if (!isRemoteRejection(error) || !(await this.#tryRemove(path, signal))) return;
      file.close();
      throw new NothingWrittenError(mode === 'replace' ? withDataLossWarning(error) : error);
    };
    // Closing early is safe here: OpenSSH processes requests in order, and nobody collects a temporary file when it is
    // closed.
    const pipelineClose = mode === 'temporary' && !depth && this.#channel.supports(LIMITS_EXTENSION);
    const isInOrder = await file.write(content, signal, { depth, pipelineClose }).catch(async (error: unknown) => {
      await removeIfRefused(error);
      // Closing a file signals to the partner that it is complete. A partial file under its final name is left open
      // until the session ends.
      if (mode === 'temporary') file.close();
      throw error;
    });
    const outOfOrderError = isInOrder ? null : this.#recordOutOfOrder(path);
    await removeIfRefused(outOfOrderError);
    await orAborted(file.close(), signal);
    if (outOfOrderError) throw outOfOrderError;
    return 'written';
  }

  /** Uses the `check-file` extension. */
  async hash(path: string, size: number, signal: AbortSignal): Promise<FileHash | null> {
    const channel = this.#channel;
    if (!channel.supports('check-file') || size === 0) return null;
    const algorithms = Object.keys(DIGEST_BYTES).join();
    const request: Request = [
      'extendedQuery',
      'check-file-name',
      await this.#encodePath(path, signal),
      algorithms,
      0n,
      0n,
      0,
    ];
    return channel
      .withLongerTimeout(HASH_TIMEOUT_FACTOR, () => channel.request(`hash "${path}"`, signal, request, readFileHash))
      .catch(fallbackIfRejected(null));
  }

  async rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const [channel, action, atomic] = [this.#channel, `rename to "${to}"`, 'posix-rename@openssh.com'];
    const paths = [await this.#encodePath(from, signal), await this.#encodePath(to, signal)];
    if (replace && channel.supports(atomic)) {
      const renaming = channel.request(action, signal, ['extendedOrder', atomic, ...paths], () => true);
      if (await renaming.catch(nullOn(STATUS.unsupported))) return;
    }
    if (replace) await this.remove(to, signal);
    await channel.request(action, signal, ['rename', ...paths]);
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    // A gateway may create a file only when the file is closed.
    await orAborted(this.#abandonedFiles, signal);
    await this.#delete(path, signal).catch(nullIfAbsent);
  }

  async makeFolder(path: string, signal: AbortSignal): Promise<void> {
    await this.#channel.request(`create the folder "${path}"`, signal, [
      'mkdir',
      await this.#encodePath(path, signal),
      NO_ATTRIBUTES,
    ]);
  }

  probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe> {
    const operations: ProbeOperations = {
      create: () => this.#open('write a file', path, OVERWRITE, signal),
      rename: () => this.rename(path, renamed, false, signal),
      delete: () => this.#delete(path, signal),
      tryRemove: (name) => this.#tryRemove(name, signal),
      checkWritesAreAllowed: () => this.#checkWritesAreAllowed(signal),
    };
    return probeRights(operations, path, renamed, isDirect, signal);
  }

  isIdle(): boolean {
    return this.#channel.isIdle;
  }

  close(): void {
    this.#channel.close();
  }

  /**
   * OpenSSH can forbid writes while it allows opening files. It reports that before it checks the handle, so an empty
   * handle serves as a test.
   */
  async #checkWritesAreAllowed(signal: AbortSignal): Promise<void> {
    if (!this.#channel.supports(LIMITS_EXTENSION)) return;
    await this.#channel.request('write a file', signal, ['write', '', 0n, '']).catch((error: unknown) => {
      if (hasStatus(error, STATUS.denied) || !isRemoteRejection(error)) throw error;
    });
  }

  #recordOutOfOrder(path: string): RemoteRejectionError {
    outOfOrderServers.add(this.#server);
    const summary = `The server processed the blocks of "${path}" out of order, so the file may be corrupt.`;
    return new RemoteRejectionError(
      'transient',
      'remote_error',
      `${summary} Towline will now send one block at a time to this server.`,
    );
  }

  async #delete(path: string, signal: AbortSignal): Promise<void> {
    await this.#channel.request(`delete "${path}"`, signal, ['remove', await this.#encodePath(path, signal)]);
  }

  /** Returns false for a missing file too, because it may have been collected, or may be created only on close. */
  #tryRemove(path: string, signal: AbortSignal): Promise<boolean> {
    return this.#delete(path, signal).then(
      () => true,
      () => false,
    );
  }

  #encodePath(path: string, signal: AbortSignal): Promise<Buffer> {
    return this.#pathEncoder.bytesOf(posix.join(this.#root, path), signal);
  }

  /** Follows symbolic links. If the server reports no type, the path is assumed to be a file, except for the root. */
  async #attributesOf(bytes: Buffer, signal: AbortSignal | null, path = bytes.toString()): Promise<Attributes | null> {
    const attributes = await this.#channel
      .request(
        path === '' ? "look up the connection's folder" : `look up "${path}"`,
        signal,
        ['stat', bytes],
        readAttributes,
      )
      .catch(nullIfAbsent);
    return attributes?.kind === 'unknown' ? { ...attributes, kind: path === '' ? 'folder' : 'file' } : attributes;
  }

  /** `closesOnAbort` frees the handle for the session's other users if the call is aborted before the reply arrives. */
  async #open(
    action: string,
    path: string,
    flags: number,
    signal: AbortSignal,
    { closesOnAbort = false } = {},
  ): Promise<SftpFile> {
    const request: Request = ['open', await this.#encodePath(path, signal), flags, NO_ATTRIBUTES];
    const opening = this.#channel
      .request(action, null, request, readString)
      .then(async (handle) => new SftpFile(this.#channel, handle, action, await this.#pipelining));
    return orAborted(opening, signal).catch((error: unknown) => {
      if (closesOnAbort)
        this.#abandonedFiles = Promise.allSettled([this.#abandonedFiles, opening.then((file) => file.close())]);
      throw error;
    });
  }

  /** Returns null if the name is taken. SFTP version 3 reports that only as "failure", the same as a full disk. */
  async #create(path: string, mode: WriteMode, size: number, signal: AbortSignal): Promise<SftpFile | null> {
    const open = (flags: number): Promise<SftpFile> =>
      this.#open(`write "${path}"`, path, flags, signal, { closesOnAbort: mode === 'temporary' });
    const openExclusively = async (): Promise<SftpFile> =>
      (await open(OVERWRITE | OPEN.exclusive).catch(nullOn(STATUS.unsupported))) ?? open(OVERWRITE);
    const nullIfTaken = async (error: unknown): Promise<null> => {
      // Assume that the name is taken unless a stat shows that it is free.
      if (hasStatus(error, STATUS.failure, STATUS.exists) && (await this.stat(path, signal).catch(isRemoteRejection)))
        return null;
      throw error;
    };
    try {
      // Check first, because opening truncates the file that is to be replaced.
      if (mode === 'replace' && size > 0) await this.#checkWritesAreAllowed(signal);
      return await (mode === 'create' ? openExclusively().catch(nullIfTaken) : open(OVERWRITE));
    } catch (error) {
      throw isRemoteRejection(error) ? new NothingWrittenError(error) : error;
    }
  }
}
