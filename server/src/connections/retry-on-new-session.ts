import type { Remote } from '../model/remote.ts';
import { NothingWrittenError, TransferError } from '../model/transfer-error.ts';

const REMOTE_ERROR_CODES = ['remote_error', 'connection_lost', 'stalled', 'bad_response'];

interface Renewal {
  /** Closes the reused session and logs in again. */
  logIn(): Promise<Remote>;
  /** Called when an operation that failed on the reused session has succeeded on the new one. */
  onRecovered(): void;
}

/**
 * Some partners accept only one file per session. An operation that fails on a reused session is therefore tried once
 * more on a new session, if it is safe to repeat.
 */
export function withRetryOnNewSession(reused: Remote, { logIn, onRecovered }: Renewal): Remote {
  async function runWithRetry<T>(
    signal: AbortSignal,
    work: (session: Remote) => Promise<T>,
    isSafe = (_error: Error) => true,
  ): Promise<T> {
    return work(reused).catch(async (error: unknown) => {
      if (
        signal.aborted ||
        !(error instanceof TransferError && REMOTE_ERROR_CODES.includes(error.code) && isSafe(error))
      )
        throw error;
      const fresh = await logIn().catch(() => Promise.reject(error));
      Object.assign(remote, fresh, { close: remote.close });
      const result = await work(fresh);
      onRecovered();
      return result;
    });
  }

  const remote: Remote = {
    ...reused,
    stat: (path, signal) => runWithRetry(signal, (session) => session.stat(path, signal)),
    list: (path, signal) => runWithRetry(signal, (session) => session.list(path, signal)),
    read: (path, range, signal) => runWithRetry(signal, (session) => session.read(path, range, signal)),
    stage: (draft, content, signal) => runWithRetry(signal, (session) => session.stage(draft, content, signal)),
    ...(reused.writeDirectly && {
      writeDirectly: (...call) =>
        runWithRetry(
          call[3],
          async (session) => (await session.writeDirectly?.(...call)) ?? 'taken',
          (error) => error instanceof NothingWrittenError,
        ),
    }),
  };
  return remote;
}
