import { z } from 'zod';
import { timeSchema } from './transfer.ts';

export const alertTypeSchema = z.enum([
  'transfer.failed',
  'transfer.done',
  'file.saved',
  'connection.held',
  'queue.stalled',
  'schedule.nothing',
  'schedule.failed',
  'schedule.recovered',
  'feed.missing',
  'feed.escalated',
  'feed.acknowledged',
  'feed.recovered',
  'feed.closed',
  'clock.behind',
  'summary.daily',
]);

export type AlertType = z.infer<typeof alertTypeSchema>;

export const PROBLEM_ALERT_TYPES: AlertType[] = alertTypeSchema.options.filter(
  (type) => !['transfer.done', 'file.saved', 'summary.daily'].includes(type),
);

const NON_ALARM_TYPES: AlertType[] = ['feed.acknowledged', 'feed.recovered', 'schedule.recovered'];

/**
 * Whether alerts of this type are alarms. If the owner has any channel, an alarm is sent even if no channel subscribes
 * to its type.
 */
export function isAlarm(type: AlertType): boolean {
  return PROBLEM_ALERT_TYPES.includes(type) && !NON_ALARM_TYPES.includes(type);
}

export const alertSchema = z.object({
  id: z.string(),
  type: alertTypeSchema,
  team: z.string().nullable(),
  subjectId: z
    .string()
    .nullable()
    .describe('The id of the expected file, schedule or connection that the alert is about.'),
  title: z.string(),
  body: z.string(),
  at: timeSchema,
  seen: z.boolean(),
});

/** The `file` field of a `file.saved` event. */
export const savedFileEventSchema = z.object({
  id: z.string().describe('The id of the transfer.'),
  location: z.string().nullable().describe('The name of a connection, or null for your files.'),
  path: z.string(),
  size: z.number(),
  sha256: z.string(),
  group: z.string().nullable(),
});

export type SavedFileEvent = z.infer<typeof savedFileEventSchema>;
export type Alert = z.infer<typeof alertSchema>;
