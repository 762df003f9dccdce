// Applies a server folder's configured mode and group to the files and folders that Towline creates in it.
import { chmod, chown, readFile, stat } from 'node:fs/promises';
import { TransferError } from '../../model/transfer-error.ts';

const SET_GROUP_ID = 0o2000;

export interface Ownership {
  fileMode?: number | undefined;
  groupId?: number | undefined;
}

async function groupIdOf(group: string): Promise<number> {
  if (/^\d+$/.test(group)) return Number(group);
  const entries = (await readFile('/etc/group', 'utf8')).split('\n').map((line) => line.split(':'));
  const id = entries.find(([name]) => name === group)?.[2];
  if (id) return Number(id);
  throw new TransferError(
    'permanent',
    'storage_error',
    `The server has no group named "${group}". Enter the group's number instead.`,
  );
}

/** Throws if this process is not allowed to assign the group. */
export async function ownershipOf({ fileMode, group }: { fileMode: string; group: string }): Promise<Ownership> {
  const groupId = group ? await groupIdOf(group) : undefined;
  if (groupId !== undefined && process.getuid?.() !== 0 && !process.getgroups?.().includes(groupId))
    throw new TransferError(
      'permanent',
      'storage_error',
      `Towline's system account is not in the group "${group}". Add the account to the group, and restart Towline.`,
    );
  return { fileMode: fileMode ? Number.parseInt(fileMode, 8) : undefined, groupId };
}

export async function applyFileOwnership(path: string, { fileMode, groupId }: Ownership): Promise<void> {
  if (groupId !== undefined) await chown(path, -1, groupId);
  if (fileMode !== undefined) await chmod(path, fileMode);
}

/** Applies the file mode to a folder, adding execute permission wherever the mode has read permission. */
export async function applyFolderOwnership(path: string, { fileMode, groupId }: Ownership): Promise<void> {
  const inherited = (await stat(path)).mode & SET_GROUP_ID;
  await applyFileOwnership(path, { groupId, fileMode: fileMode && fileMode | ((fileMode & 0o444) >> 2) | inherited });
}

/**
 * Gives the file the group of a setgid folder. A hard-linked file does not inherit that group as a newly created file
 * would.
 */
export async function inheritGroup(path: string, folder: string): Promise<void> {
  const { mode, gid } = await stat(folder);
  if (mode & SET_GROUP_ID) await chown(path, -1, gid).catch(() => {});
}
