import type { Group, groupEndpoints } from '@towline/shared';
import type { Actor } from '../../../accounts/can.ts';
import type { GroupAction } from '../../../queue/group-actions.ts';
import type { Services } from '../../services.ts';
import { disconnectSignal, idempotencyKey, type RoutesFor } from '../route.ts';

export function groupRoutes(services: Services): RoutesFor<typeof groupEndpoints> {
  const { reader, groups, groupSubmissions, immediate, quotas, files, saved } = services;

  async function get(user: Actor, id: string): Promise<Group> {
    return (await reader.explainGroups(user, [await groups.get(user, id)]))[0] as Group;
  }

  async function act({ user, id }: { user: Actor; id: string }, action: GroupAction): Promise<Group> {
    await groups.act(user, await groups.row(user, 'operate', id), action);
    return get(user, id);
  }

  return {
    async addGroup({ user, body, request }) {
      const id = await groupSubmissions.submit(user, body, idempotencyKey(request), (id) =>
        immediate.leaseGroup(user.id, id),
      );
      // Renew the lease: if this request is a repeat after a lost reply, nobody has renewed the group's lease since the
      // first request.
      if (body.now) await immediate.heartbeat(user.id, await groups.rows(user, 'operate', [id]));
      return get(user, id);
    },
    previewGroup: async ({ user, body, response }) => ({
      ...(await groupSubmissions.preview(user, body, disconnectSignal(response))),
      freeBytes: await files
        .named(user, 'see', body.destination)
        .then(async (folder) => (await quotas.spaceIn(user, folder)).freeBytes)
        .catch(() => null),
    }),
    getGroup: ({ user, id }) => get(user, id),
    async listGroupFiles({ user, id, query }) {
      const items = await reader.explain(user, await groups.files(await groups.row(user, 'see', id), query.limit));
      await saved.markGone(items);
      return { items };
    },
    async retryGroup({ user, id, body: { ifExists, site, headers } }) {
      if (site && headers)
        await groupSubmissions.replaceHeaders(user, await groups.row(user, 'operate', id), site, headers);
      return act({ user, id }, { name: 'retry', ifExists, userId: user.id });
    },
    async acceptGroup({ user, id }) {
      await groups.accept(await groups.row(user, 'operate', id));
      return get(user, id);
    },
    cancelGroup: (call) => act(call, { name: 'cancel', reason: 'user' }),
    pauseGroup: (call) => act(call, { name: 'pause' }),
    resumeGroup: (call) => act(call, { name: 'resume' }),
    backgroundGroup: (call) => act(call, { name: 'background', reason: 'user' }),
    dismissGroup: (call) => act(call, { name: 'dismiss' }),
  };
}
