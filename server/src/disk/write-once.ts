import { randomUUID } from 'node:crypto';
import { readFile, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { syncFolder } from './folder-sync.ts';
import { place, statOrNull } from './place.ts';

/**
 * Makes a small private file unless it exists, and resolves to what it then holds. A crash leaves it whole or absent.
 * On a disk without hard links one maker can replace another's file, so those with different texts must take turns.
 */
export async function writeOnce(path: string, text: string): Promise<string> {
  if (!(await statOrNull(path))) {
    const draft = `${path}.${randomUUID()}`;
    await writeFile(draft, text, { mode: 0o600, flush: true });
    await place(draft, path).finally(() => rm(draft, { force: true }));
    await syncFolder(dirname(path));
  }
  return readFile(path, 'utf8');
}
