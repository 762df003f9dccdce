import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { folderOf, joinPath, nameOf } from '@towline/shared';
import { type ChunkStream, lengthOf } from '../../lib/bytes.ts';
import type { Content, FolderListing, RemoteBytes, RemoteEntry } from '../../model/remote.ts';
import type { ByteRange } from '../../model/source.ts';
import {
  fallbackIfRejected,
  isRemoteRejection,
  NothingWrittenError,
  TransferError,
  withDataLossWarning,
} from '../../model/transfer-error.ts';
import type { FileTree, WriteMode } from '../remote/file-tree.ts';
import { PathEncoder } from '../remote/name-bytes.ts';
import type { Network } from '../remote/protocol.ts';
import { SizeUnknownError } from '../remote/remote-source.ts';
import { isAllowed, PROBE_CONTENT, type WriteProbe, writeRefused } from '../remote/rights.ts';
import { type Command, connectionLostError, type FtpControl, isForbidden, replyError } from './ftp-control.ts';
import { FtpFolder } from './ftp-folder.ts';
import {
  entryOf,
  FOLDER_DETAILS,
  FtpLookup,
  ifPermanentlyRefused,
  isConfirmed,
  type PathDetails,
} from './ftp-lookup.ts';
import { type FtpAccount, FtpSession } from './ftp-session.ts';

