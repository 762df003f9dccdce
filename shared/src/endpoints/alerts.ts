import { z } from 'zod';
import { alertSchema } from '../alert.ts';
import { channelChangesSchema, channelSchema, channelSettingsSchema } from '../channel.ts';
import { dayStateSchema, feedSchema } from '../feed.ts';
import { daySchema } from '../timing.ts';
import { timeSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

const loopSchema = z.object({ name: z.string(), lastRoundAt: timeSchema.nullable(), healthy: z.boolean() });
const statusSchema = z.object({
  days: z
    .array(daySchema)
    .describe(
      'The days shown. Includes extra days if an expected file has a result outside the range because of its time zone.',
    ),
  feeds: z.array(
    feedSchema.extend({
      days: z.array(dayStateSchema).describe("The result for each day, in the expected file's time zone."),
    }),
  ),
  queue: z.object({ waiting: z.number(), running: z.number(), oldestAt: timeSchema.nullable() }),
  loops: z.array(loopSchema),
  clockBehindUntil: timeSchema
    .nullable()
    .describe(
      "Set if the server's clock has moved backwards. Expected files and schedules are paused until this time.",
    ),
});

const confirmationsSchema = z.object({
  discardWaiting: z
    .stringbool()
    .default(false)
    .describe('Remove or move the channel even if its unsent messages would be discarded.'),
  leaveUnheard: z
    .stringbool()
    .default(false)
    .describe(
      'Remove or move the channel even if an expected file or schedule would have no channel left for its alerts.',
    ),
});

export type LoopStatus = z.infer<typeof loopSchema>;
export type Status = z.infer<typeof statusSchema>;

export const alertEndpoints = {
  listChannels: {
    method: 'GET',
    path: '/channels',
    summary: 'List your channels.',
    response: z.object({ items: z.array(channelSchema) }),
  },
  addChannel: {
    method: 'POST',
    path: '/channels',
    summary: 'Add a channel for alerts.',
    body: channelSettingsSchema,
    response: channelSchema,
    status: 201,
  },
  getChannel: {
    method: 'GET',
    path: '/channels/:id',
    summary: 'Get a channel, without its secrets.',
    response: channelSchema,
  },
  changeChannel: {
    method: 'PATCH',
    path: '/channels/:id',
    summary:
      "Change a channel's name, address or events. Omitted fields are unchanged, and null clears a field. If the server changes, send the token or password again.",
    query: confirmationsSchema,
    body: channelChangesSchema,
    response: channelSchema,
  },
  removeChannel: {
    method: 'DELETE',
    path: '/channels/:id',
    summary: 'Remove a channel that no expected file or schedule uses.',
    query: confirmationsSchema,
  },
  testChannel: {
    method: 'POST',
    path: '/channels/:id/test',
    summary: 'Send a test message to a channel.',
    response: z.object({ ok: z.boolean(), message: z.string() }),
  },
  listAlerts: {
    method: 'GET',
    path: '/alerts',
    summary: 'List your last 200 alerts.',
    response: z.object({ items: z.array(alertSchema), unseen: z.number() }),
  },
  markAlertsSeen: { method: 'POST', path: '/alerts/seen', summary: 'Mark all of your alerts as seen.' },
  status: {
    method: 'GET',
    path: '/status',
    summary:
      "Get the daily results of your expected files, the state of your queue, and the health of the server's background tasks.",
    query: z.object({
      days: z.coerce.number<number>().int().min(1).max(92).default(14),
      today: daySchema.optional().describe('The last day to show. Defaults to today in UTC.'),
    }),
    response: statusSchema,
  },
  acceptClock: {
    method: 'POST',
    path: '/clock/accept',
    summary:
      'Confirm that the clock is correct after it has moved backwards, so that expected files and schedules continue from the current time.',
    access: 'admin',
  },
  metrics: {
    method: 'GET',
    path: '/metrics',
    summary: 'Get metrics in Prometheus format.',
    access: 'admin',
    produces: 'text/plain',
  },
} as const satisfies Record<string, Endpoint>;
