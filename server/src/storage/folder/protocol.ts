import type { SettingsOf } from '@towline/shared';
import { ownershipOf } from '../disk/ownership.ts';
import { withTemporaryFiles } from '../remote/file-tree.ts';
import type { Protocol } from '../remote/protocol.ts';
import { FolderTree } from './folder-tree.ts';

export const folder: Protocol<SettingsOf<'folder'>> = {
  open: async (settings) =>
    withTemporaryFiles(await FolderTree.open(settings.root, await ownershipOf(settings)), settings.temporaryName),
};
