import { type Connection, type connectionEndpoints, Problem } from '@towline/shared';
import type { Actor } from '../../../accounts/can.ts';
import { checkUsable } from '../../../connections/connection-settings.ts';
import { openSettingsOf } from '../../../connections/connection-store.ts';
import type { ConnectionRow } from '../../../db/schema.ts';
import { sortedPage } from '../../../files/folder-order.ts';
import { isoTime } from '../../../lib/clock.ts';
import { listingProblem, type Remote } from '../../../model/remote.ts';
import { TransferError } from '../../../model/transfer-error.ts';
import type { Services } from '../../services.ts';
import { disconnectSignal, type RoutesFor } from '../route.ts';

export function connectionRoutes({
  connections,
  gate,
  connectionLogins,
  nextcloud,
  mounts,
}: Services): RoutesFor<typeof connectionEndpoints> {
  async function withRemote<T>(
    user: Actor,
    id: string,
    signal: AbortSignal,
    work: (remote: Remote) => Promise<T>,
  ): Promise<T> {
    const row = await connections.withId(user, 'operate', id);
    return gate.use(row.id, signal, work).catch((error: unknown) => {
      throw error instanceof TransferError ? new Problem('remote_failed', error.message) : error;
    });
  }

  async function afterSave(user: Actor, row: ConnectionRow): Promise<Connection> {
    await mounts.remember(row);
    return connections.present(user, row);
  }

  return {
    listConnections: async ({ user }) => ({
      items: (await connections.all(user)).map((row) => connections.present(user, row)),
    }),
    addConnection: async ({ user, body }) =>
      afterSave(user, await connections.add(user, connections.unsealGeneratedKey(user, body))),
    getConnection: async ({ user, id }) => connections.present(user, await connections.withId(user, 'see', id)),
    async changeConnection({ user, id, body }) {
      await connections.change(user, id, connections.unsealGeneratedKey(user, body));
      return afterSave(user, await connections.withId(user, 'see', id));
    },
    removeConnection: ({ user, id }) => connections.remove(user, id),
    generateKey: ({ user, body }) => connections.generateKey(user, body.type),
    async testNewConnection({ user, body, response }) {
      checkUsable(user, body, 'test');
      return connectionLogins.test(connections.unsealGeneratedKey(user, body), disconnectSignal(response));
    },
    async testConnection({ user, id, body, response }) {
      const row = await connections.withId(user, body.settings ? 'manage' : 'operate', id);
      const settings = connections.mergeStoredSecrets(
        row,
        connections.unsealGeneratedKey(user, body.settings ?? openSettingsOf(row)),
      );
      checkUsable(user, settings, 'test', connections.approvedSettings(user, row));
      return connectionLogins.test(settings, disconnectSignal(response), row);
    },
    beginNextcloudSignIn: ({ user, body, response }) =>
      nextcloud.begin(user, body.address, body.connection, disconnectSignal(response)),
    async finishNextcloudSignIn({ user, body }) {
      const row = await nextcloud.finish(user, body.ticket);
      return { connection: row && connections.present(user, row) };
    },
    makeConnectionFolder({ user, id, body, response }) {
      const signal = disconnectSignal(response);
      return withRemote(user, id, signal, async (remote) => remote.makeFolder?.(body.path, signal));
    },
    async browseConnection({ user, id, query, response }) {
      const signal = disconnectSignal(response);
      const listing = await withRemote(user, id, signal, (remote) => remote.list(query.path, signal));
      if (!listing) throw new Problem('not_found', 'This folder does not exist on the connection.');
      const { items, total } = await sortedPage(listing.entries, query.offset, query.limit);
      const problem = listingProblem(listing);
      return {
        total,
        ...(problem && { problem }),
        items: items.map(({ name, kind, size, modifiedAt }) => ({
          name,
          kind,
          size: kind === 'file' ? size : null,
          modifiedAt: isoTime(modifiedAt),
        })),
      };
    },
  };
}
