// A server may allow only a few sessions. While this process holds them, further logins wait for a session to end.

import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@towline/shared';
import { withDeadline } from '../../lib/abort.ts';
import { createNamedMutex } from '../../lib/named-mutex.ts';
import { TransferError, tooSlow } from '../../model/transfer-error.ts';
import type { Network } from '../remote/protocol.ts';

/** A server may keep counting a session for a moment after its socket has closed. */
const CLOSE_GRACE_MS = 2 * SECOND;
const FIRST_PAUSE_MS = 10;
const SESSIONS_IN_USE = 'Other Towline transfers are using all the sessions that the server allows.';

/** The server accepts no more sessions at the moment. */
export class ServerFullError extends TransferError {}

/** The waiting logins for one account, which are served in order of arrival. */
interface WaitingLogins {
  count: number;
  /** The number of sessions that the server has been observed to allow. */
  limit: number;
  refusal: ServerFullError;
}

interface Closable {
  /** Resolves when the session's socket has closed. */
  closed: Promise<unknown>;
}

type Timeouts = Pick<Network, 'timeoutMs' | 'maxSessionWaitMs'>;

/** Keyed by host and port. A server is removed shortly after its last session ends. */
const servers = new Map<string, ServerSessions>();

class ServerSessions {
  readonly #address: string;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #withLock = createNamedMutex();
  /** Keyed by user name, so that an account that is always refused does not block other accounts. */
  readonly #waiting = new Map<string, WaitingLogins>();
  /** The number of open sessions, including those that are still logging in. */
  #openCount = 0;
  #lastClosedAt = Number.NEGATIVE_INFINITY;
  #cleanupTimer: NodeJS.Timeout | undefined;

  constructor(address: string) {
    this.#address = address;
  }

  async open<T extends Closable>(
    username: string,
    logIn: (signal: AbortSignal) => Promise<T>,
    { timeoutMs, maxSessionWaitMs }: Timeouts,
    signal: AbortSignal,
  ): Promise<T> {
    const result = this.#waiting.get(username)?.refusal ?? (await this.#tryLogIn(() => logIn(signal)));
    if (!(result instanceof ServerFullError)) return result;
    const waiting = this.#waiting.get(username) ?? { count: 0, limit: Math.max(1, this.#openCount), refusal: result };
    this.#waiting.set(username, waiting);
    waiting.count += 1;
    const wait = (deadlineSignal: AbortSignal): Promise<T> =>
      this.#withLock(username, deadlineSignal, () =>
        this.#logInWhenFree(waiting, () => logIn(deadlineSignal), timeoutMs, deadlineSignal),
      );
    const stillFullError = (): ServerFullError =>
      new ServerFullError(result.kind, result.code, `${SESSIONS_IN_USE} ${result.message}`);
    try {
      return await (maxSessionWaitMs ? withDeadline(signal, maxSessionWaitMs, stillFullError, wait) : wait(signal));
    } finally {
      if (--waiting.count === 0) this.#waiting.delete(username);
      this.#scheduleCleanup();
    }
  }

  /** Other clients may disconnect too, so the login is also retried after each `timeoutMs` without a free session. */
  async #logInWhenFree<T extends Closable>(
    waiting: WaitingLogins,
    logIn: () => Promise<T>,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<T> {
    for (let pauseMs = FIRST_PAUSE_MS; ; ) {
      await withDeadline(signal, timeoutMs, tooSlow, async (deadlineSignal) => {
        while (this.#openCount >= waiting.limit) await once(this.#events, 'closed', { signal: deadlineSignal });
      }).catch(() => signal.throwIfAborted());
      const result = await this.#tryLogIn(logIn);
      if (!(result instanceof ServerFullError)) {
        waiting.limit = Math.max(waiting.limit, this.#openCount);
        return result;
      }
      if (this.#wasOpenAt(performance.now()) && pauseMs < CLOSE_GRACE_MS) {
        await sleep(pauseMs, undefined, { signal }).catch(() => signal.throwIfAborted());
        pauseMs *= 2;
      } else [waiting.limit, pauseMs] = [Math.max(1, this.#openCount), FIRST_PAUSE_MS];
    }
  }

  /**
   * Resolves to the server's refusal if this process's own sessions may have caused it. Any other refusal is thrown.
   */
  async #tryLogIn<T extends Closable>(logIn: () => Promise<T>): Promise<T | ServerFullError> {
    const startedAt = performance.now();
    this.#openCount += 1;
    try {
      const session = await logIn();
      void session.closed.then(() => {
        this.#lastClosedAt = performance.now();
        this.#release();
      });
      return session;
    } catch (error) {
      this.#release();
      if (error instanceof ServerFullError && (this.#openCount > 0 || this.#wasOpenAt(startedAt))) return error;
      throw error;
    }
  }

  /** Whether the server may still have been counting one of our closed sessions at that time. */
  #wasOpenAt(time: number): boolean {
    return time - this.#lastClosedAt < CLOSE_GRACE_MS;
  }

  #release(): void {
    this.#openCount -= 1;
    this.#events.emit('closed');
    this.#scheduleCleanup();
  }

  #scheduleCleanup(): void {
    clearTimeout(this.#cleanupTimer);
    this.#cleanupTimer = setTimeout(() => {
      if (this.#openCount === 0 && this.#waiting.size === 0) servers.delete(this.#address);
    }, CLOSE_GRACE_MS).unref();
  }
}

/**
 * Calls `logIn`, which throws `ServerFullError` if the server is full. That error is rethrown only if this process
 * holds no session there. Otherwise the login waits for a free session.
 */
export function withinSessionLimit<T extends Closable>(
  { host, port, username }: { host: string; port: number; username: string },
  logIn: (signal: AbortSignal) => Promise<T>,
  timeouts: Timeouts,
  signal: AbortSignal,
): Promise<T> {
  const address = `${host.toLowerCase()}:${port}`;
  const server = servers.get(address) ?? new ServerSessions(address);
  servers.set(address, server);
  return server.open(username, logIn, timeouts, signal);
}
