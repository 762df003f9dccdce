import type { ConnectionRow } from '../db/schema.ts';
import { type CancelTimer, type Clock, MINUTE, SECOND } from '../lib/clock.ts';
import type { Remote } from '../model/remote.ts';

/** The idle time is short, because some partners process their files only when the session ends. */
const IDLE_TIMEOUT_MS = 3 * SECOND;
/**
 * The idle time is even shorter with several nodes: another node cannot close this node's session, and the partner may
 * allow only one.
 */
const CLUSTER_IDLE_TIMEOUT_MS = SECOND / 4;
const REUSE_DISABLED_FOR_MS = 60 * MINUTE;
const MAX_AGE_MS = 5 * MINUTE;

export interface Session {
  remote: Remote;
  /** The connection's row at the time of the login. */
  row: ConnectionRow;
  openedAt: number;
  /** True if the session's root folder has passed the check that a delivery requires. */
  isReadyToDeliver: boolean;
}

type PooledSession = Session & { since: number; cancel: CancelTimer };

/**
 * Keeps idle sessions open briefly for their connection's next transfer, because logins are slow and partners count
 * them.
 */
export class SessionPool {
  readonly #clock: Clock;
  readonly #shutdown: AbortSignal;
  readonly #hasPeers: () => boolean;
  readonly #sessions = new Set<PooledSession>();
  /** Keyed by connection id. */
  readonly #reuseDisabledUntil = new Map<string, number>();

  constructor(clock: Clock, shutdown: AbortSignal, hasPeers: () => boolean) {
    this.#hasPeers = hasPeers;
    this.#clock = clock;
    this.#shutdown = shutdown;
    shutdown.addEventListener('abort', () => this.closeWhere(() => true));
  }

  /** Adds a session to the pool, or closes it if it cannot be reused. */
  keep(session: Session): void {
    const since = this.#clock.now();
    if (
      this.#shutdown.aborted ||
      this.isReuseDisabled(session.row.id) ||
      !session.remote.isIdle?.() ||
      since - session.openedAt > MAX_AGE_MS
    ) {
      session.remote.close();
      return;
    }
    const pooled: PooledSession = {
      ...session,
      since,
      cancel: this.#clock.after(this.#hasPeers() ? CLUSTER_IDLE_TIMEOUT_MS : IDLE_TIMEOUT_MS, () =>
        this.closeWhere((candidate) => candidate === pooled),
      ),
    };
    this.#sessions.add(pooled);
  }

  /**
   * Temporarily stops pooling a connection's sessions. Called when an operation failed on a reused session and then
   * succeeded on a new one.
   */
  disableReuse(connectionId: string): void {
    this.#reuseDisabledUntil.set(connectionId, this.#clock.now() + REUSE_DISABLED_FOR_MS);
    this.closeWhere(({ row }) => row.id === connectionId);
  }

  isReuseDisabled(connectionId: string): boolean {
    return this.#clock.now() < (this.#reuseDisabledUntil.get(connectionId) ?? 0);
  }

  has(connectionId: string): boolean {
    return [...this.#sessions].some(({ row }) => row.id === connectionId);
  }

  /**
   * Removes and returns the connection's most recently used session. Sessions that were opened before a change to the
   * connection are closed.
   */
  take({ id, settings, secrets }: ConnectionRow): (Session & { since: number }) | undefined {
    this.closeWhere(
      ({ row, remote }) =>
        row.id === id && (row.settings !== settings || row.secrets !== secrets || !remote.isIdle?.()),
    );
    const pooled = [...this.#sessions].findLast(({ row }) => row.id === id);
    pooled?.cancel();
    return pooled && this.#sessions.delete(pooled) ? pooled : undefined;
  }

  /** Closes the pooled sessions that match. Returns whether there were any. */
  closeWhere(matches: (session: Session) => boolean): boolean {
    const matching = [...this.#sessions].filter(matches);
    for (const pooled of matching) {
      this.#sessions.delete(pooled);
      pooled.cancel();
      pooled.remote.close();
    }
    return matching.length > 0;
  }
}
