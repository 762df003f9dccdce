import { createHash } from 'node:crypto';
import { joinPath, nameOf, type SettingsOf } from '@towline/shared';
import { escapeUTF8 } from 'entities/escape';
import { lookup as typeOfName } from 'mime-types';
import { z } from 'zod';
import { MiB } from '../../lib/bytes.ts';
import {
  buffersOf,
  type Content,
  type Draft,
  type FolderListing,
  type ProbeResult,
  type PublishResult,
  type Remote,
  type RemoteBytes,
  type RemoteEntry,
} from '../../model/remote.ts';
import { encodePath } from '../../model/remote-path.ts';
import type { ByteRange } from '../../model/source.ts';
import { TransferError } from '../../model/transfer-error.ts';
import type { HttpClient } from '../../net/http-client.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { parseHttpDate } from '../../net/http-status.ts';
import { streamWithProgress } from '../remote/content.ts';
import { rangeHeaderFrom, toRemoteBytes } from '../remote/ranged-reply.ts';
import { isAllowed, writeRefused } from '../remote/rights.ts';
import { readXml } from '../remote/xml-reply.ts';
import { nullIfDenied, S3Client, S3Error } from './s3-client.ts';
import { firstEntryWithPrefix, listPrefix } from './s3-listing.ts';

const PART_BYTES = 16 * MiB;
/** Scaleway's limit. With parts of up to 5 GiB, it still allows 5 TB. */
const MAX_PARTS = 1000;
const COMPLETION_TIMEOUT_FACTOR = 10;

const initiatedSchema = z.object({ InitiateMultipartUploadResult: z.object({ UploadId: z.string() }) });
const completedSchema = z.object({ CompleteMultipartUploadResult: z.object({}) });
const copiedSchema = z.object({ CopyObjectResult: z.object({}) });

/** A single page holds all parts of an upload. */
const partsSchema = z.object({ ListPartsResult: z.object({}) });
const partSchema = z.object({ PartNumber: z.coerce.number(), ETag: z.string(), Size: z.coerce.number() });
type Part = z.infer<typeof partSchema>;

/** The contents of an upload handle. */
const uploadSchema = z.object({ key: z.string(), uploadId: z.string(), etags: z.array(z.string()), size: z.number() });
type Upload = z.infer<typeof uploadSchema>;

/** S3 has no rename. A multipart upload is invisible until it is completed, so it serves as the temporary file. */
export class S3Remote implements Remote {
  readonly listsConcurrently = true;
  readonly #s3: S3Client;
  readonly #bucket: string;
  readonly #root: string;

