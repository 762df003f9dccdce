import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ConnectionSettings, type ConnectionTest, failureSchema, SECOND } from '@towline/shared';
import type { DeliverySession } from '../../core/deliveries.ts';
import type { Remote, RemoteEntry } from '../../core/remote.ts';
import { isRefusal, TransferError, tooSlow, UnknownServer } from '../../core/transfer-error.ts';
import { fromJson } from '../../db/json.ts';
import type { ConnectionRow, UserRow } from '../../db/schema.ts';
import { withDeadline } from '../../lib/abort.ts';
import type { InTurn } from '../../lib/turns.ts';
import { holdConnection } from '../../queue/hold-connection.ts';
import type { QueueContext } from '../../queue/transaction.ts';
import type { Network } from '../../remotes/common/protocol.ts';
import { withDirectAdvice } from '../../remotes/common/rights.ts';
import { protocolOf } from '../../remotes/registry.ts';
import type { Mounts } from '../local/mounts.ts';
import { haveSame, mayConnect, usesTemporaryFiles } from './connection-settings.ts';
import { type ConnectionStore, openSettingsOf } from './connection-store.ts';
import type { KeptSessions, Session } from './kept-sessions.ts';
import { withSecondChance } from './second-chance.ts';
import { reportOn } from './test-report.ts';

const CLOSES_WITHIN_MS = 150;
const TRUSTED_FOR_MS = SECOND / 2;
const ANSWERS_WITHIN_MS = 3 * SECOND;
/** A transfer waits for a free session as long as it takes, but a test, browsing and a feed's look do not. */
const BRIEF_SESSION_WAIT = { maxSessionWaitMs: 15 * SECOND };

function loginIsBusy(): TransferError {
  const message = 'Another login to this connection is still waiting for the server, which may have no free session.';
  return new TransferError('transient', 'unreachable', message);
}

/** Every login to a connection passes here, one at a time, so that a refused one is tried once and cannot lock the account. */
export class ConnectionGate {
  readonly #queue: QueueContext;
  readonly #store: ConnectionStore;
  readonly #network: Network;
  readonly #inTurn: InTurn;
  readonly #kept: KeptSessions;
  readonly #mounts: Mounts;

  constructor(
    queue: QueueContext,
    store: ConnectionStore,
    network: Network,
    inTurn: InTurn,
    kept: KeptSessions,
    mounts: Mounts,
  ) {
    this.#mounts = mounts;
    this.#kept = kept;
    this.#inTurn = inTurn;
    this.#queue = queue;
    this.#store = store;
    this.#network = network;
  }

  /** Closing it keeps the session for the next caller, unless the signal has aborted. */
  async open(
    connectionId: string,
    signal: AbortSignal,
    { toDeliver = false, keeps = true, waitsBriefly = false } = {},
  ): Promise<DeliverySession> {
    const network = { ...this.#network, ...(waitsBriefly && BRIEF_SESSION_WAIT) };
    const logIn = (): Promise<Session> =>
      this.#inLoginTurn(connectionId, network, signal, () => this.#login(connectionId, toDeliver, network, signal));
    const used = await this.#resume(connectionId, toDeliver, signal);
    let session = used ?? (await logIn());
    const { marker, direct } = openSettingsOf(session.row);
    const details = { marker, isDirect: Boolean(direct && session.remote.writeDirectly) };
    if (!session.remote.isIdle) return { ...details, remote: session.remote };

    let isClosed = false;
    const close = (): void => {
      if (isClosed) return;
      isClosed = true;
      if (keeps && !signal.aborted) this.#kept.keep(session);
      else session.remote.close();
    };
    const renewal = {
      logIn: async (): Promise<Remote> => {
        session.remote.close();
        await sleep(CLOSES_WITHIN_MS);
        const fresh = await logIn();
        if (!isClosed && fresh.row.settings === session.row.settings) {
          session = fresh;
          return fresh.remote;
        }
        fresh.remote.close();
        throw new Error('The session is not wanted any more, or would lead elsewhere.');
      },
      hasHelped: () => this.#kept.shun(connectionId),
    };
    const remote = { ...session.remote, close };
    return { ...details, remote: used ? withSecondChance(remote, renewal) : remote };
  }

  async use<T>(connectionId: string, signal: AbortSignal, work: (remote: Remote) => Promise<T>): Promise<T> {
    const { remote } = await this.open(connectionId, signal, { keeps: false, waitsBriefly: true });
    return work(remote).finally(() => remote.close());
  }

  /** A deliberate try, which a hold does not stop. If it proves the stored login of `row`, the hold ends. */
  async test(settings: ConnectionSettings, signal: AbortSignal, row?: ConnectionRow): Promise<ConnectionTest> {
    const stored = row && this.#store.isStoredLogin(row, settings) ? row : undefined;
    try {
      const report = await this.#probe(settings, signal, stored);
      if (stored?.held) await this.#store.release(stored);
      const hold = stored ? ' The hold has ended.' : ' Save these settings to end the hold.';
      return { ...report, message: report.message + (row?.held ? hold : '') };
    } catch (error) {
      if (!(error instanceof TransferError)) throw error;
      const hostKey = error instanceof UnknownServer ? error.seen : null;
      return { ok: false, message: error.message, hostKey, rights: null };
    }
  }

  /** Resolves only if the login is proven. A server that refuses everything may be refusing the login. */
  async #probe(settings: ConnectionSettings, signal: AbortSignal, stored?: ConnectionRow): Promise<ConnectionTest> {
    let refusal: TransferError | undefined;
    const remote = await this.#connect(
      settings,
      { ...this.#network, ...BRIEF_SESSION_WAIT },
      signal,
      stored,
      (error) => {
        refusal = error;
      },
    );
    try {
      const findings = await remote.probe(randomUUID().slice(0, 8), settings.direct, signal);
      if (!refusal || findings.write !== false || findings.list || protocolOf(settings).hasLoginStep)
        return reportOn(settings, findings);
      if (stored) await this.#store.noteLogin(stored, refusal.toFailure());
      throw refusal;
    } finally {
      remote.close();
    }
  }

