// The tables that describe the server's own disks. The conventions are those of schema.ts.
import type { TrashItem } from '@towline/shared';
import type { Flag } from './watch-schema.ts';

/** A file or folder that was deleted or replaced, and can be restored. */
export interface TrashRow {
  /** Also the entry's name in the trash folder. */
  id: string;
  /** The original location: the user's id for a home, or the configured root for a server folder. */
  origin: string;
  /** The location's owner at the time of removal. A later owner sees the file only if this owner no longer exists. */
  owner_id: string;
  path: string;
  kind: TrashItem['kind'];
  size: number;
  /** The absolute path of the trash folder that holds the entry. */
  trash_folder: string;
  reason: TrashItem['reason'];
  /** The name of the user or team whose rights were used. */
  removed_by: string | null;
  removed_at: number;
}

/** The state of a server folder when its disk was last seen mounted. */
export interface MountRow {
  connection_id: string;
  root: string;
  /** The mount point of the file system that held the root. */
  mount_point: string;
  inode: string;
  /** Set once the folder has been seen to contain files, or a download was staged in it. */
  is_used: Flag;
}

export interface LocalSchema {
  trash: TrashRow;
  mounts: MountRow;
  /** Every folder outside the data folder in which files have been staged. The staging sweep reads this list. */
  staging_folders: { path: string };
}
