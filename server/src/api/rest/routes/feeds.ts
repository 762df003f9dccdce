import { legacyHookDecode } from '@exodus/bytes/encoding.js';
import { type feedEndpoints, limits, referenceTo } from '@towline/shared';
import express from 'express';
import { can, resolveOwner } from '../../../accounts/can.ts';
import { findFetchingSchedules } from '../../../feeds/fetching-schedules.ts';
import { readRegister } from '../../../feeds/register-csv.ts';
import { writeRegister } from '../../../feeds/register-export.ts';
import type { Services } from '../../services.ts';
import { type RoutesFor, SENT } from '../route.ts';

export function feedRoutes({ feeds, schedules, connections, clock }: Services): RoutesFor<typeof feedEndpoints> {
  return {
    listFeeds: async ({ user }) => ({ items: await feeds.all(user) }),
    addFeed: ({ user, body }) => feeds.save(user, null, body),
    getFeed: ({ user, id }) => feeds.withId(user, id),
    changeFeed: ({ user, id, body }) => feeds.save(user, id, body),
    removeFeed: ({ user, id }) => feeds.remove(user, id),
    pauseFeed: ({ user, id, body }) => feeds.pause(user, id, body.until),
    resumeFeed: ({ user, id }) => feeds.pause(user, id, null),
    acknowledgeFeed: ({ user, id, body }) => feeds.acknowledge(user, id, body.note),
    listArrivals: async ({ user, id }) => ({ items: await feeds.arrivals(user, id) }),
    listFeedSchedules: async ({ user, id }) => ({
      items: findFetchingSchedules(await feeds.withId(user, id), await schedules.all(user)),
    }),
    async exportFeeds({ user, query, response }) {
      response
        .attachment('feeds.csv')
        .send(writeRegister(await feeds.allSettings(user, resolveOwner(user, 'see', query.team))));
      return SENT;
    },
    importFeeds: {
      before: [express.raw({ type: () => true, limit: limits.importBytes })],
      async handle({ user, query, request }) {
        const ownerId = resolveOwner(user, 'manage', query.team);
        const usable = (await connections.all(user)).filter((row) =>
          query.team ? row.owner_id === ownerId : can(user, 'operate', row),
        );
        const context = {
          existing: await feeds.allSettings(user, ownerId),
          connections: usable
            .map((row) => connections.present(user, row))
            .map((connection) => (query.team ? connection : { ...connection, name: referenceTo(connection) })),
          timezone: query.timezone,
          owner: query.owner || user.name,
          now: clock.now(),
          check: await feeds.validatorFor(ownerId),
        };
        const { list, ignoredColumns } = await readRegister(legacyHookDecode(request.body ?? Buffer.alloc(0)), context);
        return { ...(await feeds.saveAll(user, ownerId, list)), ignoredColumns };
      },
    },
  };
}
