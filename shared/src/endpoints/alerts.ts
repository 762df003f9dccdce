import { z } from 'zod';
import { alertSchema } from '../alert.ts';
import { channelChangesSchema, channelSchema, channelSettingsSchema } from '../channel.ts';
import { dayStateSchema, feedSchema } from '../feed.ts';
import { daySchema } from '../timing.ts';
import { timeSchema } from '../transfer.ts';
import type { Endpoint } from './endpoint.ts';

const loopSchema = z.object({ name: z.string(), lastRoundAt: timeSchema.nullable(), healthy: z.boolean() });
const statusSchema = z.object({
  days: z.array(daySchema).describe("With extra days if a feed's time zone has a result on a date outside the range."),
  feeds: z.array(feedSchema.extend({ days: z.array(dayStateSchema).describe("By the feed's own time zone.") })),
  queue: z.object({ waiting: z.number(), running: z.number(), oldestAt: timeSchema.nullable() }),
  loops: z.array(loopSchema),
  clockBehindUntil: timeSchema
    .nullable()
    .describe('The clock has gone back, and feeds and schedules wait for this time.'),
});

const confirmationsSchema = z.object({
  discardWaiting: z.stringbool().default(false).describe('Also if messages that wait for the channel are discarded.'),
  leaveUnheard: z
    .stringbool()
    .default(false)
    .describe('Also if a feed or schedule then has no channel for its alarms.'),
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
    summary: 'Read a channel, without its secrets.',
    response: channelSchema,
  },
  changeChannel: {
    method: 'PATCH',
    path: '/channels/:id',
    summary:
      "Change a channel's name, address or events. A field that is left out stays, and null empties it. Another server needs its token or password again.",
    query: confirmationsSchema,
    body: channelChangesSchema,
    response: channelSchema,
  },
  removeChannel: {
    method: 'DELETE',
    path: '/channels/:id',
    summary: 'Remove a channel that no feed or schedule needs.',
    query: confirmationsSchema,
  },
  testChannel: {
    method: 'POST',
    path: '/channels/:id/test',
    summary: 'Send a test.',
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
    summary: "Your feeds by day, your queue, and the server's loops.",
    query: z.object({
      days: z.coerce.number<number>().int().min(1).max(92).default(14),
      today: daySchema.optional().describe('Left out, it is today in UTC.'),
    }),
    response: statusSchema,
  },
  acceptClock: {
    method: 'POST',
    path: '/clock/accept',
    summary: 'Say that a clock which has gone back is right, so that feeds and schedules go on from its time.',
    access: 'admin',
  },
  metrics: {
    method: 'GET',
    path: '/metrics',
    summary: 'Metrics for Prometheus.',
    access: 'admin',
    produces: 'text/plain',
  },
} as const satisfies Record<string, Endpoint>;
