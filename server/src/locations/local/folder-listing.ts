import type { Stats } from 'node:fs';
import { join } from 'node:path';
import {
  joinPath,
  nameOf,
  type OwnEntry,
  type OwnFolderPage,
  type OwnFolderQuery,
  RESERVED_PREFIX,
} from '@towline/shared';
import { isInternalName } from '../../core/staging.ts';
import { folded } from '../../db/search-text.ts';
import { statOrNull } from '../../disk/durable.ts';
import { entriesOf } from '../../disk/folders.ts';
import { fileStampOf } from '../../disk/stamp.ts';
import { isoTime } from '../../lib/clock.ts';
import { mapInSlices } from '../../lib/time-slice.ts';
import { folderOrder, type Order, pageInOrder } from '../folder-order.ts';

/** The prefix, and then a staged file's name. */
const UNFINISHED_COPY = new RegExp(`^\\${RESERVED_PREFIX}[\\da-f]{16}\\.[\\da-f-]{36}$`);

interface Found {
  /** Relative to the listed folder. */
  name: string;
  kind: OwnEntry['kind'];
  /** What it is sorted by before its name. */
  key: number;
}

/** A folder stays the same one when what it holds changes. */
export function entryStampOf(stats: Stats): string {
  return stats.isDirectory() ? `${stats.ino} ${stats.birthtimeMs}` : fileStampOf(stats);
}

/** The folder's entries; or, in a search, all below it whose names hold its words. */
async function find(root: string, { search, sort }: OwnFolderQuery): Promise<Found[]> {
  const words = folded(search).match(/\S+/g);
  const found: Found[] = [];
  async function keyOf({ name, kind }: Found): Promise<number> {
    const stats = await statOrNull(join(root, name));
    return (sort === 'modified' ? stats?.mtimeMs : kind === 'file' && stats?.size) || 0;
  }
  async function read(folder: string): Promise<void> {
    for await (const batch of entriesOf(join(root, folder))) {
      const wanted: Found[] = [];
      for (const entry of batch) {
        if (!(entry.isFile() || entry.isDirectory()) || UNFINISHED_COPY.test(entry.name)) continue;
        if (isInternalName(entry.name)) continue;
        const name = folder ? `${folder}/${entry.name}` : entry.name;
        if (words && entry.isDirectory()) folders.push(name);
        if (!words || words.every((word) => folded(entry.name).includes(word)))
          wanted.push({ name, kind: entry.isFile() ? 'file' : 'folder', key: 0 });
      }
      if (sort !== 'name') await Promise.all(wanted.map(async (one) => Object.assign(one, { key: await keyOf(one) })));
      found.push(...wanted);
    }
  }
  const folders: string[] = [];
  await read('');
  // One that has gone meanwhile, or may not be read, holds nothing to find.
  for (const folder of folders) await read(folder).catch(() => {});
  return found;
}

async function offsetOf(found: Found[], order: Order<Found>, { at, offset, limit }: OwnFolderQuery): Promise<number> {
  const sought = found.find(({ name }) => name === at);
  if (!sought) return offset;
  const before = (await mapInSlices(found, (other) => order(other, sought) < 0)).filter(Boolean).length;
  return before - (before % limit);
}

/** A page of the folder whose real path is `root`. */
export async function listFolder(root: string, query: OwnFolderQuery): Promise<OwnFolderPage> {
  const found = await find(root, query);
  const order = folderOrder<Found>(({ key }) => key, query.descending);
  const offset = await offsetOf(found, order, query);
  const { items, total } = await pageInOrder(found, offset, query.limit, order);
  const describe = async ({ name, kind }: Found): Promise<OwnEntry> => {
    const stats = await statOrNull(join(root, name));
    return {
      name: nameOf(name),
      path: joinPath(query.path, name),
      kind,
      size: kind === 'file' ? (stats?.size ?? null) : null,
      modifiedAt: isoTime(stats?.mtimeMs ?? null),
      stamp: stats ? entryStampOf(stats) : '',
    };
  };
  return { items: await Promise.all(items.map(describe)), total, offset };
}
