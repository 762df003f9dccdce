import { createHash } from 'node:crypto';
import { joinPath, nameOf, type SettingsOf } from '@towline/shared';
import { escapeUTF8 } from 'entities/escape';
import { lookup as typeOfName } from 'mime-types';
import { z } from 'zod';
import {
  buffersOf,
  type Content,
  type Draft,
  type Findings,
  type FolderListing,
  type Publishing,
  type Remote,
  type RemoteBytes,
  type RemoteEntry,
} from '../../core/remote.ts';
import { encodePath } from '../../core/remote-path.ts';
import type { ByteRange } from '../../core/source.ts';
import { TransferError } from '../../core/transfer-error.ts';
import { MiB } from '../../lib/bytes.ts';
import type { HttpClient } from '../../net/http-client.ts';
import { firstHeader } from '../../net/http-headers.ts';
import { parseHttpDate } from '../../net/http-status.ts';
import { sending } from '../common/content.ts';
import { bytesOf, rangeFrom } from '../common/ranged-reply.ts';
import { isAllowed, writeRefused } from '../common/rights.ts';
import { readXml } from '../common/xml-reply.ts';
import { nullIfDenied, S3Client, S3Error } from './s3-client.ts';
import { firstUnder, listPrefix } from './s3-listing.ts';

const PART_BYTES = 16 * MiB;
/** Scaleway's limit. With parts of up to 5 GiB, it still allows 5 TB. */
const MAX_PARTS = 1000;
const COMPLETION_TIMEOUT_FACTOR = 10;

const initiatedSchema = z.object({ InitiateMultipartUploadResult: z.object({ UploadId: z.string() }) });
const completedSchema = z.object({ CompleteMultipartUploadResult: z.object({}) });
const copiedSchema = z.object({ CopyObjectResult: z.object({}) });

/** One page holds all of an upload's parts. */
const partsSchema = z.object({ ListPartsResult: z.object({}) });
const partSchema = z.object({ PartNumber: z.coerce.number(), ETag: z.string(), Size: z.coerce.number() });
type Part = z.infer<typeof partSchema>;

/** What a handle holds. */
const uploadSchema = z.object({ key: z.string(), uploadId: z.string(), etags: z.array(z.string()), size: z.number() });
type Upload = z.infer<typeof uploadSchema>;

