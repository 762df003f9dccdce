import {
  ALERTS_ROUTE,
  type AlertType,
  type SavedFileEvent,
  savedFileEventSchema,
  subjectLinkOf,
} from '@towline/shared';
import { fromJson } from '../db/json.ts';
import type { AlertRow } from '../db/watch-schema.ts';

export interface Message {
  /** Stays the same when the message is sent again, so that the receiver can detect a duplicate. */
  id: string;
  type: AlertType | 'test';
  title: string;
  body: string;
  at: number;
  /** The number of alerts that the message contains. */
  count: number;
  file?: SavedFileEvent;
  /** The link to the page that has the details. A message has a link only if `TOWLINE_PUBLIC_URL` is set. */
  url?: string;
}

const MAX_LISTED = 20;
const MAX_NAMED = 3;

const PLURAL_LABELS: Record<AlertType, string> = {
  'transfer.failed': 'transfers failed',
  'transfer.done': 'transfers done',
  'file.saved': 'files saved',
  'connection.held': 'connections on hold',
  'queue.stalled': 'queues stopped',
  'schedule.nothing': 'scheduled runs found no files',
  'schedule.failed': 'scheduled runs failed',
  'schedule.recovered': 'schedules recovered',
  'feed.missing': 'expected files missing',
  'feed.escalated': 'expected files still missing',
  'feed.acknowledged': 'alarms acknowledged',
  'feed.recovered': 'expected files arrived',
  'feed.closed': 'alarms closed',
  'clock.behind': 'clock changes',
  'summary.daily': 'daily summaries',
};

/**
 * Whether this many alerts of one type are combined into one message. Transfer alerts often come in large numbers, so
 * two are enough. Other types get separate messages for up to three alerts. `file.saved` events are never combined,
 * because a script needs one event for each file.
 */
export function isBurst(type: AlertType, count: number): boolean {
  return type !== 'file.saved' && count > (type.startsWith('transfer.') ? 1 : 3);
}

/** Returns the route that a message links to: the page of its only subject, or the list of alerts. */
export function routeOf(alerts: [AlertRow, ...AlertRow[]]): string {
  const [{ type, subject_id }] = alerts;
  if (type === 'file.saved') return 'files';
  const hasOneSubject = alerts.every((alert) => alert.subject_id === subject_id);
  return subjectLinkOf(type, hasOneSubject ? subject_id : null)?.route ?? ALERTS_ROUTE;
}

export function bodyWithLink({ body, url }: Message): string {
  return [body, url].filter(Boolean).join('\n\n');
}

/** Combines alerts of the same type into one message. */
export function combineAlerts(alerts: [AlertRow, ...AlertRow[]]): Message {
  const [{ id, type, title, body, at }] = alerts;
  const count = alerts.length;
  const file = fromJson(alerts[0].file, savedFileEventSchema);
  if (count === 1) return { id, type, title, body, at, count, ...(file && { file }) };
  const subjects = [...new Set(alerts.map(({ subject }) => subject))];
  const subjectList = subjects.slice(0, MAX_NAMED).join(', ') + (subjects.length > MAX_NAMED ? ' and more' : '');
  const listedAlerts = alerts.slice(0, MAX_LISTED).map((alert) => `${alert.title}\n${alert.body}`);
  const rest = count > MAX_LISTED ? [`And ${count - MAX_LISTED} more. See Status > Alerts in Towline.`] : [];
  return {
    id: `${id}-${count}`,
    type,
    title: `${count} ${PLURAL_LABELS[type]}: ${subjectList}`,
    body: [...listedAlerts, ...rest].join('\n\n'),
    at,
    count,
  };
}
