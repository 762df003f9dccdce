import { join } from 'node:path';
import { entriesOf } from './folder-entries.ts';
import { statOrNull } from './place.ts';

/** The bytes of all files below a folder. Symbolic links are not followed, and what cannot be read counts as empty. */
export async function folderSize(path: string): Promise<number> {
  const folders: string[] = [];
  let total = 0;
  try {
    for await (const batch of entriesOf(path)) {
      const files = batch.filter((entry) => entry.isFile());
      const stats = await Promise.all(files.map(({ name }) => statOrNull(join(path, name))));
      total += stats.reduce((sum, stat) => sum + (stat?.size ?? 0), 0);
      folders.push(...batch.filter((entry) => entry.isDirectory()).map(({ name }) => name));
    }
  } catch {
    // What was counted so far stands.
  }
  for (const name of folders) total += await folderSize(join(path, name));
  return total;
}
