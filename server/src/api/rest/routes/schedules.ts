import { invalidField, type scheduleEndpoints, withPlainBraces } from '@towline/shared';
import { splitLink } from '../../../model/link-login.ts';
import type { Services } from '../../services.ts';
import { idempotencyKey, type RoutesFor } from '../route.ts';

export function scheduleRoutes({ schedules, groupSubmissions }: Services): RoutesFor<typeof scheduleEndpoints> {
  return {
    listSchedules: async ({ user }) => ({ items: await schedules.all(user) }),
    async addSchedule({ user, body, query, request }) {
      const link = query.transfer ? await groupSubmissions.linkOf(user, query.transfer) : null;
      if (link && withPlainBraces(splitLink(link.url).url.href) !== body.url)
        throw invalidField('url', "A transfer's login and headers can be reused only for the same link.");
      const url = link && withPlainBraces(link.url.href);
      const settings = link && url ? { ...body, url, headers: body.headers ?? link.headers } : body;
      const schedule = await schedules.save(user, null, settings, {
        runNow: query.runNow,
        key: idempotencyKey(request),
      });
      if (query.transfer) await groupSubmissions.handOver(query.transfer);
      return schedule;
    },
    previewSchedule: ({ user, body, query }) => schedules.preview(user, body, query.schedule),
    getSchedule: ({ user, id }) => schedules.withId(user, id),
    changeSchedule: ({ user, id, body }) => schedules.save(user, id, body),
    removeSchedule: ({ user, id }) => schedules.remove(user, id),
    pauseSchedule: ({ user, id }) => schedules.setEnabled(user, id, false),
    resumeSchedule: ({ user, id }) => schedules.setEnabled(user, id, true),
    acceptScheduleChange: ({ user, id }) => schedules.acceptChange(user, id),
    listRuns: async ({ user, id }) => ({ items: await schedules.runs(user, id) }),
    backfill: async ({ user, id, body }) => ({ items: await schedules.backfill(user, id, body) }),
  };
}
