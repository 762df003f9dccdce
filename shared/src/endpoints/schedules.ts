import { z } from 'zod';
import { limits } from '../limits.ts';
import {
  listedRunSchema,
  plannedRunSchema,
  scheduleChangeSchema,
  scheduleDraftSchema,
  schedulePreviewSchema,
  scheduleSchema,
  scheduleSettingsSchema,
} from '../schedule.ts';
import { daySchema } from '../timing.ts';
import type { Endpoint } from './endpoint.ts';

const planSchema = z.object({ items: z.array(plannedRunSchema) });

export const scheduleEndpoints = {
  listSchedules: {
    method: 'GET',
    path: '/schedules',
    summary: 'List your schedules.',
    response: z.object({ items: z.array(scheduleSchema) }),
  },
  addSchedule: {
    method: 'POST',
    path: '/schedules',
    summary: 'Add a schedule.',
    query: z.object({
      transfer: z
        .string()
        .max(64)
        .optional()
        .describe(
          'The id of a failed transfer whose login and headers the schedule should use. The transfer no longer counts towards its pasted list.',
        ),
      runNow: z.stringbool().optional().describe('Also run the schedule once now.'),
    }),
    body: scheduleSettingsSchema,
    maxBodyBytes: limits.groupBodyBytes,
    response: scheduleSchema,
    status: 201,
  },
  previewSchedule: {
    method: 'POST',
    path: '/schedules/preview',
    summary: 'Preview the next five runs for these settings, with any warning.',
    query: z.object({
      schedule: z.string().max(64).optional().describe('The id of the schedule that is being changed.'),
    }),
    body: scheduleDraftSchema,
    response: schedulePreviewSchema,
  },
  getSchedule: { method: 'GET', path: '/schedules/:id', summary: 'Get a schedule.', response: scheduleSchema },
  changeSchedule: {
    method: 'PUT',
    path: '/schedules/:id',
    summary:
      "Replace a schedule's settings. Unfinished runs use the new settings. An omitted login or omitted headers are kept, unless the site changes.",
    body: scheduleChangeSchema,
    maxBodyBytes: limits.groupBodyBytes,
    response: scheduleSchema,
  },
  removeSchedule: {
    method: 'DELETE',
    path: '/schedules/:id',
    summary: 'Remove a schedule, and cancel its unfinished transfers.',
  },
  pauseSchedule: {
    method: 'POST',
    path: '/schedules/:id/pause',
    summary: 'Disable a schedule, and stop its unfinished runs.',
    response: scheduleSchema,
  },
  resumeSchedule: {
    method: 'POST',
    path: '/schedules/:id/resume',
    summary: 'Enable a schedule.',
    response: scheduleSchema,
  },
  acceptScheduleChange: {
    method: 'POST',
    path: '/schedules/:id/accept-change',
    summary: 'Accept that a followed link now returns a different document, and run the schedule.',
    response: scheduleSchema,
  },
  listRuns: {
    method: 'GET',
    path: '/schedules/:id/runs',
    summary: "List a schedule's last 200 runs.",
    response: z.object({ items: z.array(listedRunSchema) }),
  },
  backfill: {
    method: 'POST',
    path: '/schedules/:id/backfill',
    summary: 'Backfill a range of days: start every run in the range that has not succeeded.',
    body: z.strictObject({ from: daySchema, to: daySchema, dryRun: z.boolean().default(false) }),
    response: planSchema,
  },
} as const satisfies Record<string, Endpoint>;
