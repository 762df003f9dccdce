import { hasEnded } from '@towline/shared';
import { TimeSlice } from '../../core/time-slice.ts';
import { untilSo } from '../../transfers/until-so.ts';
import { type Routes, SENT } from '../route.ts';
import type { Services } from '../services.ts';

const KEEP_ALIVE_EVERY_MS = 1000;

/** The blocking start. It only waits for the engine, so hanging up cancels nothing. */
export function startRoute({ reader, immediate, changes, clock, closing }: Services): Routes['start'] {
  // One change can wake any number of callers.
  const slice = new TimeSlice();
  return async ({ user, id, response }) => {
    await immediate.begin(await reader.row(user, id));

    // A proxy would time out a silent reply, and buffer a slow one.
    response.writeHead(200, { 'content-type': 'application/json', 'x-accel-buffering': 'no' }).write('\n');
    const keepAlive = setInterval(() => response.write('\n'), KEEP_ALIVE_EVERY_MS);
    const waiting = new AbortController();
    const stopWaiting = (): void => waiting.abort();
    response.on('close', stopWaiting);
    closing.addEventListener('abort', stopWaiting);
    if (closing.aborted || response.closed) stopWaiting();
    try {
      const row = await untilSo(
        { changes, clock },
        { id, read: () => slice.next().then(() => reader.row(user, id)), isSo: hasEnded, signal: waiting.signal },
      );
      response.end(JSON.stringify(reader.present(row)));
    } finally {
      clearInterval(keepAlive);
      closing.removeEventListener('abort', stopWaiting);
    }
    return SENT;
  };
}
