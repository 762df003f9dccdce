// The tables that describe the server's own disks. The conventions are those of schema.ts.
import type { TrashItem } from '@towline/shared';
import type { Flag } from './watch-schema.ts';

/** A file or folder that was deleted or replaced, and can be restored. */
export interface TrashRow {
  /** Also its name in the trash folder. */
  id: string;
  /** Where it came from: the user's id for a home, and the configured root for a server folder. */
  origin: string;
  /** The location's owner at that time. A later owner does not see the file, unless the earlier owner is gone. */
  owner_id: string;
  path: string;
  kind: TrashItem['kind'];
  size: number;
  /** The absolute path of the folder that holds it now. */
  trash_folder: string;
  reason: TrashItem['reason'];
  /** The name of the user or team whose rights were used. */
  removed_by: string | null;
  removed_at: number;
}

/** How a server folder looked when its disk was last seen mounted. */
export interface MountRow {
  connection_id: string;
  root: string;
  /** The top folder of the file system that held the root. */
  mount_point: string;
  inode: string;
  /** The folder has been seen to hold files, or a download was staged in it. */
  is_used: Flag;
}

export interface LocalSchema {
  trash: TrashRow;
  mounts: MountRow;
  /** Every folder outside the data folder that files have been staged in, for the sweep. */
  staging_folders: { path: string };
}
