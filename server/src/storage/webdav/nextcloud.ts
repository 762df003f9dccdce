import { folderOf, isCollected, nameOf, type SettingsOf, utf8Length } from '@towline/shared';
import type { Content, Draft, PublishResult, Remote } from '../../model/remote.ts';
import { patternPath } from '../../model/remote-path.ts';
import { NothingWrittenError, TransferError } from '../../model/transfer-error.ts';
import { makeFolders, withTemporaryFiles } from '../remote/file-tree.ts';
import { type DavClient, httpStatusOf, LOCKED } from './dav-client.ts';
import { CHUNK_BYTES, ChunkedUploads, isChunked } from './nextcloud-chunks.ts';
import { fitPath } from './nextcloud-names.ts';
import { putFile } from './nextcloud-put.ts';
import { type FileRules, fetchFileRules, fetchUserId, NO_FILE_RULES } from './nextcloud-server.ts';
import { WebdavTree } from './webdav-tree.ts';

/**
 * Nextcloud appends a suffix to a name while it writes the file, and answers 500 if the result is too long. A move
 * appends nothing.
 */
const MAX_WRITTEN_NAME_BYTES = 225;
const SHORT_TEMPORARY_NAME = 'towline-{id}.tmp';
const NEXTCLOUD_URL = /^(.*)\/remote\.php\/(?:dav\/files\/([^/]+)|webdav)\/(.*)$/;
/** The statuses with which Nextcloud's versions refuse a forbidden name. */
const FORBIDDEN_NAME_STATUSES = [400, 403, 415, 500];

function isWritable(path: string): boolean {
  return utf8Length(nameOf(path)) <= MAX_WRITTEN_NAME_BYTES;
}

function fitsOnePut(path: string, size: number): boolean {
  return size <= CHUNK_BYTES && isWritable(path);
}

