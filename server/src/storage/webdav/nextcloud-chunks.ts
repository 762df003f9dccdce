// Nextcloud's chunked upload, version 2. It gets large files past the request body limits of PHP and of proxies. The
// chunks are invisible until they are assembled, and assembling them onto an existing file keeps its id, shares and
// versions.

import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { MINUTE, SECOND } from '@towline/shared';
import { z } from 'zod';
import { KiB, MiB } from '../../lib/bytes.ts';
import type { Content, Draft, PublishResult, RemoteEntry } from '../../model/remote.ts';
import { encodePath } from '../../model/remote-path.ts';
import { fallbackIfRejected, TransferError } from '../../model/transfer-error.ts';
import { streamWithProgress } from '../remote/content.ts';
import { type DavClient, LOCKED } from './dav-client.ts';
import { dateHeaderOf, handleWriteFailure, WebdavTree } from './webdav-tree.ts';

export const CHUNK_BYTES = 10 * MiB;
const MIN_CHUNK_BYTES = 5 * MiB;
const MAX_CHUNKS = 10_000;
/** The server sends nothing while it assembles the chunks. */
const ASSEMBLY_TIMEOUT_FACTOR = 30;
/** After these statuses, the server may still be assembling the file. 524 is Cloudflare's equivalent of 504. */
const STILL_ASSEMBLING_STATUSES = [undefined, 408, LOCKED, 504, 524];
const WAIT = { firstMs: 250, longestMs: 10 * SECOND, atLeastMs: 10 * MINUTE, bytesPerMs: 10 * KiB };

/** The contents of an upload handle. The JSON follows a slash, because no temporary file's path starts with one. */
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

function parseHandle(handle: string): Upload {
  return uploadSchema.parse(JSON.parse(handle.slice(1)));
}

export class ChunkedUploads {
  readonly #dav: DavClient;
  readonly #uploads: WebdavTree;
  readonly #files: WebdavTree;
  readonly #filesUrl: string;

  /**
   * `dav` points to the user's uploads folder. `filesUrl` is the root of `files`, in the form that the uploads endpoint
   * accepts.
   */
  constructor(dav: DavClient, files: WebdavTree, filesUrl: string) {
    this.#dav = dav;
    this.#uploads = new WebdavTree(dav, { hasOnlyUtf8: true });
    this.#files = files;
    this.#filesUrl = filesUrl;
  }

  /** Sends the chunks that the server does not have yet. Resolves to the upload's handle. */
  async upload(draft: Draft, content: Content, maxChunkBytes: number, signal: AbortSignal): Promise<string> {
    const { size, date } = content;
    // The server deletes an unfinished upload after a day.
    const existingChunks = draft.resumeHandle
      ? await this.#uploads.list(parseHandle(draft.resumeHandle).folder, signal).catch(fallbackIfRejected(null))
      : null;
    if (draft.resumeHandle && !existingChunks) await draft.recordHandle(draft.resumeHandle);
    const newChunkBytes = Math.max(Math.min(CHUNK_BYTES, maxChunkBytes), MIN_CHUNK_BYTES, Math.ceil(size / MAX_CHUNKS));
    const handle =
      (existingChunks && draft.resumeHandle) ||
      `/${JSON.stringify({ folder: `towline-${draft.attemptId}-${randomUUID().slice(0, 8)}`, size, chunkBytes: newChunkBytes, date })}`;
    const { folder, chunkBytes } = parseHandle(handle);
    const headers = this.#headersOf(draft.path, size);
    await draft.recordHandle(handle, { isResumable: true });
    if (!existingChunks) await this.#dav.execute('MKCOL', this.#dav.urlOf(folder), signal, { headers });
    const sizes = new Map(existingChunks?.entries.map((chunk) => [Number(chunk.name), chunk.size]));
    for (let number = 1, start = 0; start < size; number += 1, start += chunkBytes) {
      const length = Math.min(chunkBytes, size - start);
      if (sizes.get(number) === length) {
        content.reportSent(length, { earlier: true });
        continue;
      }
      const chunk = {
        headers: { ...headers, 'content-length': String(length) },
        body: streamWithProgress(content, start, start + length, MiB),
      };
      await this.#dav.execute('PUT', this.#dav.urlOf(`${folder}/${String(number).padStart(5, '0')}`), signal, chunk);
      // If the server does not list its chunks, every attempt sends the same chunks again, which is not progress.
      if (!draft.resumeHandle || sizes.size > 0) draft.reportPartDone();
    }
    return handle;
  }

  async assemble(handle: string, path: string, replace: boolean, signal: AbortSignal): Promise<PublishResult> {
    const upload = parseHandle(handle);
    const before = await this.#files.stat(path, signal);
    if (before && !replace) return 'taken';
    const headers = { ...this.#headersOf(path, upload.size), ...dateHeaderOf(upload), overwrite: replace ? 'T' : 'F' };
    try {
      const options = { headers, timeoutFactor: ASSEMBLY_TIMEOUT_FACTOR };
      await this.#dav.execute('MOVE', this.#dav.urlOf(`${upload.folder}/.file`), signal, options);
    } catch (error) {
      if (!(error instanceof TransferError) || signal.aborted) throw error;
      if (error.details.httpStatus === 404) return 'gone';
      const mayStillBeAssembling =
        STILL_ASSEMBLING_STATUSES.includes(error.details.httpStatus) &&
        error.kind === 'transient' &&
        error.code !== 'unreachable';
      if (!mayStillBeAssembling) return handleWriteFailure(error, !replace);
      await this.#waitForFile(upload, path, before, error, signal);
    }
    return 'published';
  }

  discard(handle: string, signal: AbortSignal): Promise<void> {
    return this.#uploads.remove(parseHandle(handle).folder, signal);
  }

  #headersOf(path: string, size: number): Record<string, string> {
    return { destination: this.#filesUrl + encodePath(path), 'oc-total-length': String(size) };
  }

  /**
   * Waits for the assembled file, and throws `cause` if it does not appear. The next attempt then requests the assembly
   * again.
   */
  async #waitForFile(
    { size }: Upload,
    path: string,
    before: RemoteEntry | null,
    cause: TransferError,
    signal: AbortSignal,
  ): Promise<void> {
    const nullIfUnavailable = (error: unknown): null => {
      if (error instanceof TransferError && error.details.httpStatus && error.kind === 'transient') return null;
      throw error;
    };
    // Without a status, the request may never have arrived, so the wait is shorter.
    let remainingMs = cause.details.httpStatus ? WAIT.atLeastMs + size / WAIT.bytesPerMs : size / WAIT.bytesPerMs;
    for (let ms = WAIT.firstMs; remainingMs > 0; remainingMs -= ms, ms = Math.min(2 * ms, WAIT.longestMs)) {
      await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
      const current = await this.#files.stat(path, signal).catch(nullIfUnavailable);
      if (current?.size === size && current.version !== before?.version) return;
    }
    throw cause;
  }
}
