import { orAborted } from '../lib/abort.ts';
import type { Remote, RemoteBytes } from '../model/remote.ts';
import { NothingWrittenError, TransferError } from '../model/transfer-error.ts';
import { createOperationLock } from './operation-lock.ts';

const REMOTE_ERROR_CODES = ['remote_error', 'connection_lost', 'stalled', 'bad_response'];

export interface Sharing {
  /** Whether more than one delivery has used the session. */
  hasOthers(): boolean;
  /** Whether the server must get one operation at a time. */
  isSerial(): boolean;
}

interface Renewal {
  /** Whether the first session came from the pool. */
  isReused: boolean;
  /** Set if several deliveries may use the session at once. */
  sharing: Sharing | undefined;
  /** Closes the current session and logs in again. */
  logIn(): Promise<Remote>;
  /** Called when an operation that failed on a used session has succeeded on the new one. */
  onRecovered(): void;
}

interface Operation<T> {
  /** Whether the operation may be repeated after this error. */
  isSafe?(error: Error): boolean;
  /** Takes over the release of the lock, for a result that goes on using the session. */
  hold?(result: T, release: () => void): T;
}

const NEVER_REPEATED = { isSafe: (): boolean => false };
const REPEATED_IF_NOTHING_WRITTEN = { isSafe: (error: Error): boolean => error instanceof NothingWrittenError };
const HELD_UNTIL_CLOSED: Operation<RemoteBytes> = {
  hold: (bytes, release) => ({
    ...bytes,
    close() {
      bytes.close();
      release();
    },
  }),
};

/**
 * Some partners accept only one file per session, or only one open file at a time. An operation that fails on a reused
 * or shared session is therefore tried once more on a new session, if it is safe to repeat. The retry waits for the
 * other operations and then runs alone, so that the new login interrupts none of them.
 */
export function withRetryOnNewSession(first: Remote, { isReused, sharing, logIn, onRecovered }: Renewal): Remote {
  const acquire = createOperationLock();
  let current = Promise.resolve(first);
  let hasLoginFailed = false;

  /** If the login fails, the closed session stays current, and its operations report a lost connection. */
  function renew(closed: Remote): Promise<Remote> {
    current = logIn().catch(() => {
      hasLoginFailed = true;
      return closed;
    });
    return current;
  }

  async function run<T>(
    signal: AbortSignal,
    work: (session: Remote) => Promise<T>,
    { isSafe = () => true, hold }: Operation<T> = {},
  ): Promise<T> {
    async function withLock(isExclusive: boolean, task: (session: Remote) => Promise<T>): Promise<T> {
      const release = await acquire(isExclusive, signal);
      const result = orAborted(current, signal).then(task);
      if (!hold) return result.finally(release);
      result.catch(release);
      return hold(await result, release);
    }

    function throwUnlessRepeatable(error: unknown, session: Remote | undefined): void {
      const isUsed = (isReused && session === first) || sharing?.hasOthers();
      const isRemoteError = error instanceof TransferError && REMOTE_ERROR_CODES.includes(error.code);
      if (signal.aborted || hasLoginFailed || !isUsed || !isRemoteError || !isSafe(error)) throw error;
    }

    async function retryOnNewSession(error: unknown, session: Remote): Promise<T> {
      throwUnlessRepeatable(error, session);
      const fresh = await orAborted(renew(session), signal);
      if (hasLoginFailed) throw error;
      const result = await work(fresh);
      onRecovered();
      return result;
    }

    let failedSession: Remote | undefined;
    return withLock(sharing?.isSerial() ?? false, (session) => {
      failedSession = session;
      return work(session);
    }).catch((error: unknown) => {
      throwUnlessRepeatable(error, failedSession);
      // Another operation may have logged in again meanwhile. That session is tried before a further login.
      return withLock(true, (session) =>
        session === failedSession
          ? retryOnNewSession(error, session)
          : work(session).catch((secondError: unknown) => retryOnNewSession(secondError, session)),
      );
    });
  }

  return {
    ...first,
    stat: (path, signal) => run(signal, (session) => session.stat(path, signal)),
    list: (path, signal) => run(signal, (session) => session.list(path, signal)),
    read: (path, range, signal) =>
      run(signal, (session) => session.read(path, range, signal), sharing && HELD_UNTIL_CLOSED),
    stage: (draft, content, signal) => run(signal, (session) => session.stage(draft, content, signal)),
    publish: (...call) => run(call[3], (session) => session.publish(...call), REPEATED_IF_NOTHING_WRITTEN),
    probe: (...call) => run(call[2], (session) => session.probe(...call), NEVER_REPEATED),
    discard: (...call) => run(call[1], (session) => session.discard(...call), NEVER_REPEATED),
    remove: (...call) => run(call[1], (session) => session.remove(...call), NEVER_REPEATED),
    move: (...call) => run(call[2], (session) => session.move(...call), NEVER_REPEATED),
    writeEmpty: (...call) => run(call[1], (session) => session.writeEmpty(...call), NEVER_REPEATED),
    ...(first.makeFolder && {
      makeFolder: (...call) => run(call[1], async (session) => session.makeFolder?.(...call), NEVER_REPEATED),
    }),
    ...(first.writeDirectly && {
      writeDirectly: (...call) =>
        run(
          call[3],
          async (session) => (await session.writeDirectly?.(...call)) ?? 'taken',
          REPEATED_IF_NOTHING_WRITTEN,
        ),
    }),
  };
}
