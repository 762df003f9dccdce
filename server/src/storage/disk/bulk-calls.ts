// The file system calls that every small file needs. A set makes the same call for all its files at once. Waking the
// thread pool for each of those calls costs more than the calls themselves, so they are sent to one thread as a list.

import fs, { type Stats } from 'node:fs';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { afterMicrotasks, batchCalls } from '../../lib/batch-calls.ts';

type Name = 'open' | 'writev' | 'futimes' | 'lstat' | 'link' | 'unlink';
type Call = [Name, unknown[]];
type Result = { value: unknown } | { code: string };

/** Shorter lists use the thread pool, so a server that downloads single files never starts the thread. */
const MIN_CALLS = 4;
const MAX_CALLS = 256;
/** On a slow disk the calls must run concurrently, and must not delay other disks. They then use the thread pool. */
const SLOW_LIST_MS = 100;
/** This limit is longer, because the main thread may be too busy to receive the answer. */
const STUCK_LIST_MS = 300;
const SLOW_MEMORY_MS = 2000;

const THREAD_SCRIPT = `
  const fs = require('node:fs');
  const { parentPort } = require('node:worker_threads');
  Error.stackTraceLimit = 0;
  function run([name, args]) {
    try {
      if (name !== 'lstat') return { value: fs[name + 'Sync'](...args) };
      const stats = fs.lstatSync(args[0], { throwIfNoEntry: false });
      return stats ? { value: stats } : { code: 'ENOENT' };
    } catch (error) {
      return { code: error.code };
    }
  }
  parentPort.on('message', (calls) => {
    const startedAt = performance.now();
    parentPort.postMessage({ results: calls.map(run), ms: performance.now() - startedAt });
  });`;

let thread: Worker | undefined;
/** The lists that the thread has not answered yet, oldest first. */
const sentLists: { sentAt: number; resolve(results: Result[] | null): void }[] = [];
let slowUntil = 0;

/** The script catches the errors of its calls, so a thread can fail only at its start, before it has made any call. */
function onThreadError(): void {
  [thread, slowUntil] = [undefined, performance.now() + SLOW_MEMORY_MS];
  for (const list of sentLists.splice(0)) list.resolve(null);
}

function startThread(): Worker {
  // The main thread closes the descriptors that the thread opens.
  const options = { eval: true, trackUnmanagedFds: false, resourceLimits: { maxYoungGenerationSizeMb: 2 } };
  return new Worker(THREAD_SCRIPT, options)
    .on('error', onThreadError)
    .on('message', ({ results, ms }: { results: Result[]; ms: number }) => {
      const [list, next] = [sentLists.shift(), sentLists[0]];
      const now = performance.now();
      if (ms > SLOW_LIST_MS) slowUntil = now + SLOW_MEMORY_MS;
      if (next) next.sentAt = now;
      else thread?.unref();
      list?.resolve(results);
    });
}

/** Resolves to null for each call if the thread should not be used. */
const callOnThread = batchCalls<Call, Result | null>(MAX_CALLS, async (take) => {
  await afterMicrotasks();
  const [calls, now] = [take(), performance.now()];
  if (calls.length < MIN_CALLS || now < slowUntil || now - (sentLists[0]?.sentAt ?? now) > STUCK_LIST_MS)
    return calls.map(() => null);
  thread ??= startThread();
  thread.ref();
  thread.postMessage(calls);
  return (
    (await new Promise<Result[] | null>((resolve) => sentLists.push({ sentAt: now, resolve }))) ?? calls.map(() => null)
  );
});

function bulkCall<Args extends unknown[], Value>(
  name: Name,
  revive: (value: unknown) => Value,
): (...args: Args) => Promise<Value> {
  const callOnPool = promisify(fs[name]) as (...args: Args) => Promise<Value>;
  return async (...args) => {
    const result = await callOnThread([name, args]);
    if (!result) return callOnPool(...args);
    if ('value' in result) return revive(result.value);
    // A missing file is the usual result of `lstat`, so the error is made without the cost of a stack trace.
    throw Object.assign(Object.create(Error.prototype), {
      code: result.code,
      message: `${name} failed: ${result.code}`,
    });
  };
}

export const open = bulkCall<[string, string], number>('open', Number);
export const futimes = bulkCall<[number, number, number], void>('futimes', () => {});
export const link = bulkCall<[string, string], void>('link', () => {});
export const unlink = bulkCall<[string], void>('unlink', () => {});
export const lstat = bulkCall<[string], Stats>('lstat', (stats) => Object.setPrototypeOf(stats, fs.Stats.prototype));
/** The bytes are copied to the thread, so use this only for small files. */
export const writev = bulkCall<[number, readonly Buffer[], number], { bytesWritten: number }>('writev', (count) => ({
  bytesWritten: Number(count),
}));
