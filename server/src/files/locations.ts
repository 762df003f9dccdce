import { DEFAULT_TEMPORARY_NAME } from '@towline/shared';
import type { ConnectionGate } from '../connections/connection-gate.ts';
import type { Location } from '../model/location.ts';
import type { Remote } from '../model/remote.ts';
import { throwStorageError } from '../model/storage-error.ts';
import { TransferError } from '../model/transfer-error.ts';
import { FolderTree } from '../storage/folder/folder-tree.ts';
import { withTemporaryFiles } from '../storage/remote/file-tree.ts';
import type { LocalFolders } from './local-folders.ts';

/** Opens any location for reading, so that callers do not need to know its kind. */
export class Locations {
  readonly #files: LocalFolders;
  readonly #gate: ConnectionGate;

  constructor(files: LocalFolders, gate: ConnectionGate) {
    this.#files = files;
    this.#gate = gate;
  }

  async open({ kind, id }: Location, signal: AbortSignal, { waitsBriefly = false } = {}): Promise<Remote> {
    if (kind === 'connection') return (await this.#gate.open(id, signal, { waitsBriefly })).remote;
    const home = await this.#files.at({ kind, id });
    if (!home) throw new TransferError('permanent', 'source_missing', 'The account has been removed.');
    const root = await home.locate('', 'folder').catch(throwStorageError);
    return withTemporaryFiles(await FolderTree.open(root), DEFAULT_TEMPORARY_NAME);
  }
}
