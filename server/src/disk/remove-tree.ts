import { rm, unlink } from 'node:fs/promises';
import { join } from 'node:path';
import { nullIfMissing } from '../core/storage-error.ts';
import { entriesOf } from './folder-entries.ts';
import { statOrNull } from './place.ts';

async function empty(folder: string): Promise<void> {
  for await (const batch of entriesOf(folder)) {
    const files = batch.filter((entry) => !entry.isDirectory());
    await Promise.all(files.map(({ name }) => unlink(join(folder, name)).catch(nullIfMissing)));
    for (const entry of batch) if (entry.isDirectory()) await removeTree(join(folder, entry.name));
  }
}

/** Deletes a file, a link, or a folder with all that it holds. `rm` alone would start on every entry at once. */
export async function removeTree(path: string): Promise<void> {
  if ((await statOrNull(path))?.isDirectory()) await empty(path).catch(nullIfMissing);
  await rm(path, { recursive: true, force: true });
}
