import { DAY } from '@towline/shared';
import type { Content, FolderListing, RemoteBytes, RemoteEntry } from '../../core/remote.ts';
import { encodePath } from '../../core/remote-path.ts';
import type { ByteRange } from '../../core/source.ts';
import { isRefusal, NothingWritten, Refusal, TransferError } from '../../core/transfer-error.ts';
import { MiB } from '../../lib/bytes.ts';
import { sending } from '../common/content.ts';
import type { FileTree, WriteMode } from '../common/file-tree.ts';
import { PathSpeller } from '../common/name-bytes.ts';
import { bytesOf, rangeFrom } from '../common/ranged-reply.ts';
import { isAllowed, PROBE, type WriteProbe, writeRefused } from '../common/rights.ts';
import { readXml } from '../common/xml-reply.ts';
import type { DavClient } from './dav-client.ts';
import { Multistatus } from './multistatus.ts';
import { multistatusSchema, PROPFIND_BODY, readResource } from './propfind.ts';

const MOVED = [301, 302, 307, 308];
const TAKEN = 412;
/** How servers turn down a method as such, whatever it is asked to do. */
const BANNED = [401, 403, 405, 501];
/** A server may copy a file in order to rename it. */
const RENAME_TIMEOUT_FACTOR = 10;

/** While rights are probed, any status counts as a "no". That includes 401, since the login has just worked. */
function asRefusal(error: unknown): never {
  if (!(error instanceof TransferError && error.details.httpStatus)) throw error;
  throw new Refusal(error.kind, 'remote_error', error.message, error.details);
}

/** For a request that cannot succeed. Resolves to its refusal, if that is one of its method. */
function banOn(request: Promise<void>): Promise<TransferError | null> {
  return request.catch(asRefusal).then(
    () => null,
    (error: unknown) => {
      if (!isRefusal(error)) throw error;
      return BANNED.includes(error.details.httpStatus ?? 0) ? error : null;
    },
  );
}

/** For a request that was to make a file. A proxy's 502 or 504 leaves open what the server behind it did. */
export function afterFailedWrite(error: unknown, wasConditional: boolean): 'taken' {
  if (!(error instanceof TransferError)) throw error;
  const { httpStatus = 500 } = error.details;
  if (httpStatus === TAKEN && wasConditional) return 'taken';
  throw httpStatus < 500 || [501, 503, 507].includes(httpStatus) ? new NothingWritten(error) : error;
}

/** Nextcloud, ownCloud and rclone take it, and others pass it over. */
export function dateHeaderOf({ date }: Pick<Content, 'date'>): Record<string, string> {
  // Nextcloud refuses the first day of 1970.
  return date && date > 2 * DAY ? { 'x-oc-mtime': String(Math.floor(date / 1000)) } : {};
}

export class WebdavTree implements FileTree {
  readonly #dav: DavClient;
  readonly #speller: PathSpeller;

  constructor(dav: DavClient, { hasOnlyUtf8 = false } = {}) {
    this.#dav = dav;
    this.#speller = new PathSpeller(async (path, signal) => {
      if (hasOnlyUtf8) return false;
      const asking = dav.order('PROPFIND', this.#urlOfBytes(path), signal, { headers: { depth: '0' }, accept: MOVED });
      // A server that has only UTF-8 may answer other bytes with any error.
      return asking.then(
        () => true,
        () => false,
      );
    });
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    return (await this.#propfind(path, '0', signal))?.itself?.entry ?? null;
  }

