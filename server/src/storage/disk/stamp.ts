import { createHash } from 'node:crypto';
import { createReadStream, type Stats } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import type { KnownFile } from '../../model/job.ts';
import { statOrNull } from './durable.ts';

type Content = Pick<KnownFile, 'size' | 'sha256' | 'stamp'>;

/**
 * The stamp changes when the file is written to or replaced. Some network shares also change it for an unmodified file.
 */
export function fileStampOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs}`;
}

async function sha256Of(path: string): Promise<string> {
  const hash = createHash('sha256');
  await pipeline(createReadStream(path), hash);
  return hash.digest('hex');
}

/**
 * Returns the stamp of the file at `path` if the file has the given content, and otherwise null. The file is hashed
 * only if its stamp differs from the known one.
 */
export async function stampIfContentMatches(path: string, { stamp, size, sha256 }: Content): Promise<string | null> {
  const stats = await statOrNull(path);
  if (!stats?.isFile() || stats.size !== size) return null;
  return fileStampOf(stats) === stamp || (await sha256Of(path)) === sha256 ? fileStampOf(stats) : null;
}

export async function hasContent(path: string, content: Content): Promise<boolean> {
  return (await stampIfContentMatches(path, content)) !== null;
}
