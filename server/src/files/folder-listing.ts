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
import { foldForSearch } from '../db/search-text.ts';
import { isoTime } from '../lib/clock.ts';
import { mapInSlices } from '../lib/time-slice.ts';
import { isInternalName } from '../model/staging.ts';
import { statOrNull } from '../storage/disk/durable.ts';
import { entriesOf } from '../storage/disk/folders.ts';
import { fileStampOf } from '../storage/disk/stamp.ts';
import { type Comparator, folderOrder, sortedPage } from './folder-order.ts';
import { createFolderMeter } from './folder-sizes.ts';

/** Matches the reserved prefix followed by a staged file's name. */
const UNFINISHED_COPY = new RegExp(`^\\${RESERVED_PREFIX}[\\da-f]{16}\\.[\\da-f-]{36}$`);

interface ListedEntry {
  /** Relative to the listed folder. */
  name: string;
  kind: OwnEntry['kind'];
  /** The primary sort key. Ties are sorted by name. */
  key: number;
}

/** A folder's stamp does not change when its contents change. */
export function entryStampOf(stats: Stats): string {
  return stats.isDirectory() ? `${stats.ino} ${stats.birthtimeMs}` : fileStampOf(stats);
}

/**
 * Returns the folder's entries. For a search, returns all entries below the folder whose names contain every search
 * word.
 */
async function findEntries(root: string, { search, sort }: OwnFolderQuery): Promise<ListedEntry[]> {
  const words = foldForSearch(search).match(/\S+/g);
  const entries: ListedEntry[] = [];
  async function keyOf({ name, kind }: ListedEntry): Promise<number> {
    const stats = await statOrNull(join(root, name));
    return (sort === 'modified' ? stats?.mtimeMs : kind === 'file' && stats?.size) || 0;
  }
  async function read(folder: string): Promise<void> {
    for await (const batch of entriesOf(join(root, folder))) {
      const matches: ListedEntry[] = [];
      for (const entry of batch) {
        if (!(entry.isFile() || entry.isDirectory()) || UNFINISHED_COPY.test(entry.name)) continue;
        if (isInternalName(entry.name)) continue;
        const name = folder ? `${folder}/${entry.name}` : entry.name;
        if (words && entry.isDirectory()) folders.push(name);
        if (!words || words.every((word) => foldForSearch(entry.name).includes(word)))
          matches.push({ name, kind: entry.isFile() ? 'file' : 'folder', key: 0 });
      }
      if (sort !== 'name')
        await Promise.all(matches.map(async (match) => Object.assign(match, { key: await keyOf(match) })));
      entries.push(...matches);
    }
  }
  const folders: string[] = [];
  await read('');
  // Skip a subfolder that has disappeared or cannot be read.
  for (const folder of folders) await read(folder).catch(() => {});
  const measure = createFolderMeter();
  for (const entry of sort === 'size' ? entries : [])
    if (entry.kind === 'folder') entry.key = (await measure(join(root, entry.name))).bytes;
  return entries;
}

async function offsetOf(
  entries: ListedEntry[],
  order: Comparator<ListedEntry>,
  { at, offset, limit }: OwnFolderQuery,
): Promise<number> {
  const sought = entries.find(({ name }) => name === at);
  if (!sought) return offset;
  const before = (await mapInSlices(entries, (other) => order(other, sought) < 0)).filter(Boolean).length;
  return before - (before % limit);
}

/** Returns a page of the folder whose real path is `root`. */
export async function listFolder(root: string, query: OwnFolderQuery): Promise<OwnFolderPage> {
  const entries = await findEntries(root, query);
  const order = folderOrder<ListedEntry>(({ key }) => key, query.descending);
  const offset = await offsetOf(entries, order, query);
  const { items, total } = await sortedPage(entries, offset, query.limit, order);
  const describe = async ({ name, kind }: ListedEntry): Promise<OwnEntry> => {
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