  /** A login that waits for a free session keeps its turn, so a limit on that wait also limits the wait for the turn. */
  async #inLoginTurn(
    connectionId: string,
    { maxSessionWaitMs }: Network,
    signal: AbortSignal,
    logIn: () => Promise<Session>,
  ): Promise<Session> {
    const name = `login ${connectionId}`;
    if (!maxSessionWaitMs) return this.#inTurn(name, signal, logIn);
    let ownLogin: Promise<Session> | undefined;
    return withDeadline(
      signal,
      maxSessionWaitMs,
      loginIsBusy,
      (waiting) => this.#inTurn(name, waiting, () => (ownLogin = logIn())),
      // A login that has begun reports its own failure, also past the deadline.
    ).catch((error: unknown) => ownLogin ?? Promise.reject(error));
  }

  /** One that has waited a while must first show that its line and its folder are still there. */
  async #resume(connectionId: string, toDeliver: boolean, signal: AbortSignal): Promise<Session | null> {
    const kept = this.#kept.has(connectionId) && this.#kept.take(await this.#usableRow(connectionId));
    if (!kept) return null;
    if ((kept.isFitToDeliver || !toDeliver) && this.#queue.clock.now() - kept.since < TRUSTED_FOR_MS) return kept;
    const root = await withDeadline(signal, ANSWERS_WITHIN_MS, tooSlow, (limited) =>
      kept.remote.stat('', limited),
    ).catch(() => null);
    if (root?.kind === 'folder') return { ...kept, isFitToDeliver: true };
    kept.remote.close();
    return null;
  }

  async #usableRow(connectionId: string): Promise<ConnectionRow & Pick<UserRow, 'admin' | 'is_team'>> {
    const row = await this.#queue.database.read
      .selectFrom('connections')
      .innerJoin('users', 'users.id', 'connections.owner_id')
      .selectAll('connections')
      .select(['admin', 'is_team'])
      .where('connections.id', '=', connectionId)
      .executeTakeFirst();
    if (!row) throw new TransferError('permanent', 'remote_error', 'The connection has been removed.');
    const held = fromJson(row.held, failureSchema);
    // Unlike a login, a disk can be tried without harm, and it may be back before its hold has ended.
    if (held && held.code !== 'disk_missing') throw new TransferError('held', held.code, held.message);
    return row;
  }

  async #login(connectionId: string, toDeliver: boolean, network: Network, signal: AbortSignal): Promise<Session> {
    const row = await this.#usableRow(connectionId);
    try {
      const settings = this.#store.settingsOf(row);
      if (!mayConnect(row, settings))
        throw new TransferError('permanent', 'remote_error', "Only an admin can use one of the server's folders.");
      const remote = await this.#connect(settings, network, signal, row, (error) => {
        if (!usesTemporaryFiles(settings)) throw error;
        if (settings.direct) return;
        if (toDeliver) throw withDirectAdvice(error);
        if (!protocolOf(settings).hasLoginStep) throw error;
      });
      return { remote, row, openedAt: this.#queue.clock.now(), isFitToDeliver: toDeliver };
    } catch (error) {
      if (!(error instanceof TransferError && error.code === 'auth_failed')) throw error;
      const refusal = new TransferError(
        'permanent',
        'auth_failed',
        `${error.message} "${row.name}" is on hold until its login is mended under Connections.`,
      );
      await holdConnection(this.#queue, row, { ...refusal.toFailure(), permanent: false });
      throw refusal;
    }
  }

  /** Looking at the root proves the login also for protocols that have no step of their own for it. */
  async #connect(
    settings: ConnectionSettings,
    network: Network,
    signal: AbortSignal,
    stored: ConnectionRow | undefined,
    onHiddenRoot: (refusal: TransferError) => void,
  ): Promise<Remote> {
    // The partner may allow the account only one session.
    if (this.#kept.end(({ row }) => haveSame('account', openSettingsOf(row), settings))) await sleep(CLOSES_WITHIN_MS);
    let remote: Remote | undefined;
    try {
      // Checked after opening, since an open folder notices by itself if its disk goes later.
      const checkMounted = async (): Promise<void> => stored && this.#mounts.check(stored);
      remote = await protocolOf(settings).open(settings, network, signal).finally(checkMounted);
      const root = await remote.stat('', signal).catch((error: unknown): Pick<RemoteEntry, 'kind'> => {
        if (!isRefusal(error)) throw error;
        onHiddenRoot(error);
        return { kind: 'folder' };
      });
      if (root?.kind !== 'folder')
        throw new TransferError(
          'transient',
          'remote_error',
          "The login works, but the connection's folder is not there. Check its path.",
        );
      if (stored) await this.#store.noteLogin(stored, null);
      return remote;
    } catch (error) {
      remote?.close();
      if (stored && error instanceof TransferError && error.kind !== 'held')
        await this.#store.noteLogin(stored, error.toFailure());
      throw error;
    }
  }
}
