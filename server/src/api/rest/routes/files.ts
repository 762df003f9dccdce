import { posix } from 'node:path';
import type { FolderSize } from '@towline/shared';
import { type fileEndpoints, Problem } from '@towline/shared';
import type { Response } from 'express';
import type { Action, Actor } from '../../../accounts/can.ts';
import { listFolder } from '../../../files/folder-listing.ts';
import { createFolderMeter } from '../../../files/folder-sizes.ts';
import type { LocalFolder } from '../../../files/local-folder.ts';
import type { Services } from '../../services.ts';
import { type RoutesFor, SENT } from '../route.ts';

/** A saved file can come from any site. Whatever it contains, it must never run as a page of this origin. */
const SAFE_DOWNLOAD_HEADERS = {
  'content-type': 'application/octet-stream',
  'content-security-policy': "sandbox; default-src 'none'",
  'x-accel-buffering': 'no',
};

function sendFile(response: Response, realPath: string, name: string): typeof SENT {
  response.download(realPath, name, { headers: SAFE_DOWNLOAD_HEADERS, dotfiles: 'allow', cacheControl: false });
  return SENT;
}

export function fileRoutes({
  files,
  fileActions,
  saved,
  quotas,
  reader,
  connections,
  mounts,
}: Services): RoutesFor<typeof fileEndpoints> {
  const openFolder = (
    { user, query }: { user: Actor; query: { location?: string | undefined } },
    action: Action = 'operate',
  ): Promise<LocalFolder> => files.named(user, action, query.location);
  return {
    listFolder: async (call) =>
      listFolder(await (await openFolder(call)).locate(call.query.path, 'folder'), call.query),
    async folderSizes(call) {
      const [folder, measure] = [await openFolder(call), createFolderMeter()];
      const items: FolderSize[] = [];
      for (const path of call.body.paths) {
        // A folder may have been deleted since it was listed.
        const realPath = await folder.locate(path, 'folder').catch(() => null);
        if (realPath) items.push({ path, ...(await measure(realPath)) });
      }
      return { items };
    },
    makeFolder: async ({ body, ...call }) => fileActions.makeFolder(await openFolder(call), body.path, body.name),
    renameFile: async ({ body, ...call }) => fileActions.rename(await openFolder(call, 'manage'), body, body.name),
    moveFiles: async ({ body, ...call }) => fileActions.move(await openFolder(call, 'manage'), body.entries, body.to),
    deleteFile: async (call) => fileActions.deleteOne(call.user, await openFolder(call, 'manage'), call.query.path),
    deleteFiles: async ({ body, ...call }) =>
      fileActions.deleteSeveral(call.user, await openFolder(call, 'manage'), body.entries),
    async acceptFolder(call) {
      const { location } = await openFolder(call, 'manage');
      await mounts.accept(await connections.withId(call.user, 'manage', location.id));
    },
    space: async (call) => quotas.spaceIn(call.user, await openFolder(call)),
    async fileContent({ response, ...call }) {
      const { path } = call.query;
      return sendFile(response, await (await openFolder(call)).locateListed(call.query), posix.basename(path));
    },
    async checkSavedFile({ user, id }) {
      const path = await saved.locate(await reader.row(user, 'operate', id));
      return { ...(await reader.get(user, id)), fileGone: path === null };
    },
    async savedFile({ user, id, response }) {
      const path = await saved.locate(await reader.row(user, 'operate', id));
      if (!path)
        throw new Problem('not_found', 'The file that this transfer saved has been deleted, moved or changed.');
      return sendFile(response, path, posix.basename(path));
    },
  };
}
