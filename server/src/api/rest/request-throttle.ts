import type { EndpointName } from '@towline/shared';
import type { Request } from 'express';
import pLimit, { type LimitFunction } from 'p-limit';
import { TimeSlice } from '../../lib/time-slice.ts';

/**
 * Per-user concurrency limits for the calls that hold a lot of memory, a thread, a database connection or an open file
 * while they run.
 */
const CONCURRENCY_LIMITS: Partial<Record<EndpointName, number>> = {
  queueBatch: 1,
  previewGroup: 2,
  upload: 32,
  list: 2,
  listFolder: 2,
  deleteFile: 2,
  deleteFiles: 1,
  moveFiles: 1,
  checkSavedFile: 2,
  savedFile: 2,
  browseConnection: 4,
  retryFailed: 1,
  clearFinished: 1,
  cancelWaiting: 1,
  clearHistory: 1,
  login: 2,
  changePassword: 1,
};

interface UserState {
  slice: TimeSlice;
  limits: Map<EndpointName, LimitFunction>;
}

/**
 * Makes each user's requests wait for each other, so that they do not delay other users' requests. No request is
 * rejected.
 */
export class RequestThrottle {
  readonly #byUser = new Map<string | undefined, UserState>();

  /** All callers who are not signed in count as one user. */
  async run(
    userId: string | undefined,
    name: EndpointName,
    request: Request,
    work: () => Promise<void>,
  ): Promise<void> {
    const userState: UserState = this.#byUser.get(userId) ?? { slice: new TimeSlice(), limits: new Map() };
    this.#byUser.set(userId, userState);
    const concurrency = CONCURRENCY_LIMITS[name];
    if (concurrency === undefined) return this.#inSlice(userState, work);

    const limit = userState.limits.get(name) ?? pLimit(concurrency);
    userState.limits.set(name, limit);
    // Disable the idle timeout while the request waits for a slot, because the caller is not responsible for that
    // delay.
    const { socket } = request;
    const { timeout = 0 } = socket;
    socket.setTimeout(0);
    await limit(async () => {
      if (socket.destroyed) return;
      socket.setTimeout(timeout);
      await this.#inSlice(userState, work);
    });
  }

  async #inSlice({ slice }: UserState, work: () => Promise<void>): Promise<void> {
    await slice.next();
    await work();
  }
}
