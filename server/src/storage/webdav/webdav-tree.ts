import { DAY } from '@towline/shared';
import { MiB } from '../../lib/bytes.ts';
import type { Content, FolderListing, RemoteBytes, RemoteEntry } from '../../model/remote.ts';
import { encodePath } from '../../model/remote-path.ts';
import type { ByteRange } from '../../model/source.ts';
import {
  isRemoteRejection,
  NothingWrittenError,
  RemoteRejectionError,
  TransferError,
} from '../../model/transfer-error.ts';
import type { ResponseHeaders } from '../../net/http-headers.ts';
import { streamWithProgress } from '../remote/content.ts';
import type { FileTree, WriteMode } from '../remote/file-tree.ts';
import { PathEncoder } from '../remote/name-bytes.ts';
import { rangeHeaderFrom, toRemoteBytes } from '../remote/ranged-reply.ts';
import { isAllowed, PROBE_CONTENT, type WriteProbe, writeRefused } from '../remote/rights.ts';
import { readXml } from '../remote/xml-reply.ts';
import type { DavClient } from './dav-client.ts';
import { Multistatus } from './multistatus.ts';
import { multistatusSchema, PROPFIND_BODY, readResource } from './propfind.ts';

const REDIRECT_STATUSES = [301, 302, 307, 308];
const PRECONDITION_FAILED = 412;
/** The statuses with which servers reject a method itself, whatever its target. */
const METHOD_FORBIDDEN_STATUSES = [401, 403, 405, 501];
/** A server may copy a file in order to rename it. */
const RENAME_TIMEOUT_FACTOR = 10;

/**
 * While permissions are probed, any error status counts as a refusal. That includes 401, because the login has just
 * worked.
 */
function rethrowAsRefusal(error: unknown): never {
  if (!(error instanceof TransferError && error.details.httpStatus)) throw error;
  throw new RemoteRejectionError(error.kind, 'remote_error', error.message, error.details);
}

/**
 * For a request that is designed to fail. Resolves to its error if the method itself is forbidden, and otherwise to
 * null.
 */
function detectForbiddenMethod(request: Promise<unknown>): Promise<TransferError | null> {
  return request.catch(rethrowAsRefusal).then(
    () => null,
    (error: unknown) => {
      if (!isRemoteRejection(error)) throw error;
      return METHOD_FORBIDDEN_STATUSES.includes(error.details.httpStatus ?? 0) ? error : null;
    },
  );
}

/**
 * Classifies the failure of a request that should have created a file. After a proxy's 502 or 504, it is unknown what
 * the server behind it did.
 */
export function handleWriteFailure(error: unknown, wasConditional: boolean): 'taken' {
  if (!(error instanceof TransferError)) throw error;
  const { httpStatus = 500 } = error.details;
  if (httpStatus === PRECONDITION_FAILED && wasConditional) return 'taken';
  throw httpStatus < 500 || [501, 503, 507].includes(httpStatus) ? new NothingWrittenError(error) : error;
}

/** Nextcloud, ownCloud and rclone accept this header. Other servers ignore it. */
export function dateHeaderOf({ date }: Pick<Content, 'date'>): Record<string, string> {
  // Nextcloud rejects a date on the first day of 1970.
  return date && date > 2 * DAY ? { 'x-oc-mtime': String(Math.floor(date / 1000)) } : {};
}

export class WebdavTree implements FileTree {
  readonly #dav: DavClient;
  readonly #pathEncoder: PathEncoder;

