import type { Stats } from 'node:fs';

/** Differs once the file has been written to or replaced. Some shares also change it for a file that is as it was. */
export function stampOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}
