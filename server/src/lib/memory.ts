import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { type Chunks, MiB } from './bytes.ts';

/** More than a transfer has in flight, so that no buffer survives two collections and moves to the old generation. */
const COLLECT_EVERY_BYTES = 8 * MiB;

let collect: NodeJS.GCFunction | undefined;
let discardedBytes = 0;

const FLAGS = [
  '--expose-gc',
  // Discarded buffers trigger full collections, unless they are freed immediately and the heap has space for those not
  // yet freed.
  '--no-concurrent-array-buffer-sweeping',
  '--heap-growing-percent=150',
  // Optimising undici's WebAssembly parser takes 40 MiB and brings no measurable gain.
  '--liftoff-only',
];

/**
 * Configures V8 for a server, then calls `start`. The young generation cannot grow during startup, because all loaded
 * code survives, and V8 would take that as a need for a larger young generation.
 */
export async function startWithTunedHeap<T>(start: () => Promise<T>): Promise<T> {
  for (const flag of [...FLAGS, '--semi-space-growth-factor=1']) setFlagsFromString(flag);
  collect = runInNewContext('gc');
  return start().finally(() => setFlagsFromString('--semi-space-growth-factor=2'));
}

/**
 * Counts bytes that passed through discarded buffers, and triggers a minor collection at intervals. V8 would otherwise
 * let 32 MiB of them accumulate.
 */
export function countDiscardedBytes(bytes: number): void {
  discardedBytes += bytes;
  if (discardedBytes < COLLECT_EVERY_BYTES) return;
  discardedBytes = 0;
  collect?.({ type: 'minor' });
}

/**
 * Empties batches that have been consumed. A waiting loop still references its last batch, which then moves to the old
 * generation. Thousands of such batches would trigger one full collection after another.
 */
export function releaseChunks(...batches: Chunks[]): void {
  for (const batch of batches) (batch as Buffer[]).length = 0;
}