/** S3 has no rename. A multipart upload is invisible until it is completed, so that serves as the temporary file. */
export class S3Remote implements Remote {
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
      // A listing, because a refused HEAD has no body to say that the key is wrong.
      await firstUnder(this.#s3, this.#prefixOf(''), signal).catch(nullIfDenied);
      return { name: '', kind: 'folder', size: 0, modifiedAt: null, version: '' };
    }
    const { status, headers } = await this.#s3.request('HEAD', this.#keyOf(path), signal, { accept: [403, 404] });
    if (status === 404) return null;
    if (status === 403) {
      // Without GetObject a listing still tells. Without ListBucket, this is S3's answer for a key that is not there.
      const first = await firstUnder(this.#s3, this.#keyOf(path), signal).catch(nullIfDenied);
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

  /** Never null: a prefix with nothing under it is an empty folder. */
  list(path: string, signal: AbortSignal): Promise<FolderListing> {
    return listPrefix(this.#s3, this.#prefixOf(path), signal);
  }

  async read(path: string, { start }: ByteRange, signal: AbortSignal): Promise<RemoteBytes> {
    return bytesOf(await this.#s3.request('GET', this.#keyOf(path), signal, { headers: rangeFrom(start) }));
  }

  async stage({ path, begun, earlier, advanced }: Draft, content: Content, signal: AbortSignal): Promise<string> {
    const partBytes = Math.max(PART_BYTES, Math.ceil(content.size / MAX_PARTS));
    const resumed = earlier ? uploadSchema.parse(JSON.parse(earlier)) : null;
    // The connection's prefix may have been changed since.
    const finished = resumed?.key === this.#keyOf(path) ? await this.#partsOf(resumed, signal) : null;
    if (earlier && !finished) await begun(earlier);
    const upload = resumed && finished ? resumed : await this.#initiate(path, content.size, signal);
    await begun(JSON.stringify(upload), { isResumable: content.size > partBytes });
    for (let start = 0; start < content.size || upload.etags.length === 0; start += partBytes) {
      const [end, part] = [Math.min(start + partBytes, content.size), finished?.get(upload.etags.length + 1)];
      if (part?.Size === end - start) {
        upload.etags.push(part.ETag);
        content.sent(part.Size, { earlier: true });
      } else {
        upload.etags.push(await this.#sendPart(upload, content, start, end, signal));
        // Where parts cannot be listed, each attempt sends the same ones.
        if (end < content.size && (finished || !earlier)) advanced();
      }
    }
    return JSON.stringify(upload);
  }

  async publish(handle: string, path: string, replace: boolean, signal: AbortSignal): Promise<Publishing> {
    // Looked at first, since not every server honours the condition.
    if (!replace && (await this.stat(path, signal))) return 'taken';
    const upload = uploadSchema.parse(JSON.parse(handle));
    if (upload.key !== this.#keyOf(path)) return 'gone';
    const result = await this.#complete(upload, replace ? {} : { 'if-none-match': '*' }, signal);
    const size = result === 'published' ? (await this.stat(path, signal))?.size : undefined;
    if (size === undefined || size === upload.size) return result;
    throw new TransferError(
      'permanent',
      'remote_error',
      `The server made "${path}" ${size} bytes long, where ${upload.size} were sent. Delete it there.`,
    );
  }

  async discard(handle: string, signal: AbortSignal): Promise<void> {
    const { key, uploadId } = uploadSchema.parse(JSON.parse(handle));
    (await this.#s3.request('DELETE', key, signal, { query: { uploadId }, accept: [404] })).close();
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    (await this.#s3.request('DELETE', this.#keyOf(path), signal, { accept: [404] })).close();
  }

  /** S3 copies at most 5 GB in one request, and refuses more. */
  async move(from: string, to: string, signal: AbortSignal): Promise<void> {
    const headers = { 'x-amz-copy-source': encodePath(`/${this.#bucket}/${this.#keyOf(from)}`) };
    await this.#s3.ask(copiedSchema, 'PUT', this.#keyOf(to), signal, {
      headers,
      timeoutFactor: COMPLETION_TIMEOUT_FACTOR,
    });
    await this.remove(from, signal);
  }

  async writeEmpty(path: string, signal: AbortSignal): Promise<void> {
    // A bucket with Object Lock takes no PUT without a checksum.
    const headers = { 'content-md5': createHash('md5').digest('base64') };
    (await this.#s3.request('PUT', this.#keyOf(path), signal, { headers })).close();
  }

  /** An upload that is begun and aborted makes no object. */
  async probe(id: string, _isDirect: boolean, signal: AbortSignal): Promise<Findings> {
    const list = await isAllowed(firstUnder(this.#s3, this.#prefixOf(''), signal));
    const name = `towline-test-${id}.tmp`;
    const writing = await this.#initiate(name, 0, signal).then(async (upload) => {
      const remove = await isAllowed(this.discard(JSON.stringify(upload), signal));
      return { write: true, rename: null, remove, ...(!remove && { leftover: name }) };
    }, writeRefused);
    return { list, look: list || null, ...writing };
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
    const started = await this.#s3.ask(initiatedSchema, 'POST', key, signal, {
      query: { uploads: '' },
      headers: { 'content-type': typeOfName(path) || 'application/octet-stream' },
    });
    return { key, uploadId: started.InitiateMultipartUploadResult.UploadId, etags: [], size };
  }

  /** By their numbers. Null if the upload is gone, or its parts may not be listed. */
  async #partsOf({ key, uploadId }: Upload, signal: AbortSignal): Promise<Map<number, Part> | null> {
    const parts = new Map<number, Part>();
    const take = (record: unknown): void => {
      const part = partSchema.parse(record);
      parts.set(part.PartNumber, part);
    };
    return this.#s3.ask(partsSchema, 'GET', key, signal, { query: { uploadId }, takers: { Part: take } }).then(
      () => parts,
      (error: unknown) =>
        error instanceof S3Error && (error.kind === 'permanent' || error.details.httpStatus === 501)
          ? null
          : Promise.reject(error),
    );
  }

  /** The server checks each part against both of its hashes. */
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
      body: sending(content, start, end, MiB),
    });
    response.close();
    return firstHeader(response.headers, 'etag') ?? '';
  }

  async #complete(upload: Upload, condition: Record<string, string>, signal: AbortSignal): Promise<Publishing> {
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
      // Google Cloud Storage says with a 400 that it knows no such condition.
      const isUnknown =
        error instanceof S3Error && (error.reason === 'NotImplemented' || error.details.httpStatus === 501);
      if (isUnknown && condition['if-none-match']) return null;
      throw error;
    });
    if (!response) return this.#complete(upload, {}, signal);
    const completed = await readXml(response, completedSchema);
    if (response.status === 404) return 'gone';
    if (response.status === 412) return 'taken';
    // S3 sends its 200 early, and reports a failure in the body.
    if (!completed)
      throw new TransferError(
        'transient',
        'remote_error',
        'The server failed while it joined the parts of the upload.',
      );
    return 'published';
  }
}
