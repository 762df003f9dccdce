// A server may allow only a few sessions. While this process holds them, further logins wait for one to end.

import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SECOND } from '@towline/shared';
import { TransferError, tooSlow } from '../../core/transfer-error.ts';
import { withDeadline } from '../../lib/abort.ts';
import { takingTurns } from '../../lib/turns.ts';
import type { Network } from '../common/protocol.ts';

/** A server may go on counting a session for a moment after its socket has closed. */
const CLOSING_LASTS_MS = 2 * SECOND;
const FIRST_PAUSE_MS = 10;
const SESSIONS_IN_USE = "Towline's own transfers are using the sessions that the server allows.";

/** The server takes no further session just now. */
export class ServerFull extends TransferError {}

/** The logins to one account that wait, in the order of their arrival. */
interface WaitingLogins {
  count: number;
  /** How many sessions the server was seen to allow. */
  limit: number;
  refusal: ServerFull;
}

interface Closable {
  /** Resolves when the session's socket has closed. */
  closed: Promise<unknown>;
}

type Timeouts = Pick<Network, 'timeoutMs' | 'maxSessionWaitMs'>;

/** By host and port. A server stays here until shortly after its last session. */
const servers = new Map<string, ServerSessions>();

class ServerSessions {
  readonly #address: string;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #inTurn = takingTurns();
  /** By user name, so that an account which is always refused does not block the other accounts. */
  readonly #waiting = new Map<string, WaitingLogins>();
  /** Including the sessions that are still logging in. */
  #open = 0;
  #lastClosedAt = Number.NEGATIVE_INFINITY;
  #forgetting: NodeJS.Timeout | undefined;

  constructor(address: string) {
    this.#address = address;
  }

  async open<T extends Closable>(
    username: string,
    logIn: (signal: AbortSignal) => Promise<T>,
    { timeoutMs, maxSessionWaitMs }: Timeouts,
    signal: AbortSignal,
  ): Promise<T> {
    const result = this.#waiting.get(username)?.refusal ?? (await this.#try(() => logIn(signal)));
    if (!(result instanceof ServerFull)) return result;
    const waiting = this.#waiting.get(username) ?? { count: 0, limit: Math.max(1, this.#open), refusal: result };
    this.#waiting.set(username, waiting);
    waiting.count += 1;
    const wait = (limited: AbortSignal): Promise<T> =>
      this.#inTurn(username, limited, () => this.#whenFree(waiting, () => logIn(limited), timeoutMs, limited));
    const stillFull = (): ServerFull =>
      new ServerFull(result.kind, result.code, `${SESSIONS_IN_USE} ${result.message}`);
    try {
      return await (maxSessionWaitMs ? withDeadline(signal, maxSessionWaitMs, stillFull, wait) : wait(signal));
    } finally {
      if (--waiting.count === 0) this.#waiting.delete(username);
      this.#forgetLater();
    }
  }

  /** Other clients may leave too, so the server is asked again after each `timeoutMs` without a free session. */
  async #whenFree<T extends Closable>(
    waiting: WaitingLogins,
    logIn: () => Promise<T>,
    timeoutMs: number,
    signal: AbortSignal,
  ): Promise<T> {
    for (let pauseMs = FIRST_PAUSE_MS; ; ) {
      await withDeadline(signal, timeoutMs, tooSlow, async (limited) => {
        while (this.#open >= waiting.limit) await once(this.#events, 'closed', { signal: limited });
      }).catch(() => signal.throwIfAborted());
      const result = await this.#try(logIn);
      if (!(result instanceof ServerFull)) {
        waiting.limit = Math.max(waiting.limit, this.#open);
        return result;
      }
      if (this.#wasOpenAt(performance.now()) && pauseMs < CLOSING_LASTS_MS) {
        await sleep(pauseMs, undefined, { signal }).catch(() => signal.throwIfAborted());
        pauseMs *= 2;
      } else [waiting.limit, pauseMs] = [Math.max(1, this.#open), FIRST_PAUSE_MS];
    }
  }

  /** Resolves to the server's refusal if our own sessions may be its cause. Any other refusal is thrown. */
  async #try<T extends Closable>(logIn: () => Promise<T>): Promise<T | ServerFull> {
    const beganAt = performance.now();
    this.#open += 1;
    try {
      const session = await logIn();
      void session.closed.then(() => {
        this.#lastClosedAt = performance.now();
        this.#release();
      });
      return session;
    } catch (error) {
      this.#release();
      if (error instanceof ServerFull && (this.#open > 0 || this.#wasOpenAt(beganAt))) return error;
      throw error;
    }
  }

  /** Whether the server may, at that time, have counted a session that we have closed by now. */
  #wasOpenAt(time: number): boolean {
    return time - this.#lastClosedAt < CLOSING_LASTS_MS;
  }

  #release(): void {
    this.#open -= 1;
    this.#events.emit('closed');
    this.#forgetLater();
  }

  #forgetLater(): void {
    clearTimeout(this.#forgetting);
    this.#forgetting = setTimeout(() => {
      if (this.#open === 0 && this.#waiting.size === 0) servers.delete(this.#address);
    }, CLOSING_LASTS_MS).unref();
  }
}

/** Calls `logIn`, which throws `ServerFull` if it is turned away. That is thrown on only if we hold no session there. */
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