/** Sends only absolute paths, so that no path can be read as an option or depend on an earlier command. */
export class FtpTree implements FileTree {
  readonly #session: FtpSession;
  readonly #control: FtpControl;
  readonly #lookup: FtpLookup;
  readonly #root: string;
  readonly #pathEncoder = new PathEncoder(async (path, signal) => {
    const details = await this.#describe(path, signal);
    return details !== null && isConfirmed(details);
  });

  private constructor(session: FtpSession, { host, port }: FtpAccount, root: string, { timeoutMs }: Network) {
    this.#session = session;
    this.#control = session.control;
    this.#lookup = new FtpLookup(session, `${host}:${port}`, timeoutMs);
    this.#root = root;
  }

  static async open(account: FtpAccount, root: string, network: Network, signal: AbortSignal): Promise<FtpTree> {
    const session = await FtpSession.open(account, network, signal);
    const { code, text } = await session.control.request(['PWD'], signal).catch((error: unknown) => {
      session.control.close();
      throw error;
    });
    const home = (code === 257 && /"((?:[^"]|"")*)"/.exec(text)?.[1]?.replaceAll('""', '"')) || '/';
    return new FtpTree(session, account, posix.resolve('/', home, root.replace(/^~(\/|$)/, '')), network);
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    const encodedPath = await this.#encodePath(path, signal);
    // A root folder that cannot be entered may still be writable.
    if (path === '')
      return (await this.#lookup.enter(encodedPath, signal).catch(ifPermanentlyRefused(true)))
        ? entryOf('', FOLDER_DETAILS)
        : null;
    const details = await this.#describe(encodedPath, signal);
    const entry = details && entryOf(nameOf(path), details);
    if (!entry?.isSizeUnknown) return entry;
    throw new SizeUnknownError(
      `${this.#session.host} refused to report the size of "${path}", and the file is not in any listing.`,
      entry,
    );
  }

  async list(path: string, signal: AbortSignal): Promise<FolderListing | null> {
    return new FtpFolder(
      this.#session,
      this.#lookup,
      await this.#encodePath(path, signal),
      `list "${path}"`,
      signal,
    ).list();
  }

  async read(path: string, range: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    const { host } = this.#session;
    const command: Command = ['RETR', await this.#encodePath(path, signal)];
    const from = (offset: number): ReturnType<FtpSession['transfer']> =>
      this.#session.transfer(`read "${path}"`, command, signal, { offset });
    // Some servers accept the REST offset and only then refuse to start the transfer there.
    const { data, start } = await from(range.start).catch((error: unknown) => {
      if (range.start > 0 && isRemoteRejection(error)) return from(0);
      throw error;
    });
    async function* body(): ChunkStream {
      let position = start;
      for await (const chunks of data.receive(signal)) {
        position += lengthOf(chunks);
        yield chunks;
      }
      // The server reports success for what it has sent, which is not always what has arrived.
      if (position < range.end) throw connectionLostError(host);
    }
    return { start, body: body(), close: () => data.close() };
  }

  /** FTP cannot write only if a file is absent, so `create` can only check beforehand. */
  async write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'> {
    const throwNothingWritten = (error: unknown): never => {
      throw error instanceof TransferError ? new NothingWrittenError(error) : error;
    };
    const encodedPath = await this.#encodePath(path, signal).catch(throwNothingWritten);
    if (mode === 'create' && (await this.stat(path, signal).catch(fallbackIfRejected(null)).catch(throwNothingWritten)))
      return 'taken';
    const { data } = await this.#session.transfer(`write "${path}"`, ['STOR', encodedPath], signal, {
      onNotStarted: throwNothingWritten,
    });
    await data.send(content, signal).catch(async (error: unknown) => {
      if (!isRemoteRejection(error) || !(await this.#tryRemove(path, signal))) throw error;
      throw new NothingWrittenError(mode === 'replace' ? withDataLossWarning(error) : error);
    });
    return 'written';
  }

  async rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const move = async (source: string, target: string): Promise<void> => {
      await this.#control.requestOrThrow(`rename to "${to}"`, ['RNFR', await this.#encodePath(source, signal)], signal);
      await this.#control.requestOrThrow(`rename to "${to}"`, ['RNTO', await this.#encodePath(target, signal)], signal);
    };
    await move(from, to).catch(async (error: unknown) => {
      // Windows servers do not rename over an existing file. Move the old file aside, and delete it only once the new
      // file has its name.
      const backupPath = joinPath(folderOf(from), `.towline-${randomUUID()}.tmp`);
      if (!replace || !isRemoteRejection(error) || !(await isAllowed(move(to, backupPath)))) throw error;
      await move(from, to).catch((retryError: unknown) => move(backupPath, to).then(() => Promise.reject(retryError)));
      await this.#tryRemove(backupPath, signal);
    });
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    const reply = await this.#control.request(['DELE', await this.#encodePath(path, signal)], signal);
    if (reply.code >= 300 && (await this.stat(path, signal)))
      throw replyError(this.#session.host, `delete "${path}"`, reply);
  }

  async makeFolder(path: string, signal: AbortSignal): Promise<void> {
    await this.#control.requestOrThrow(
      `create the folder "${path}"`,
      ['MKD', await this.#encodePath(path, signal)],
      signal,
    );
  }

  /** Never creates a file that could not be deleted or that a partner might collect. */
  async probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe> {
    if (isForbidden(await this.#control.request(['DELE', await this.#encodePath(path, signal)], signal)))
      return { write: null, rename: null, remove: false };
    if (isDirect) return { write: null, rename: null, remove: null };
    const refused = await this.write(path, PROBE_CONTENT, 'temporary', signal).then(() => null, writeRefused);
    if (refused) return refused;
    const rename = await isAllowed(this.rename(path, renamed, false, signal));
    const name = rename ? renamed : path;
    const remove = await this.#tryRemove(name, signal);
    return { write: true, rename, remove, ...(!remove && { leftover: name }) };
  }

  close(): void {
    this.#control.close();
  }

  #encodePath(path: string, signal: AbortSignal): Promise<Buffer> {
    return this.#pathEncoder.bytesOf(posix.resolve(this.#root, path), signal);
  }

  async #tryRemove(path: string, signal: AbortSignal): Promise<boolean> {
    return (await this.#control.request(['DELE', await this.#encodePath(path, signal)], signal)).code < 300;
  }

  /** If the server refuses SIZE, the size is taken from the folder's listing. */
  async #describe(path: Buffer, signal: AbortSignal): Promise<PathDetails | null> {
    const details = await this.#lookup.describe(path, signal);
    if (!details || details.size !== null) return details;
    const lastSlash = path.lastIndexOf('/');
    const folder = new FtpFolder(
      this.#session,
      this.#lookup,
      path.subarray(0, lastSlash || 1),
      'list a folder',
      signal,
    );
    const size = await folder.sizeOf(path.toString('latin1', lastSlash + 1)).catch(ifPermanentlyRefused('unknown'));
    if (typeof size === 'number') return { ...details, size };
    // A listing may hide a file, so a file whose date the server reported still counts as present.
    return size === 'absent' && !isConfirmed(details) ? null : details;
  }
}