  constructor(dav: DavClient, { hasOnlyUtf8 = false } = {}) {
    this.#dav = dav;
    this.#pathEncoder = new PathEncoder(async (path, signal) => {
      if (hasOnlyUtf8) return false;
      const pendingRequest = dav.execute('PROPFIND', this.#urlOfBytes(path), signal, {
        headers: { depth: '0' },
        accept: REDIRECT_STATUSES,
      });
      // A server that supports only UTF-8 may answer other bytes with any error.
      return pendingRequest.then(
        () => true,
        () => false,
      );
    });
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    return (await this.#propfind(path, '0', signal))?.requested?.entry ?? null;
  }

  async list(path: string, signal: AbortSignal): Promise<FolderListing | null> {
    return (await this.#propfind(path && `${path}/`, '1', signal))?.toListing() ?? null;
  }

  async read(path: string, { start }: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    return toRemoteBytes(
      await this.#dav.request('GET', await this.urlOf(path, signal), signal, {
        headers: { 'accept-encoding': 'identity', ...rangeHeaderFrom(start) },
      }),
    );
  }

  write(path: string, content: Content, mode: WriteMode, signal: AbortSignal): Promise<'written' | 'taken'> {
    return this.put(path, content, mode === 'create', signal).then(
      () => 'written',
      (error: unknown) => handleWriteFailure(error, mode === 'create'),
    );
  }

  /** Resolves to the reply's headers. With `onlyIfNew`, the server answers 412 if the path is taken. */
  async put(path: string, content: Content, onlyIfNew: boolean, signal: AbortSignal): Promise<ResponseHeaders> {
    const response = await this.#dav.request('PUT', await this.urlOf(path, signal), signal, {
      headers: {
        'content-type': 'application/octet-stream',
        'content-length': String(content.size),
        ...dateHeaderOf(content),
        ...(onlyIfNew && { 'if-none-match': '*' }),
      },
      body: streamWithProgress(content, 0, content.size, MiB),
      timeoutFactor: 3,
    });
    response.close();
    return response.headers;
  }

  async rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const headers = { destination: (await this.urlOf(to, signal)).href, overwrite: replace ? 'T' : 'F' };
    await this.#dav.execute('MOVE', await this.urlOf(from, signal), signal, {
      headers,
      timeoutFactor: RENAME_TIMEOUT_FACTOR,
    });
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    await this.#dav.execute('DELETE', await this.urlOf(path, signal), signal, { accept: [404] });
  }

  async makeFolder(path: string, signal: AbortSignal): Promise<void> {
    await this.#dav.execute('MKCOL', await this.urlOf(`${path}/`, signal), signal);
  }

  /** Writes a test file only if it can be deleted and the partner ignores temporary names. */
  async probe(path: string, renamed: string, isDirect: boolean, signal: AbortSignal): Promise<WriteProbe> {
    const remove = await isAllowed(this.remove(path, signal).catch(rethrowAsRefusal));
    if (isDirect || !remove) return { ...(await this.#findForbiddenMethods(path, signal)), remove };
    const refused = await this.put(path, PROBE_CONTENT, false, signal)
      .catch(rethrowAsRefusal)
      .then(() => null, writeRefused);
    if (refused) return refused;
    const rename = await isAllowed(this.rename(path, renamed, false, signal).catch(rethrowAsRefusal));
    const createdPath = rename ? renamed : path;
    const isRemoved = await isAllowed(
      this.#dav.execute('DELETE', await this.urlOf(createdPath, signal), signal).catch(rethrowAsRefusal),
    );
    return { write: true, rename, remove: isRemoved, ...(!isRemoved && { leftover: createdPath }) };
  }

  async urlOf(path: string, signal: AbortSignal): Promise<URL> {
    return this.#urlOfBytes(await this.#pathEncoder.bytesOf(path, signal));
  }

  close(): void {}

  /**
   * Detects forbidden methods with a PUT into a folder that does not exist and a MOVE without a destination. The
   * trailing slash stops nginx from creating the folder.
   */
  async #findForbiddenMethods(path: string, signal: AbortSignal): Promise<Omit<WriteProbe, 'remove'>> {
    const writeError = await detectForbiddenMethod(this.put(`${path}/none/`, PROBE_CONTENT, false, signal));
    if (writeError) return writeRefused(writeError);
    const renameError = await detectForbiddenMethod(this.#dav.execute('MOVE', await this.urlOf(path, signal), signal));
    return { write: null, rename: renameError ? false : null };
  }

  #urlOfBytes(path: Buffer): URL {
    return new URL(this.#dav.urlOf('').href + encodePath(path));
  }

  async #propfind(path: string, depth: '0' | '1', signal: AbortSignal): Promise<Multistatus | null> {
    const url = await this.urlOf(path, signal);
    // A folder that is requested without its trailing slash may answer with a redirect.
    const accept = [404, ...(url.pathname.endsWith('/') ? [] : REDIRECT_STATUSES)];
    const response = await this.#dav.request('PROPFIND', url, signal, {
      headers: { depth, 'content-type': 'application/xml' },
      body: PROPFIND_BODY,
      accept,
    });
    const resources = new Multistatus();
    const multistatus = await readXml(response, multistatusSchema, {
      response: (element) => resources.add(readResource(element)),
    });
    if (response.status === 404) return null;
    if (REDIRECT_STATUSES.includes(response.status)) return this.#propfind(`${path}/`, depth, signal);
    if (!multistatus)
      throw new TransferError(
        'transient',
        'bad_response',
        `${url.host} did not respond like a WebDAV server. Check the connection's address.`,
      );
    return resources;
  }
}
