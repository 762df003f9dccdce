import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ConnectionSettings, type ConnectionTest, failureSchema, SECOND } from '@towline/shared';
import { fromJson } from '../db/json.ts';
import type { ConnectionRow } from '../db/schema.ts';
import { withDeadline } from '../lib/abort.ts';
import type { WithLock } from '../lib/named-mutex.ts';
import type { Commit } from '../model/job.ts';
import { type Remote, rootMissing } from '../model/remote.ts';
import { isRemoteRejection, TransferError, UnknownServerError } from '../model/transfer-error.ts';
import type { QueueContext } from '../queue/transaction.ts';
import { protocolOf } from '../storage/protocols.ts';
import type { Network } from '../storage/remote/protocol.ts';
import { withDirectAdvice } from '../storage/remote/rights.ts';
import { haveSame, mayConnect, usesTemporaryFiles } from './connection-settings.ts';
import {
  type ConnectionStore,
  type ConnectionWithOwner,
  findConnectionWithOwner,
  openSettingsOf,
} from './connection-store.ts';
import { holdConnection } from './hold-connection.ts';
import type { Mounts } from './mounts.ts';
import type { Session, SessionPool } from './session-pool.ts';
import { buildTestReport } from './test-report.ts';

/** The time that a server gets to notice a closed session, before the next login. */
export const CLOSE_WAIT_MS = 150;
/** A transfer waits indefinitely for a free session. A test, browsing and a feed's check wait only this long. */
const BRIEF_SESSION_WAIT = { maxSessionWaitMs: 15 * SECOND };

export interface LoginOptions {
  toDeliver: boolean;
  waitsBriefly: boolean;
  /** The file whose lookup may replace the check of the root. */
  newFile: Commit | undefined;
}

function loginBusyError(): TransferError {
  const message =
    'Another login to this connection is still waiting for the remote server. The server may have reached its session limit.';
  return new TransferError('transient', 'unreachable', message);
}

/**
 * Every login to a connection goes through here, one at a time. A rejected login is therefore tried only once and
 * cannot lock the account.
 */
export class ConnectionLogins {
  readonly #queue: QueueContext;
  readonly #store: ConnectionStore;
  readonly #network: Network;
  readonly #withLock: WithLock;
  readonly #sessionPool: SessionPool;
  readonly #mounts: Mounts;

  constructor(
    queue: QueueContext,
    store: ConnectionStore,
    network: Network,
    withLock: WithLock,
    sessionPool: SessionPool,
    mounts: Mounts,
  ) {
    this.#queue = queue;
    this.#store = store;
    this.#network = network;
    this.#withLock = withLock;
    this.#sessionPool = sessionPool;
    this.#mounts = mounts;
  }

  logIn(
    connectionId: string,
    signal: AbortSignal,
    { toDeliver, waitsBriefly, newFile }: LoginOptions,
  ): Promise<Session> {
    const network = { ...this.#network, ...(waitsBriefly && BRIEF_SESSION_WAIT) };
    return this.#withLoginLock(connectionId, network, signal, () =>
      this.#openSession(connectionId, toDeliver, network, signal, newFile),
    );
  }

  /**
   * Tests the settings on request, even if the connection is on hold. If the stored login of `row` succeeds, the hold
   * ends.
   */
  async test(settings: ConnectionSettings, signal: AbortSignal, row?: ConnectionRow): Promise<ConnectionTest> {
    const stored = row && this.#store.isStoredLogin(row, settings) ? row : undefined;
    try {
      const report = await this.#probe(settings, signal, stored);
      if (stored?.held) await this.#store.release(stored);
      const holdMessage = stored
        ? ' The connection is no longer on hold.'
        : ' Save these settings to take the connection off hold.';
      return { ...report, message: report.message + (row?.held ? holdMessage : '') };
    } catch (error) {
      if (!(error instanceof TransferError)) throw error;
      const hostKey = error instanceof UnknownServerError ? error.seen : null;
      return { ok: false, message: error.message, hostKey, rights: null };
    }
  }

