import { setTimeout as sleep } from 'node:timers/promises';
import { isCollected, SECOND } from '@towline/shared';
import { withDeadline } from '../lib/abort.ts';
import type { Clock } from '../lib/clock.ts';
import type { DeliverySession } from '../model/deliveries.ts';
import type { Commit } from '../model/job.ts';
import type { Remote } from '../model/remote.ts';
import { tooSlow } from '../model/transfer-error.ts';
import { overlapsDeliveries } from '../queue/delivery-order.ts';
import { CLOSE_WAIT_MS, type ConnectionLogins, type LoginOptions } from './connection-logins.ts';
import { openSettingsOf } from './connection-store.ts';
import { type Sharing, withRetryOnNewSession } from './retry-on-new-session.ts';
import type { Session, SessionPool } from './session-pool.ts';
import { SharedSessions } from './shared-sessions.ts';

const RECHECK_AFTER_IDLE_MS = SECOND / 2;
const RECHECK_TIMEOUT_MS = 3 * SECOND;

interface OpenOptions extends Partial<LoginOptions> {
  keeps?: boolean;
  sharing?: Sharing;
}

/** Provides sessions of connections: from the pool if one is kept there, and otherwise from a new login. */
export class ConnectionGate {
  readonly #logins: ConnectionLogins;
  readonly #sessionPool: SessionPool;
  readonly #clock: Clock;
  readonly #sharedSessions = new SharedSessions();

  constructor(logins: ConnectionLogins, sessionPool: SessionPool, clock: Clock) {
    this.#logins = logins;
    this.#sessionPool = sessionPool;
    this.#clock = clock;
  }

  /** Deliveries that may overlap share one session. */
  async openToDeliver(connectionId: string, signal: AbortSignal, newFile?: Commit): Promise<DeliverySession> {
    const row = await this.#logins.usableRow(connectionId);
    if (!overlapsDeliveries(openSettingsOf(row))) return this.open(connectionId, signal, { toDeliver: true, newFile });
    const isSerial = (): boolean => this.#sessionPool.isReuseDisabled(connectionId);
    return this.#sharedSessions.join(row, signal, (sharedSignal, hasOthers) =>
      this.open(connectionId, sharedSignal, { toDeliver: true, sharing: { hasOthers, isSerial } }),
    );
  }

  /** Opens a session. Closing the returned remote puts the session back in the pool, unless the signal has aborted. */
  async open(
    connectionId: string,
    signal: AbortSignal,
    { toDeliver = false, keeps = true, waitsBriefly = false, sharing, newFile }: OpenOptions = {},
  ): Promise<DeliverySession> {
    const logIn = (): Promise<Session> =>
      this.#logins.logIn(connectionId, signal, { toDeliver, waitsBriefly, newFile });
    const reused = await this.#takePooledSession(connectionId, toDeliver, signal);
    let session = reused ?? (await logIn());
    const settings = openSettingsOf(session.row);
    const isDirect = Boolean(settings.direct && session.remote.writeDirectly);
    const details = { marker: settings.marker, isDirect, isCollected: isCollected(settings) };
    if (!session.remote.isIdle) return { ...details, remote: session.remote };

    let isClosed = false;
    const close = (): void => {
      if (isClosed) return;
      isClosed = true;
      if (keeps && !signal.aborted) this.#sessionPool.keep(session);
      else session.remote.close();
    };
    const renewal = {
      isReused: reused !== null,
      sharing,
      logIn: async (): Promise<Remote> => {
        session.remote.close();
        await sleep(CLOSE_WAIT_MS);
        const fresh = await logIn();
        if (!isClosed && fresh.row.settings === session.row.settings) {
          session = fresh;
          return fresh.remote;
        }
        fresh.remote.close();
        throw new Error('The session is no longer needed, or the connection settings have changed.');
      },
      onRecovered: () => this.#sessionPool.disableReuse(connectionId),
    };
    const remote = { ...session.remote, close };
    return { ...details, remote: reused || sharing ? withRetryOnNewSession(remote, renewal) : remote };
  }

  async use<T>(connectionId: string, signal: AbortSignal, work: (remote: Remote) => Promise<T>): Promise<T> {
    const { remote } = await this.open(connectionId, signal, { keeps: false, waitsBriefly: true });
    return work(remote).finally(() => remote.close());
  }

  /**
   * Takes a session from the pool. A session that has been idle for a while is first checked: its socket must work and
   * its root folder must exist.
   */
  async #takePooledSession(connectionId: string, toDeliver: boolean, signal: AbortSignal): Promise<Session | null> {
    const pooled =
      this.#sessionPool.has(connectionId) && this.#sessionPool.take(await this.#logins.usableRow(connectionId));
    if (!pooled) return null;
    if ((pooled.isReadyToDeliver || !toDeliver) && this.#clock.now() - pooled.since < RECHECK_AFTER_IDLE_MS)
      return pooled;
    const root = await withDeadline(signal, RECHECK_TIMEOUT_MS, tooSlow, (deadlineSignal) =>
      pooled.remote.stat('', deadlineSignal),
    ).catch(() => null);
    if (root?.kind === 'folder') return { ...pooled, isReadyToDeliver: true };
    pooled.remote.close();
    return null;
  }
}
