import type { SettingsOf } from '@towline/shared';
import type { FileTree } from '../../core/file-tree.ts';
import { ListingBuilder } from '../../core/listing-builder.ts';
import { type Content, type RemoteBytes, type RemoteEntry, sending } from '../../core/remote.ts';
import { encodePath } from '../../core/remote-path.ts';
import { MiB } from '../../core/sizes.ts';
import { TransferError } from '../../core/transfer-error.ts';
import type { HttpClient } from '../../net/http-client.ts';
import { bytesOf, rangeFrom } from '../../net/ranged-reply.ts';
import { readXml } from '../../net/xml-reply.ts';
import { DavClient } from './dav-client.ts';
import {
  CHUNK_BYTES,
  discardChunks,
  type NextcloudAccount,
  nextcloudAccount,
  uploadInChunks,
} from './nextcloud-chunks.ts';
import { multistatusSchema, PROPFIND_BODY, type Resource, readResource } from './propfind.ts';

const MOVED = [301, 302, 307, 308];
/** A server may copy a file in order to rename it. */
const RENAME_PATIENCE = 10;

interface Found {
  itself: Resource | null;
  inside: ListingBuilder;
}

/** A folder lists itself too. Its path is the shortest, whatever prefix a proxy has added or hidden. */
function addTo(found: Found, resource: Resource | null): void {
  const { itself, inside } = found;
  if (!resource || (itself && itself.path.length <= resource.path.length)) {
    inside.add(resource?.entry ?? null);
    return;
  }
  if (itself) inside.add(itself.entry);
  found.itself = resource;
}

export class WebdavTree implements FileTree {
  readonly #dav: DavClient;
  readonly #nextcloud: NextcloudAccount | null;

  constructor(http: HttpClient, settings: SettingsOf<'webdav'>) {
    this.#dav = new DavClient(http, settings);
    this.#nextcloud = nextcloudAccount(settings);
  }

  async stat(path: string, signal: AbortSignal): Promise<RemoteEntry | null> {
    return (await this.#propfind(path, '0', signal))?.itself?.entry ?? null;
  }

  async list(path: string, signal: AbortSignal): Promise<RemoteEntry[] | null> {
    const found = await this.#propfind(path && `${path}/`, '1', signal);
    return found?.itself?.entry.kind === 'folder' ? found.inside.entries : null;
  }

  async read(path: string, start: number, signal: AbortSignal): Promise<RemoteBytes> {
    return bytesOf(
      await this.#dav.request('GET', this.#dav.urlOf(path), signal, {
        headers: { 'accept-encoding': 'identity', ...rangeFrom(start) },
      }),
    );
  }

  write(path: string, content: Content, signal: AbortSignal): Promise<void> {
    const nextcloud = this.#nextcloud;
    if (nextcloud && content.size > CHUNK_BYTES)
      return uploadInChunks(this.#dav, nextcloud, nextcloud.files + encodePath(path), content, signal);
    const headers = { 'content-type': 'application/octet-stream', 'content-length': String(content.size) };
    return this.#dav.order('PUT', this.#dav.urlOf(path), signal, {
      headers,
      body: sending(content, 0, content.size, MiB),
      patience: 3,
    });
  }

  rename(from: string, to: string, replace: boolean, signal: AbortSignal): Promise<void> {
    const headers = { destination: this.#dav.urlOf(to).href, overwrite: replace ? 'T' : 'F' };
    return this.#dav.order('MOVE', this.#dav.urlOf(from), signal, { headers, patience: RENAME_PATIENCE });
  }

  async remove(path: string, signal: AbortSignal): Promise<void> {
    await this.#dav.order('DELETE', this.#dav.urlOf(path), signal, { accept: [404] });
    if (this.#nextcloud)
      await discardChunks(this.#dav, this.#nextcloud, this.#nextcloud.files + encodePath(path), signal);
  }

  makeFolder(path: string, signal: AbortSignal): Promise<void> {
    return this.#dav.order('MKCOL', this.#dav.urlOf(`${path}/`), signal);
  }

  close(): void {}

  async #propfind(path: string, depth: '0' | '1', signal: AbortSignal): Promise<Found | null> {
    const url = this.#dav.urlOf(path);
    // A folder that is asked for without its last slash may answer with a redirect.
    const accept = [404, ...(url.pathname.endsWith('/') ? [] : MOVED)];
    const response = await this.#dav.request('PROPFIND', url, signal, {
      headers: { depth, 'content-type': 'application/xml' },
      body: PROPFIND_BODY,
      accept,
    });
    const found: Found = { itself: null, inside: new ListingBuilder() };
    const multistatus = await readXml(response, multistatusSchema, {
      response: (element) => addTo(found, readResource(element)),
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
