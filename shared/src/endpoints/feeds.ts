import { z } from 'zod';
import { feedSchema, feedSettingsSchema, singleLineSchema } from '../feed.ts';
import { timeZoneSchema } from '../settings.ts';
import { teamNameSchema } from '../team.ts';
import { daySchema } from '../timing.ts';
import { timeSchema } from '../transfer.ts';
import { timestampInputSchema } from '../transfer-request.ts';
import type { Endpoint } from './endpoint.ts';

const arrivalSchema = z.object({
  name: z.string(),
  size: z.number(),
  at: timeSchema,
  day: daySchema.nullable().describe('The day that it is credited to.'),
  late: z.boolean(),
});

const team = teamNameSchema.optional().describe('Left out, the register is your own.');

export type Arrival = z.infer<typeof arrivalSchema>;

export const feedEndpoints = {
  listFeeds: {
    method: 'GET',
    path: '/feeds',
    summary: 'List the feeds that you expect.',
    response: z.object({ items: z.array(feedSchema) }),
  },
  addFeed: {
    method: 'POST',
    path: '/feeds',
    summary: 'Expect a feed.',
    body: feedSettingsSchema,
    response: feedSchema,
    status: 201,
  },
  exportFeeds: {
    method: 'GET',
    path: '/feeds/csv',
    summary: 'The register as CSV.',
    query: z.object({ team }),
    produces: 'text/csv',
  },
  importFeeds: {
    method: 'POST',
    path: '/feeds/csv',
    summary: 'Add or update feeds from CSV, all or none.',
    query: z.object({
      team,
      timezone: timeZoneSchema.optional().describe('For due times that name none.'),
      owner: z.string().max(500).optional().describe('Of new feeds. Left out, it is you.'),
    }),
    consumes: 'text/csv',
    response: z.object({
      added: z.number(),
      updated: z.number(),
      ignoredColumns: z.array(z.string()).describe('Columns with content that was not read.'),
    }),
  },
  getFeed: { method: 'GET', path: '/feeds/:id', summary: 'Read a feed.', response: feedSchema },
  changeFeed: {
    method: 'PUT',
    path: '/feeds/:id',
    summary: "Replace a feed's settings.",
    body: feedSettingsSchema,
    response: feedSchema,
  },
  removeFeed: { method: 'DELETE', path: '/feeds/:id', summary: 'Stop expecting a feed, and forget its record.' },
  pauseFeed: {
    method: 'POST',
    path: '/feeds/:id/pause',
    summary: 'Expect nothing until a time, at most a year away.',
    body: z.strictObject({ until: timestampInputSchema }),
    response: feedSchema,
  },
  resumeFeed: { method: 'POST', path: '/feeds/:id/resume', summary: 'End a pause now.', response: feedSchema },
  acknowledgeFeed: {
    method: 'POST',
    path: '/feeds/:id/acknowledge',
    summary: 'Say that you are seeing to a missing feed, which stops its escalation.',
    body: z.strictObject({ note: singleLineSchema.default('') }),
    response: feedSchema,
  },
  listArrivals: {
    method: 'GET',
    path: '/feeds/:id/arrivals',
    summary: "List a feed's last 200 arrivals.",
    response: z.object({ items: z.array(arrivalSchema) }),
  },
} as const satisfies Record<string, Endpoint>;
