import { SECOND } from '@towline/shared';
import { folderSize } from '../storage/disk/folders.ts';

/** A media folder can have millions of files on a slow disk, so one request measures for at most this long. */
const TIME_LIMIT_MS = 10 * SECOND;

/**
 * Returns a function that measures folders one after another, within one time limit. Each folder gets half of the time
 * that is left, so that one huge folder does not use up the time of the others.
 */
export function createFolderMeter(): (realPath: string) => Promise<{ bytes: number; isPartial: boolean }> {
  const deadline = performance.now() + TIME_LIMIT_MS;
  return async (realPath) => {
    const share = Math.floor((deadline - performance.now()) / 2);
    const signal = share > 0 ? AbortSignal.timeout(share) : AbortSignal.abort();
    return { bytes: await folderSize(realPath, signal), isPartial: signal.aborted };
  };
}
