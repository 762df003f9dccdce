// Nextcloud's chunked upload, version 2. It gets large files past the body limits of PHP and of proxies. Nobody sees the
// chunks until they are joined, and joining them onto a file keeps its id, shares and versions.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@towline/shared';
import { z } from 'zod';
import type { Content, Draft, Publishing, RemoteEntry } from '../../core/remote.ts';
import { encodePath } from '../../core/remote-path.ts';
import { ifRefused, TransferError } from '../../core/transfer-error.ts';
import { KiB, MiB } from '../../lib/bytes.ts';
import { sending } from '../common/content.ts';
import { type DavClient, LOCKED } from './dav-client.ts';
import { afterFailedWrite, dateHeaderOf, WebdavTree } from './webdav-tree.ts';

export const CHUNK_BYTES = 10 * MiB;
const MIN_CHUNK_BYTES = 5 * MiB;
const MAX_CHUNKS = 10_000;
/** Joining the chunks is one silent request. */
const ASSEMBLY_TIMEOUT_FACTOR = 30;
/** After these, the server may well go on joining. 524 is Cloudflare's 504. */
const STILL_AT_WORK = [undefined, 408, LOCKED, 504, 524];
const WAIT = { firstMs: 250, longestMs: 10 * SECOND, atLeastMs: 10 * MINUTE, bytesPerMs: 10 * KiB };

/** What a handle holds, after a slash, with which no temporary file's path begins. */
const uploadSchema = z.object({
  folder: z.string(),
  size: z.number(),
  chunkBytes: z.number(),
  date: z.number().optional(),
});
type Upload = z.infer<typeof uploadSchema>;

export function isChunked(handle: string): boolean {
  return handle.startsWith('/{');
}

function uploadOf(handle: string): Upload {
  return uploadSchema.parse(JSON.parse(handle.slice(1)));
}

export class ChunkedUploads {
  readonly #dav: DavClient;
  readonly #uploads: WebdavTree;
  readonly #files: WebdavTree;
  readonly #filesUrl: string;

  /** `dav` is at the user's uploads, and `filesUrl` is the root of `files` in the form that they accept. */
  constructor(dav: DavClient, files: WebdavTree, filesUrl: string) {
    this.#dav = dav;
    this.#uploads = new WebdavTree(dav, { hasOnlyUtf8: true });
    this.#files = files;
    this.#filesUrl = filesUrl;
  }

  /** Sends the chunks that the server does not have yet. Resolves to their handle. */
  async upload(draft: Draft, content: Content, maxChunkBytes: number, signal: AbortSignal): Promise<string> {
    const { size, date } = content;
    // The server clears an upload after a day.
    const present = draft.earlier
      ? await this.#uploads.list(uploadOf(draft.earlier).folder, signal).catch(ifRefused(null))
      : null;
    if (draft.earlier && !present) await draft.begun(draft.earlier);
    const wanted = Math.max(Math.min(CHUNK_BYTES, maxChunkBytes), MIN_CHUNK_BYTES, Math.ceil(size / MAX_CHUNKS));
    const handle =
      (present && draft.earlier) ||
      `/${JSON.stringify({ folder: `towline-${draft.attemptId}-${randomUUID().slice(0, 8)}`, size, chunkBytes: wanted, date })}`;
    const { folder, chunkBytes } = uploadOf(handle);
    const headers = this.#headersOf(draft.path, size);
    await draft.begun(handle, { isResumable: true });
    if (!present) await this.#dav.order('MKCOL', this.#dav.urlOf(folder), signal, { headers });
    const sizes = new Map(present?.entries.map((chunk) => [Number(chunk.name), chunk.size]));
    for (let number = 1, start = 0; start < size; number += 1, start += chunkBytes) {
      const length = Math.min(chunkBytes, size - start);
      if (sizes.get(number) === length) {
        content.sent(length, { earlier: true });
        continue;
      }
      const chunk = {
        headers: { ...headers, 'content-length': String(length) },
        body: sending(content, start, start + length, MiB),
      };
      await this.#dav.order('PUT', this.#dav.urlOf(`${folder}/${String(number).padStart(5, '0')}`), signal, chunk);
      // A server that does not list its chunks is sent the same ones each time.
      if (!draft.earlier || sizes.size > 0) draft.advanced();
    }
    return handle;
  }

  async join(handle: string, path: string, replace: boolean, signal: AbortSignal): Promise<Publishing> {
    const upload = uploadOf(handle);
    const before = await this.#files.stat(path, signal);
    if (before && !replace) return 'taken';
    const headers = { ...this.#headersOf(path, upload.size), ...dateHeaderOf(upload), overwrite: replace ? 'T' : 'F' };
    try {
      const options = { headers, timeoutFactor: ASSEMBLY_TIMEOUT_FACTOR };
      await this.#dav.order('MOVE', this.#dav.urlOf(`${upload.folder}/.file`), signal, options);
    } catch (error) {
      if (!(error instanceof TransferError) || signal.aborted) throw error;
      if (error.details.httpStatus === 404) return 'gone';
      const mayGoOn =
        STILL_AT_WORK.includes(error.details.httpStatus) && error.kind === 'transient' && error.code !== 'unreachable';
      if (!mayGoOn) return afterFailedWrite(error, !replace);
      await this.#waitForFile(upload, path, before, error, signal);
    }
    return 'published';
  }

  discard(handle: string, signal: AbortSignal): Promise<void> {
    return this.#uploads.remove(uploadOf(handle).folder, signal);
  }

  #headersOf(path: string, size: number): Record<string, string> {
    return { destination: this.#filesUrl + encodePath(path), 'oc-total-length': String(size) };
  }

  /** Throws `cause` if it does not come. The next attempt then asks for the joining again. */
  async #waitForFile(
    { size }: Upload,
    path: string,
    before: RemoteEntry | null,
    cause: TransferError,
    signal: AbortSignal,
  ): Promise<void> {
    const isAway = (error: unknown): null => {
      if (error instanceof TransferError && error.details.httpStatus && error.kind === 'transient') return null;
      throw error;
    };
    // Without a status, the request may never have arrived.
    let leftMs = cause.details.httpStatus ? WAIT.atLeastMs + size / WAIT.bytesPerMs : size / WAIT.bytesPerMs;
    for (let ms = WAIT.firstMs; leftMs > 0; leftMs -= ms, ms = Math.min(2 * ms, WAIT.longestMs)) {
      await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
      const now = await this.#files.stat(path, signal).catch(isAway);
      if (now?.size === size && now.version !== before?.version) return;
    }
    throw cause;
  }
}
