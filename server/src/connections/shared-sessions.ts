import type { ConnectionRow } from '../db/schema.ts';
import { orAborted } from '../lib/abort.ts';
import type { DeliverySession } from '../model/deliveries.ts';
import { TransferError } from '../model/transfer-error.ts';

/** `signal` aborts only if the session's last delivery does. `hasOthers` is true once a second delivery has joined. */
type OpenSession = (signal: AbortSignal, hasOthers: () => boolean) => Promise<DeliverySession>;

interface SharedSession {
  opening: Promise<DeliverySession>;
  stop: AbortController;
  users: number;
  hasOthers: boolean;
}

/** Gives a connection's overlapping deliveries one login and one session. The last delivery closes the session. */
export class SharedSessions {
  readonly #sessions = new Map<string, SharedSession>();

  async join(row: ConnectionRow, signal: AbortSignal, open: OpenSession): Promise<DeliverySession> {
    // A session that was opened before a change to the connection takes no further deliveries.
    const key = `${row.id} ${row.settings} ${row.secrets}`;
    const existing = this.#sessions.get(key);
    const stop = existing?.stop ?? new AbortController();
    const shared: SharedSession = existing ?? {
      opening: open(stop.signal, () => shared.hasOthers),
      stop,
      users: 0,
      hasOthers: false,
    };
    this.#sessions.set(key, shared);
    shared.users += 1;
    shared.hasOthers = Boolean(existing);

    let isClosed = false;
    const close = (): void => {
      if (isClosed) return;
      isClosed = true;
      if (--shared.users > 0) return;
      this.#sessions.delete(key);
      if (signal.aborted) stop.abort(signal.reason);
      shared.opening.then(
        ({ remote }) => remote.close(),
        () => {},
      );
    };
    try {
      const session = await orAborted(shared.opening, signal);
      return { ...session, remote: { ...session.remote, close } };
    } catch (error) {
      close();
      // A rejected login fails only the delivery that started the login. The other deliveries wait for the hold to end.
      const isHeld = existing && error instanceof TransferError && error.code === 'auth_failed';
      throw isHeld ? new TransferError('held', error.code, error.message) : error;
    }
  }
}
