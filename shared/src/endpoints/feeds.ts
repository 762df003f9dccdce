import { z } from 'zod';
import { feedSchema, feedSettingsSchema, singleLineSchema } from '../feed.ts';
import { scheduleSchema } from '../schedule.ts';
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
  day: daySchema.nullable().describe('The day that the file counts for.'),
  late: z.boolean(),
});

const team = teamNameSchema.optional().describe('The name of a team. Defaults to your own expected files.');

export type Arrival = z.infer<typeof arrivalSchema>;

export const feedEndpoints = {
  listFeeds: {
    method: 'GET',
    path: '/feeds',
    summary: 'List your expected files.',
    response: z.object({ items: z.array(feedSchema) }),
  },
  addFeed: {
    method: 'POST',
    path: '/feeds',
    summary: 'Add an expected file.',
    body: feedSettingsSchema,
    response: feedSchema,
    status: 201,
  },
  exportFeeds: {
    method: 'GET',
    path: '/feeds/csv',
    summary: 'Export expected files as CSV.',
    query: z.object({ team }),
    produces: 'text/csv',
  },
  importFeeds: {
    method: 'POST',
    path: '/feeds/csv',
    summary: 'Add or update expected files from CSV. If any row is invalid, nothing is imported.',
    query: z.object({
      team,
      timezone: timeZoneSchema.optional().describe('The time zone for due times that do not specify a time zone.'),
      owner: z.string().max(500).optional().describe('The owner of new expected files. Defaults to you.'),
    }),
    consumes: 'text/csv',
    response: z.object({
      added: z.number(),
      updated: z.number(),
      ignoredColumns: z.array(z.string()).describe('Columns that have content but were ignored.'),
    }),
  },
  getFeed: { method: 'GET', path: '/feeds/:id', summary: 'Get an expected file.', response: feedSchema },
  changeFeed: {
    method: 'PUT',
    path: '/feeds/:id',
    summary: 'Replace the settings of an expected file.',
    body: feedSettingsSchema,
    response: feedSchema,
  },
  removeFeed: { method: 'DELETE', path: '/feeds/:id', summary: 'Remove an expected file and its history.' },
  pauseFeed: {
    method: 'POST',
    path: '/feeds/:id/pause',
    summary: 'Pause an expected file until a given time, at most a year from now.',
    body: z.strictObject({ until: timestampInputSchema }),
    response: feedSchema,
  },
  resumeFeed: {
    method: 'POST',
    path: '/feeds/:id/resume',
    summary: 'Resume a paused expected file.',
    response: feedSchema,
  },
  acknowledgeFeed: {
    method: 'POST',
    path: '/feeds/:id/acknowledge',
    summary: 'Acknowledge the alarm for a missing expected file, which stops its escalation.',
    body: z.strictObject({ note: singleLineSchema.default('') }),
    response: feedSchema,
  },
  listArrivals: {
    method: 'GET',
    path: '/feeds/:id/arrivals',
    summary: 'List the last 200 arrivals of an expected file.',
    response: z.object({ items: z.array(arrivalSchema) }),
  },
  listFeedSchedules: {
    method: 'GET',
    path: '/feeds/:id/schedules',
    summary: "List the schedules that fetch files to or from an expected file's folder.",
    response: z.object({ items: z.array(scheduleSchema) }),
  },
} as const satisfies Record<string, Endpoint>;
