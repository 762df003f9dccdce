// Runs in a worker thread. It hashes staged files by reading them back from the page cache. That keeps hashing off the
// event loop, and works the same way for resumed, segmented and plain downloads.
import { createHash, type Hash } from 'node:crypto';
import { readSync } from 'node:fs';
import { getPriority, setPriority } from 'node:os';
import { parentPort } from 'node:worker_threads';
import { KiB, MiB } from '../../lib/bytes.ts';
import { systemCode } from '../../model/transfer-error.ts';
import type { HashMessage, HashRequest, HashResult } from './hash-messages.ts';

/** Files are hashed round-robin in slices of this size, so that a large file does not delay a small one. */
const SLICE_BYTES = 4 * MiB;

interface Task {
  hash: Hash;
  position: number;
  isPeekPending: boolean;
  request: Extract<HashRequest, { type: 'advance' }>;
}

// Hashing can always catch up, so it gets a lower priority than the event loop. Only Linux applies a priority to a
// single thread.
if (process.platform === 'linux') setPriority(Math.min(getPriority() + 8, 19));

const tasks = new Map<number, Task>();
const buffer = Buffer.allocUnsafe(256 * KiB);
let scheduled = false;

function digestSoFar({ hash }: Task): string {
  return hash.copy().digest('hex');
}

function hashSlice(task: Task): HashResult | null {
  const { id, descriptor, upTo, final, prefix } = task.request;
  const uncheckedPrefix = prefix && task.position < prefix.length ? prefix : null;
  const stop = Math.min(upTo, task.position + SLICE_BYTES, uncheckedPrefix?.length ?? upTo);
  try {
    while (task.position < stop) {
      const length = readSync(descriptor, buffer, 0, Math.min(buffer.length, stop - task.position), task.position);
      if (length === 0) return { id, changed: true };
      task.hash.update(buffer.subarray(0, length));
      task.position += length;
    }
  } catch (error) {
    return { id, errorCode: systemCode(error) };
  }
  if (task.position === uncheckedPrefix?.length && digestSoFar(task) !== uncheckedPrefix.hex)
    return { id, changed: true };
  return final && task.position === upTo ? { id, hex: task.hash.digest('hex') } : null;
}

function round(): void {
  scheduled = false;
  for (const [id, task] of tasks) {
    const result = hashSlice(task);
    if (result) {
      tasks.delete(id);
      parentPort?.postMessage(result);
      continue;
    }
    if (task.isPeekPending)
      parentPort?.postMessage({ id, peeked: { length: task.position, hex: digestSoFar(task) } } satisfies HashMessage);
    task.isPeekPending = false;
    if (task.position < task.request.upTo) schedule();
  }
}

function schedule(): void {
  if (!scheduled) setImmediate(round);
  scheduled = true;
}

parentPort?.on('message', (request: HashRequest) => {
  if (request.type === 'abandon') {
    tasks.delete(request.id);
    return;
  }
  const task = tasks.get(request.id) ?? { hash: createHash(request.algorithm), position: 0, isPeekPending: false };
  tasks.set(request.id, { ...task, request, isPeekPending: task.isPeekPending || request.peek });
  schedule();
});
