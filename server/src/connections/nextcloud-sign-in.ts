import { randomUUID } from 'node:crypto';
import { connectionSettingsSchema, invalidField, MINUTE, Problem, SECOND, type SettingsOf } from '@towline/shared';
import { z } from 'zod';
import type { Actor } from '../accounts/can.ts';
import type { ConnectionRow } from '../db/schema.ts';
import type { SecretBox } from '../db/secret-box.ts';
import { withDeadline } from '../lib/abort.ts';
import { numberedName } from '../model/file-name.ts';
import { TransferError, tooSlow } from '../model/transfer-error.ts';
import type { QueueContext } from '../queue/transaction.ts';
import type { Network } from '../storage/remote/protocol.ts';
import type { DavAccount } from '../storage/webdav/dav-client.ts';
import { beginLogin, pollLogin } from '../storage/webdav/nextcloud-server.ts';
import { type ConnectionStore, openSettingsOf } from './connection-store.ts';

/** The same lifetime as Nextcloud's login flow. */
const TICKET_TTL_MS = 20 * MINUTE;
const REQUEST_TIMEOUT_MS = 30 * SECOND;

const ticketSchema = z.object({
  server: z.string(),
  token: z.string(),
  until: z.number(),
  /** The id of the connection that the sign-in creates or changes. */
  id: z.string(),
  /**
   * That connection's encrypted secrets when the sign-in started. If they have changed since, the sign-in is finished.
   */
  secrets: z.string().nullable(),
});

export function throwAsProblem(error: unknown): never {
  throw error instanceof TransferError ? new Problem('remote_failed', error.message) : error;
}

/** Adds a connection named "Nextcloud". If the name is taken, it is numbered. */
export async function addNextcloudConnection(
  connections: ConnectionStore,
  user: Actor,
  login: DavAccount,
  id?: string,
): Promise<ConnectionRow> {
  const takenNames = (await connections.all(user)).map(({ name }) => name.toLowerCase());
  let number = 0;
  while (takenNames.includes(numberedName('nextcloud', number))) number += 1;
  const settings = { type: 'webdav', name: numberedName('Nextcloud', number), ...login };
  return connections.add(user, connectionSettingsSchema.parse(settings), id);
}

/**
 * Creates a connection once the user grants access in their Nextcloud. Until then the client holds the flow's state in
 * encrypted form.
 */
export class NextcloudSignIn {
  readonly #queue: QueueContext;
  readonly #box: SecretBox;
  readonly #http: Network['http'];
  readonly #connections: ConnectionStore;

  constructor(queue: QueueContext, box: SecretBox, { http }: Network, connections: ConnectionStore) {
    this.#queue = queue;
    this.#box = box;
    this.#http = http;
    this.#connections = connections;
  }

  /** With `connectionId`, the new login is stored in that existing connection. */
  async begin(
    user: Actor,
    address: URL,
    connectionId: string | undefined,
    signal: AbortSignal,
  ): Promise<{ loginUrl: string; ticket: string }> {
    const row = connectionId ? await this.#connections.withId(user, 'manage', connectionId) : null;
    if (row && openSettingsOf(row).type !== 'webdav')
      throw invalidField('connection', 'This is not a Nextcloud connection.');
    const { loginUrl, ...flow } = await withDeadline(signal, REQUEST_TIMEOUT_MS, tooSlow, (deadlineSignal) =>
      beginLogin(this.#http, address, deadlineSignal),
    ).catch(throwAsProblem);
    const ticket = {
      ...flow,
      until: this.#queue.clock.now() + TICKET_TTL_MS,
      id: row?.id ?? randomUUID(),
      secrets: row?.secrets ?? null,
    };
    return { loginUrl, ticket: this.#box.seal(ticket, `sign-in ${user.id}`) };
  }

  /** Returns null until the user has granted access. It is safe to call again, even after it has succeeded. */
  async finish(user: Actor, sealed: string): Promise<ConnectionRow | null> {
    const ticket = this.#box.open(sealed, `sign-in ${user.id}`, ticketSchema);
    const row = (await this.#connections.all(user)).find(({ id }) => id === ticket?.id);
    if (row && row.secrets !== ticket?.secrets) return row;
    if (!ticket || ticket.until < this.#queue.clock.now() || (ticket.secrets && !row))
      throw new Problem('wrong_state', 'The Nextcloud sign-in has expired. Start it again.');
    // Nextcloud returns the password only once, so this request continues even if the caller disconnects.
    const login = await withDeadline(new AbortController().signal, REQUEST_TIMEOUT_MS, tooSlow, (signal) =>
      pollLogin(this.#http, ticket, signal),
    ).catch(throwAsProblem);
    if (!login) return null;
    if (row) {
      const before = openSettingsOf(row) as SettingsOf<'webdav'>;
      const isAccountIndependentUrl = before.url.startsWith(`${ticket.server}/remote.php/webdav/`);
      const isSameLogin = before.username === login.username && before.url.startsWith(`${ticket.server}/`);
      if (!isAccountIndependentUrl && !isSameLogin && !before.url.startsWith(login.url))
        throw new Problem(
          'wrong_state',
          `You granted access as ${login.username}, but "${row.name}" uses a different account. Sign in to Nextcloud as ${before.username} and try again.`,
        );
      await this.#connections.change(user, row.id, { ...before, ...login, url: before.url });
      return this.#connections.withId(user, 'see', row.id);
    }
    return addNextcloudConnection(this.#connections, user, login, ticket.id);
  }
}