  constructor(http: HttpClient, settings: SettingsOf<'s3'>) {
    this.#s3 = new S3Client(http, settings);
    this.#bucket = settings.bucket;
    this.#root = settings.root;
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    if (path === '') {
      // Use a listing, because a rejected HEAD has no body that could report a wrong access key.
      await firstEntryWithPrefix(this.#s3, this.#prefixOf(''), signal).catch(nullIfDenied);
      return { name: '', kind: 'folder', size: 0, modifiedAt: null, version: '' };
    }
    const { status, headers } = await this.#s3.request('HEAD', this.#keyOf(path), signal, { accept: [403, 404] });
    if (status === 404) return null;
    if (status === 403) {
      // Without the GetObject permission, a listing can still find the object. Without ListBucket, S3 answers 403 for a
      // key that does not exist.
      const first = await firstEntryWithPrefix(this.#s3, this.#keyOf(path), signal).catch(nullIfDenied);
      return first?.name === this.#keyOf(path) ? { ...first, name: nameOf(path) } : null;
    }
    const modifiedAt = parseHttpDate(firstHeader(headers, 'last-modified')) || null;
    return {
      name: nameOf(path),
      kind: 'file',
      size: Number(firstHeader(headers, 'content-length')),
      modifiedAt,
      version: firstHeader(headers, 'etag') ?? '',
    };
  }

  /** Never returns null: a prefix without objects is an empty folder. */
  list(path: string, signal: AbortSignal): Promise<FolderListing> {
    return listPrefix(this.#s3, this.#prefixOf(path), signal);
  }

  async read(path: string, { start }: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    return toRemoteBytes(await this.#s3.request('GET', this.#keyOf(path), signal, { headers: rangeHeaderFrom(start) }));
  }

  async stage(
    { path, recordHandle, resumeHandle, reportPartDone }: Draft,
    content: Content,
    signal: AbortSignal,
  ): Promise<string> {
    const partBytes = Math.max(PART_BYTES, Math.ceil(content.size / MAX_PARTS));
    const resumed = resumeHandle ? uploadSchema.parse(JSON.parse(resumeHandle)) : null;
    // The connection's prefix may have changed since the earlier attempt.
    const uploadedParts = resumed?.key === this.#keyOf(path) ? await this.#listParts(resumed, signal) : null;
    if (resumeHandle && !uploadedParts) await recordHandle(resumeHandle);
    const upload = resumed && uploadedParts ? resumed : await this.#initiate(path, content.size, signal);
    await recordHandle(JSON.stringify(upload), { isResumable: content.size > partBytes });
    for (let start = 0; start < content.size || upload.etags.length === 0; start += partBytes) {
      const [end, part] = [Math.min(start + partBytes, content.size), uploadedParts?.get(upload.etags.length + 1)];
      if (part?.Size === end - start) {
        upload.etags.push(part.ETag);
        content.reportSent(part.Size, { earlier: true });
      } else {
        upload.etags.push(await this.#sendPart(upload, content, start, end, signal));
        // If parts cannot be listed, every attempt sends the same parts again, which is not progress.
        if (end < content.size && (uploadedParts || !resumeHandle)) reportPartDone();
      }
    }
    return JSON.stringify(upload);
  }

  async publish(handle: string, path: string, replace: boolean, signal: AbortSignal): Promise<PublishResult> {
    // Check first, because not every server honours If-None-Match.
    if (!replace && (await this.stat(path, signal))) return 'taken';
    const upload = uploadSchema.parse(JSON.parse(handle));
    if (upload.key !== this.#keyOf(path)) return 'gone';
    const result = await this.#complete(upload, replace ? {} : { 'if-none-match': '*' }, signal);
    const size = result === 'published' ? (await this.stat(path, signal))?.size : undefined;
    if (size === undefined || size === upload.size) return result;
    throw new TransferError(
      'permanent',
      'remote_error',
      `"${path}" has ${size} bytes on the server, but ${upload.size} bytes were sent. Delete the file on the server.`,
    );
  }

  async discard(handle: string, signal: AbortSignal): Promise<void> {
    const { key, uploadId } = uploadSchema.parse(JSON.parse(handle));
    (await this.#s3.request('DELETE', key, signal, { query: { uploadId }, accept: [404] })).close();
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    (await this.#s3.request('DELETE', this.#keyOf(path), signal, { accept: [404] })).close();
  }

  /** S3 copies at most 5 GB in one request, and rejects larger objects. */
  async move(from: string, to: string, signal: AbortSignal): Promise<void> {
    const headers = { 'x-amz-copy-source': encodePath(`/${this.#bucket}/${this.#keyOf(from)}`) };
    await this.#s3.requestXml(copiedSchema, 'PUT', this.#keyOf(to), signal, {
      headers,
      timeoutFactor: COMPLETION_TIMEOUT_FACTOR,
    });
    await this.remove(from, signal);
  }

  async writeEmpty(path: string, signal: AbortSignal): Promise<void> {
    // A bucket with Object Lock rejects a PUT without a checksum.
    const headers = { 'content-md5': createHash('md5').digest('base64') };
    (await this.#s3.request('PUT', this.#keyOf(path), signal, { headers })).close();
  }

  /** Tests writing by starting and aborting a multipart upload, which creates no object. */
  async probe(id: string, _isDirect: boolean, signal: AbortSignal): Promise<ProbeResult> {
    const list = await isAllowed(firstEntryWithPrefix(this.#s3, this.#prefixOf(''), signal));
    const name = `towline-test-${id}.tmp`;
    const writeResult = await this.#initiate(name, 0, signal).then(async (upload) => {
      const remove = await isAllowed(this.discard(JSON.stringify(upload), signal));
      return { write: true, rename: null, remove, ...(!remove && { leftover: name }) };
    }, writeRefused);
    return { list, look: list || null, ...writeResult };
  }

  close(): void {}

  #keyOf(path: string): string {
    return joinPath(this.#root, path);
  }

  #prefixOf(path: string): string {
    return this.#keyOf(path).replace(/.$/s, '$&/');
  }

  async #initiate(path: string, size: number, signal: AbortSignal): Promise<Upload> {
    const key = this.#keyOf(path);
    const started = await this.#s3.requestXml(initiatedSchema, 'POST', key, signal, {
      query: { uploads: '' },
      headers: { 'content-type': typeOfName(path) || 'application/octet-stream' },
    });
    return { key, uploadId: started.InitiateMultipartUploadResult.UploadId, etags: [], size };
  }

  /**
   * Returns the uploaded parts by part number. Returns null if the upload no longer exists or its parts cannot be
   * listed.
   */
  async #listParts({ key, uploadId }: Upload, signal: AbortSignal): Promise<Map<number, Part> | null> {
    const parts = new Map<number, Part>();
    const addPart = (record: unknown): void => {
      const part = partSchema.parse(record);
      parts.set(part.PartNumber, part);
    };
    return this.#s3
      .requestXml(partsSchema, 'GET', key, signal, { query: { uploadId }, handlers: { Part: addPart } })
      .then(
        () => parts,
        (error: unknown) =>
          error instanceof S3Error && (error.kind === 'permanent' || error.details.httpStatus === 501)
            ? null
            : Promise.reject(error),
      );
  }

  /** The server verifies each part against both its MD5 and its SHA-256. */
  async #sendPart(
    { key, uploadId, etags }: Upload,
    content: Content,
    start: number,
    end: number,
    signal: AbortSignal,
  ): Promise<string> {
    const [md5, sha256] = [createHash('md5'), createHash('sha256')];
    for await (const buffer of buffersOf(content, start, end, MiB))
      for (const hash of [md5, sha256]) hash.update(buffer);
    const headers = {
      'content-length': String(end - start),
      'content-md5': md5.digest('base64'),
      'x-amz-content-sha256': sha256.digest('hex'),
    };
    const query = { partNumber: String(etags.length + 1), uploadId };
    const response = await this.#s3.request('PUT', key, signal, {
      query,
      headers,
      body: streamWithProgress(content, start, end, MiB),
    });
    response.close();
    return firstHeader(response.headers, 'etag') ?? '';
  }

  async #complete(upload: Upload, condition: Record<string, string>, signal: AbortSignal): Promise<PublishResult> {
    const parts = upload.etags.map(
      (etag, index) => `<Part><PartNumber>${index + 1}</PartNumber><ETag>${escapeUTF8(etag)}</ETag></Part>`,
    );
    const request = {
      query: { uploadId: upload.uploadId },
      headers: { 'content-type': 'application/xml', ...condition },
      body: `<CompleteMultipartUpload>${parts.join('')}</CompleteMultipartUpload>`,
      accept: [404, 412],
      timeoutFactor: COMPLETION_TIMEOUT_FACTOR,
    };
    const response = await this.#s3.request('POST', upload.key, signal, request).catch((error: unknown) => {
      // Google Cloud Storage answers 400 with NotImplemented because it does not support this condition.
      const isUnsupported =
        error instanceof S3Error && (error.reason === 'NotImplemented' || error.details.httpStatus === 501);
      if (isUnsupported && condition['if-none-match']) return null;
      throw error;
    });
    if (!response) return this.#complete(upload, {}, signal);
    const completed = await readXml(response, completedSchema);
    if (response.status === 404) return 'gone';
    if (response.status === 412) return 'taken';
    // S3 sends status 200 early, and reports a later failure in the body.
    if (!completed)
      throw new TransferError('transient', 'remote_error', 'The server failed to combine the parts of the upload.');
    return 'published';
  }
}