  /**
   * Resolves only if the login is proven to work. A server that rejects every operation may be rejecting the login
   * itself.
   */
  async #probe(settings: ConnectionSettings, signal: AbortSignal, stored?: ConnectionRow): Promise<ConnectionTest> {
    let rejection: TransferError | undefined;
    const remote = await this.#connect(
      settings,
      { ...this.#network, ...BRIEF_SESSION_WAIT },
      signal,
      stored,
      (error) => {
        rejection = error;
      },
    );
    try {
      const probeResult = await remote.probe(randomUUID().slice(0, 8), settings.direct, signal);
      if (!rejection || probeResult.write !== false || probeResult.list || protocolOf(settings).hasLoginStep)
        return buildTestReport(settings, probeResult);
      if (stored) await this.#store.recordLogin(stored, rejection.toFailure());
      throw rejection;
    } finally {
      remote.close();
    }
  }

  /**
   * Runs `logIn` under the connection's login lock. A login holds the lock while it waits for a free session, so the
   * limit on that wait also applies to waiting for the lock.
   */
  async #withLoginLock(
    connectionId: string,
    { maxSessionWaitMs }: Network,
    signal: AbortSignal,
    logIn: () => Promise<Session>,
  ): Promise<Session> {
    const name = `login ${connectionId}`;
    if (!maxSessionWaitMs) return this.#withLock(name, signal, logIn);
    let startedLogin: Promise<Session> | undefined;
    return withDeadline(
      signal,
      maxSessionWaitMs,
      loginBusyError,
      (deadlineSignal) => this.#withLock(name, deadlineSignal, () => (startedLogin = logIn())),
      // A login that has started reports its own result, even after the deadline.
    ).catch((error: unknown) => startedLogin ?? Promise.reject(error));
  }

  async usableRow(connectionId: string): Promise<ConnectionWithOwner> {
    const row = await findConnectionWithOwner(this.#queue.database.read, connectionId);
    if (!row) throw new TransferError('permanent', 'remote_error', 'The connection has been removed.');
    const held = fromJson(row.held, failureSchema);
    // A hold for a missing disk does not block opening. Unlike a login, trying a disk is harmless, and the disk may be
    // back before the hold ends.
    if (held && held.code !== 'disk_missing') throw new TransferError('held', held.code, held.message);
    return row;
  }

  async #openSession(
    connectionId: string,
    toDeliver: boolean,
    network: Network,
    signal: AbortSignal,
    newFile?: Commit,
  ): Promise<Session> {
    const row = await this.usableRow(connectionId);
    try {
      const settings = this.#store.settingsOf(row);
      if (!mayConnect(row, settings))
        throw new TransferError('permanent', 'remote_error', 'Only an admin can use a server folder.');
      const onHiddenRoot = (error: TransferError): void => {
        if (!usesTemporaryFiles(settings)) throw error;
        if (settings.direct) return;
        if (toDeliver) throw withDirectAdvice(error);
        if (!protocolOf(settings).hasLoginStep) throw error;
      };
      const remote = await this.#connect(settings, network, signal, row, onHiddenRoot, newFile);
      return { remote, row, openedAt: this.#queue.clock.now(), isReadyToDeliver: toDeliver };
    } catch (error) {
      if (!(error instanceof TransferError && error.code === 'auth_failed')) throw error;
      const rejection = new TransferError(
        'permanent',
        'auth_failed',
        `${error.message} The connection "${row.name}" is on hold until you fix its login under Connections.`,
      );
      await holdConnection(this.#queue, row, { ...rejection.toFailure(), permanent: false });
      throw rejection;
    }
  }

  /**
   * Opens the remote and stats its root, or else the path of `newFile`. That request also verifies the login for
   * protocols that have no separate login step.
   */
  async #connect(
    settings: ConnectionSettings,
    network: Network,
    signal: AbortSignal,
    stored: ConnectionRow | undefined,
    onHiddenRoot: (rejection: TransferError) => void,
    newFile?: Commit,
  ): Promise<Remote> {
    // Close a pooled session of the same account first, because the partner may allow only one session per account.
    if (this.#sessionPool.closeWhere(({ row }) => haveSame('account', openSettingsOf(row), settings)))
      await sleep(CLOSE_WAIT_MS);
    let remote: Remote | undefined;
    try {
      // The mount is checked after opening, because an open folder detects by itself if its disk disappears later.
      const checkMounted = async (): Promise<void> => stored && this.#mounts.check(stored);
      remote = await protocolOf(settings).open(settings, network, signal).finally(checkMounted);
      const isUsable =
        (newFile && (await remote.lookAhead?.(newFile.wanted, newFile.size, signal))) ||
        (await remote.stat('', signal).then(
          (root) => root?.kind === 'folder',
          (error: unknown) => {
            if (!isRemoteRejection(error)) throw error;
            onHiddenRoot(error);
            return true;
          },
        ));
      if (!isUsable) throw rootMissing();
      if (stored) await this.#store.recordLogin(stored, null);
      return remote;
    } catch (error) {
      remote?.close();
      if (stored && error instanceof TransferError && error.kind !== 'held')
        await this.#store.recordLogin(stored, error.toFailure());
      throw error;
    }
  }
}