/** WebDAV with Nextcloud's extensions and restrictions. Returns null if the URL is not a Nextcloud's. */
export function nextcloudRemote(dav: DavClient, settings: SettingsOf<'webdav'>): Remote | null {
  const { username, temporaryName, direct } = settings;
  const [, server, userInUrl, folder] = NEXTCLOUD_URL.exec(dav.urlOf('').href) ?? [];
  if (!server) return null;
  const tree = new WebdavTree(dav, { hasOnlyUtf8: true });
  const plainWebdav = withTemporaryFiles(tree, temporaryName);
  let rules: FileRules | undefined;
  let uploads: ChunkedUploads | undefined;
  /** The path that `lookAhead` found free. Until that file is written, the path needs no lookup and no file rules. */
  let freePath: string | undefined;
  let lastPut: { path: string; id: string | undefined } | undefined;

  async function getFileRules(signal: AbortSignal): Promise<FileRules> {
    rules ??= await fetchFileRules(dav, server as string, signal);
    return rules;
  }

  async function getChunkedUploads(signal: AbortSignal): Promise<ChunkedUploads> {
    if (uploads) return uploads;
    const id = await fetchUserId(dav, server as string, signal);
    const user = id ? encodeURIComponent(id) : (userInUrl ?? encodeURIComponent(username));
    uploads = new ChunkedUploads(
      dav.withBaseUrl(`${server}/remote.php/dav/uploads/${user}/`),
      tree,
      `${server}/remote.php/dav/files/${user}/${folder}`,
    );
    return uploads;
  }

  async function uploadChunks(draft: Draft, content: Content, signal: AbortSignal): Promise<string> {
    await makeFolders(tree, folderOf(draft.path), signal);
    const maxBytes = (await getFileRules(signal)).chunked_upload?.max_size || CHUNK_BYTES;
    return (await getChunkedUploads(signal)).upload(draft, content, maxBytes, signal);
  }

  async function uploadAndAssemble(
    draft: Draft,
    content: Content,
    replace: boolean,
    signal: AbortSignal,
  ): Promise<PublishResult> {
    const handle = await uploadChunks(draft, content, signal).catch((error: unknown) => {
      throw error instanceof TransferError ? new NothingWrittenError(error) : error;
    });
    const result = await (await getChunkedUploads(signal)).assemble(handle, draft.path, replace, signal);
    if (result !== 'gone') return result;
    throw new NothingWrittenError(
      new TransferError('transient', 'remote_error', 'Nextcloud has discarded the unfinished upload.'),
    );
  }

  async function stageUnderShortName(draft: Draft, content: Content, signal: AbortSignal): Promise<string> {
    if (content.size <= CHUNK_BYTES)
      return withTemporaryFiles(tree, SHORT_TEMPORARY_NAME).stage(draft, content, signal);
    const path = patternPath(SHORT_TEMPORARY_NAME, draft.path, draft.attemptId);
    await draft.recordHandle(path);
    await uploadAndAssemble({ ...draft, path }, content, true, signal);
    return path;
  }

  async function putInPlace(
    path: string,
    content: Content,
    replace: boolean,
    signal: AbortSignal,
  ): Promise<'written' | 'taken'> {
    freePath = undefined;
    const result = await putFile(tree, path, content, replace, signal).catch(async (error: unknown) => {
      if (rules || !FORBIDDEN_NAME_STATUSES.includes(httpStatusOf(error))) throw error;
      // A forbidden name counts as taken, so that the path is chosen again, now with the server's rules.
      if (fitPath(path, 0, await getFileRules(signal)).objection) return 'taken' as const;
      throw error;
    });
    if (result === 'taken') return result;
    lastPut = { path, id: result.id };
    return 'written';
  }

  return {
    ...plainWebdav,
    writesAtomically: fitsOnePut,
    stat: async (path, signal) => (path === freePath ? null : tree.stat(path, signal)),

    async lookAhead(wanted, size, signal) {
      const { path } = fitPath(wanted, 0, NO_FILE_RULES);
      if (isCollected(settings) || !fitsOnePut(path, size)) return false;
      const isTaken = await tree.stat(path, signal).catch((error: unknown) => {
        // The name may be forbidden or locked, which says nothing about the connection.
        if ([...FORBIDDEN_NAME_STATUSES, LOCKED].includes(httpStatusOf(error))) return true;
        throw error;
      });
      if (!isTaken) freePath = path;
      return !isTaken;
    },

    async fitPath(path, number, signal) {
      const fitted = fitPath(path, number, NO_FILE_RULES);
      return fitted.path === freePath ? fitted : fitPath(path, number, await getFileRules(signal));
    },

    async webUrlOf(path, signal) {
      const id = lastPut?.path === path ? lastPut.id : (await tree.stat(path, signal))?.id;
      return id && /^\d{1,20}$/.test(id) ? `${server}/index.php/f/${id}` : null;
    },

    stage(draft, content, signal) {
      const isLarge = content.size > CHUNK_BYTES;
      if (!isWritable(isLarge ? draft.path : patternPath(temporaryName, draft.path, draft.attemptId)))
        return stageUnderShortName(draft, content, signal);
      return isLarge ? uploadChunks(draft, content, signal) : plainWebdav.stage(draft, content, signal);
    },

    async publish(handle, path, replace, signal) {
      return isChunked(handle)
        ? (await getChunkedUploads(signal)).assemble(handle, path, replace, signal)
        : plainWebdav.publish(handle, path, replace, signal);
    },

    async writeDirectly(draft, content, replace, signal) {
      if (!isWritable(draft.path)) {
        const message = `Nextcloud cannot write directly to a name that is longer than ${MAX_WRITTEN_NAME_BYTES} bytes. Use a shorter name.`;
        throw new NothingWrittenError(new TransferError('permanent', 'name_refused', message));
      }
      if (content.size <= CHUNK_BYTES)
        return direct
          ? plainWebdav.writeDirectly(draft, content, replace, signal)
          : putInPlace(draft.path, content, replace, signal);
      return (await uploadAndAssemble(draft, content, replace, signal)) === 'published' ? 'written' : 'taken';
    },

    discard: async (handle, signal) =>
      isChunked(handle)
        ? (await getChunkedUploads(signal)).discard(handle, signal)
        : plainWebdav.discard(handle, signal),
  };
}