  async list(path: string, signal: AbortSignal): Promise<FolderListing | null> {
    return (await this.#propfind(path && `${path}/`, '1', signal))?.toListing() ?? null;
  }

  async read(path: string, { start }: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    return bytesOf(
      await this.#dav.request('GET', await this.#urlOf(path, signal), signal, {
        headers: { 'accept-encoding': 'identity', ...rangeFrom(start) },
      }),
    );
  }

  write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'> {
    const condition: Record<string, string> = mode === 'create' ? { 'if-none-match': '*' } : {};
    return this.#put(path, content, condition, signal).then(
      () => 'written',
      (error: unknown) => afterFailedWrite(error, mode === 'create'),
    );
  }

  async rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const headers = { destination: (await this.#urlOf(to, signal)).href, overwrite: replace ? 'T' : 'F' };
    await this.#dav.order('MOVE', await this.#urlOf(from, signal), signal, {
      headers,
      timeoutFactor: RENAME_TIMEOUT_FACTOR,
    });
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    await this.#dav.order('DELETE', await this.#urlOf(path, signal), signal, { accept: [404] });
  }

  async makeFolder(path: string, signal: AbortSignal): Promise<void> {
    await this.#dav.order('MKCOL', await this.#urlOf(`${path}/`, signal), signal);
  }

  /** A test file is written only if it can be deleted, and the partner leaves temporary names alone. */
  async probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe> {
    const remove = await isAllowed(this.remove(path, signal).catch(asRefusal));
    if (isDirect || !remove) return { ...(await this.#findBans(path, signal)), remove };
    const refused = await this.#put(path, PROBE, {}, signal)
      .catch(asRefusal)
      .then(() => null, writeRefused);
    if (refused) return refused;
    const rename = await isAllowed(this.rename(path, renamed, false, signal).catch(asRefusal));
    const made = rename ? renamed : path;
    const isRemoved = await isAllowed(
      this.#dav.order('DELETE', await this.#urlOf(made, signal), signal).catch(asRefusal),
    );
    return { write: true, rename, remove: isRemoved, ...(!isRemoved && { leftover: made }) };
  }

  close(): void {}

  /** By a PUT into a folder that is not there, and a MOVE to nowhere. The last slash stops nginx from making the folder. */
  async #findBans(path: string, signal: AbortSignal): Promise<Omit<WriteProbe, 'remove'>> {
    const onWriting = await banOn(this.#put(`${path}/none/`, PROBE, {}, signal));
    if (onWriting) return writeRefused(onWriting);
    const onRenaming = await banOn(this.#dav.order('MOVE', await this.#urlOf(path, signal), signal));
    return { write: null, rename: onRenaming ? false : null };
  }

  #urlOfBytes(path: Buffer): URL {
    return new URL(this.#dav.urlOf('').href + encodePath(path));
  }

  async #urlOf(path: string, signal: AbortSignal): Promise<URL> {
    return this.#urlOfBytes(await this.#speller.bytesOf(path, signal));
  }

  async #put(path: string, content: Content, condition: Record<string, string>, signal: AbortSignal): Promise<void> {
    await this.#dav.order('PUT', await this.#urlOf(path, signal), signal, {
      headers: {
        'content-type': 'application/octet-stream',
        'content-length': String(content.size),
        ...dateHeaderOf(content),
        ...condition,
      },
      body: sending(content, 0, content.size, MiB),
      timeoutFactor: 3,
    });
  }

  async #propfind(path: string, depth: '0' | '1', signal: AbortSignal): Promise<Multistatus | null> {
    const url = await this.#urlOf(path, signal);
    // A folder that is asked for without its last slash may answer with a redirect.
    const accept = [404, ...(url.pathname.endsWith('/') ? [] : MOVED)];
    const response = await this.#dav.request('PROPFIND', url, signal, {
      headers: { depth, 'content-type': 'application/xml' },
      body: PROPFIND_BODY,
      accept,
    });
    const found = new Multistatus();
    const multistatus = await readXml(response, multistatusSchema, {
      response: (element) => found.add(readResource(element)),
    });
    if (response.status === 404) return null;
    if (MOVED.includes(response.status)) return this.#propfind(`${path}/`, depth, signal);
    if (!multistatus)
      throw new TransferError(
        'transient',
        'bad_response',
        `${url.host} did not answer as a WebDAV server does. Check the connection's address.`,
      );
    return found;
  }
}
