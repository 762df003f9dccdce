import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import { folderOf, joinPath, nameOf } from '@towline/shared';
import type { Content, FolderListing, RemoteBytes, RemoteEntry } from '../../core/remote.ts';
import type { ByteRange } from '../../core/source.ts';
import { ifRefused, isRefusal, NothingWritten, TransferError, withLossNoted } from '../../core/transfer-error.ts';
import { type ChunkStream, lengthOf } from '../../lib/bytes.ts';
import type { FileTree, WriteMode } from '../common/file-tree.ts';
import { PathSpeller } from '../common/name-bytes.ts';
import type { Network } from '../common/protocol.ts';
import { SizeUnknown } from '../common/remote-source.ts';
import { isAllowed, PROBE, type WriteProbe, writeRefused } from '../common/rights.ts';
import { type Command, type FtpControl, isBan, lineLost, replyError } from './ftp-control.ts';
import { FtpFolder } from './ftp-folder.ts';
import { type Details, entryOf, FOLDER, FtpLookup, ifBanned, isConfirmed } from './ftp-lookup.ts';
import { type FtpAccount, FtpSession } from './ftp-session.ts';

/** Every path that it sends is absolute, so none can be read as an option or depend on an earlier command. */
export class FtpTree implements FileTree {
  readonly #session: FtpSession;
  readonly #control: FtpControl;
  readonly #lookup: FtpLookup;
  readonly #root: string;
  readonly #speller = new PathSpeller(async (path, signal) => {
    const found = await this.#describe(path, signal);
    return found !== null && isConfirmed(found);
  });

  private constructor(session: FtpSession, { host, port }: FtpAccount, root: string, { timeoutMs }: Network) {
    this.#session = session;
    this.#control = session.control;
    this.#lookup = new FtpLookup(session, `${host}:${port}`, timeoutMs);
    this.#root = root;
  }

  static async open(account: FtpAccount, root: string, network: Network, signal: AbortSignal): Promise<FtpTree> {
    const session = await FtpSession.open(account, network, signal);
    const { code, text } = await session.control.ask(['PWD'], signal).catch((error: unknown) => {
      session.control.close();
      throw error;
    });
    const home = (code === 257 && /"((?:[^"]|"")*)"/.exec(text)?.[1]?.replaceAll('""', '"')) || '/';
    return new FtpTree(session, account, posix.resolve('/', home, root.replace(/^~(\/|$)/, '')), network);
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    const at = await this.#at(path, signal);
    // A root that may not be entered can still be written to.
    if (path === '') return (await this.#lookup.enter(at, signal).catch(ifBanned(true))) ? entryOf('', FOLDER) : null;
    const found = await this.#describe(at, signal);
    const entry = found && entryOf(nameOf(path), found);
    if (!entry?.isSizeUnknown) return entry;
    throw new SizeUnknown(
      `${this.#session.host} refused to give the size of "${path}", and no listing shows it.`,
      entry,
    );
  }

  async list(path: string, signal: AbortSignal): Promise<FolderListing | null> {
    return new FtpFolder(this.#session, this.#lookup, await this.#at(path, signal), `list "${path}"`, signal).list();
  }

  async read(path: string, range: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    const { host } = this.#session;
    const command: Command = ['RETR', await this.#at(path, signal)];
    const from = (offset: number): ReturnType<FtpSession['transfer']> =>
      this.#session.transfer(`read "${path}"`, command, signal, { offset });
    // Some servers accept the offset, and only then refuse to begin there.
    const { data, start } = await from(range.start).catch((error: unknown) => {
      if (range.start > 0 && isRefusal(error)) return from(0);
      throw error;
    });
    async function* body(): ChunkStream {
      let position = start;
      for await (const chunks of data.receive(signal)) {
        position += lengthOf(chunks);
        yield chunks;
      }
      // A server reports success for what it has sent, which is not always what has arrived.
      if (position < range.end) throw lineLost(host);
    }
    return { start, body: body(), close: () => data.close() };
  }

  /** FTP cannot refuse to overwrite, so `create` can only look first. */
  async write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'> {
    const unwritten = (error: unknown): never => {
      throw error instanceof TransferError ? new NothingWritten(error) : error;
    };
    const at = await this.#at(path, signal).catch(unwritten);
    if (mode === 'create' && (await this.stat(path, signal).catch(ifRefused(null)).catch(unwritten))) return 'taken';
    const { data } = await this.#session.transfer(`write "${path}"`, ['STOR', at], signal, { onUnbegun: unwritten });
    await data.send(content, signal).catch(async (error: unknown) => {
      if (!isRefusal(error) || !(await this.#wasRemoved(path, signal))) throw error;
      throw new NothingWritten(mode === 'replace' ? withLossNoted(error) : error);
    });
    return 'written';
  }

  async rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const move = async (source: string, target: string): Promise<void> => {
      await this.#control.order(`rename to "${to}"`, ['RNFR', await this.#at(source, signal)], signal);
      await this.#control.order(`rename to "${to}"`, ['RNTO', await this.#at(target, signal)], signal);
    };
    await move(from, to).catch(async (error: unknown) => {
      // Servers on Windows do not rename over a file. The old one is deleted only once the new one has its name.
      const aside = joinPath(folderOf(from), `.towline-${randomUUID()}.tmp`);
      if (!replace || !isRefusal(error) || !(await isAllowed(move(to, aside)))) throw error;
      await move(from, to).catch((again: unknown) => move(aside, to).then(() => Promise.reject(again)));
      await this.#wasRemoved(aside, signal);
    });
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    const reply = await this.#control.ask(['DELE', await this.#at(path, signal)], signal);
    if (reply.code >= 300 && (await this.stat(path, signal)))
      throw replyError(this.#session.host, `delete "${path}"`, reply);
  }

  async makeFolder(path: string, signal: AbortSignal): Promise<void> {
    await this.#control.order(`make the folder "${path}"`, ['MKD', await this.#at(path, signal)], signal);
  }

  /** No file is made that could not be deleted, nor one that a partner may take. */
  async probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe> {
    if (isBan(await this.#control.ask(['DELE', await this.#at(path, signal)], signal)))
      return { write: null, rename: null, remove: false };
    if (isDirect) return { write: null, rename: null, remove: null };
    const refused = await this.write(path, PROBE, 'temporary', signal).then(() => null, writeRefused);
    if (refused) return refused;
    const rename = await isAllowed(this.rename(path, renamed, false, signal));
    const name = rename ? renamed : path;
    const remove = await this.#wasRemoved(name, signal);
    return { write: true, rename, remove, ...(!remove && { leftover: name }) };
  }

  close(): void {
    this.#control.close();
  }

  #at(path: string, signal: AbortSignal): Promise<Buffer> {
    return this.#speller.bytesOf(posix.resolve(this.#root, path), signal);
  }

  async #wasRemoved(path: string, signal: AbortSignal): Promise<boolean> {
    return (await this.#control.ask(['DELE', await this.#at(path, signal)], signal)).code < 300;
  }

  /** If the server refuses SIZE, the size is taken from the folder's listing. */
  async #describe(path: Buffer, signal: AbortSignal): Promise<Details | null> {
    const found = await this.#lookup.describe(path, signal);
    if (!found || found.size !== null) return found;
    const cut = path.lastIndexOf('/');
    const folder = new FtpFolder(this.#session, this.#lookup, path.subarray(0, cut || 1), 'list a folder', signal);
    const size = await folder.sizeOf(path.toString('latin1', cut + 1)).catch(ifBanned('unknown'));
    if (typeof size === 'number') return { ...found, size };
    // A listing may hide a file whose date the server gives.
    return size === 'absent' && !isConfirmed(found) ? null : found;
  }
}
