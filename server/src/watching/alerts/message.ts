import { type AlertType, type SavedFileEvent, savedFileEventSchema } from '@towline/shared';
import { fromJson } from '../../db/json.ts';
import type { AlertRow } from '../../db/watch-schema.ts';

export interface Message {
  /** The same when it is sent again, so that a receiver can tell. */
  id: string;
  type: AlertType | 'test';
  title: string;
  body: string;
  at: number;
  /** How many alerts it stands for. */
  count: number;
  file?: SavedFileEvent;
}

const MAX_LISTED = 20;
const MAX_NAMED = 3;

const IN_NUMBERS: Record<AlertType, string> = {
  'transfer.failed': 'transfers failed',
  'transfer.done': 'transfers done',
  'file.saved': 'files saved',
  'connection.held': 'connections on hold',
  'queue.stalled': 'queues stopped',
  'schedule.nothing': 'scheduled runs found NOTHING',
  'schedule.failed': 'scheduled runs failed',
  'schedule.recovered': 'schedules recovered',
  'feed.missing': 'feed deadlines MISSED',
  'feed.escalated': 'feeds STILL MISSING',
  'feed.acknowledged': 'feed alarms acknowledged',
  'feed.recovered': 'feeds recovered',
  'feed.closed': 'feed alarms closed',
  'clock.behind': 'steps back of the clock',
  'summary.daily': 'daily summaries',
};

/** A few alerts of other kinds are each worth a message; those of transfers come in crowds. A script needs each file by itself. */
export function isBurst(type: AlertType, count: number): boolean {
  return type !== 'file.saved' && count > (type.startsWith('transfer.') ? 1 : 3);
}

/** One message for alerts of one type. */
export function fold(alerts: [AlertRow, ...AlertRow[]]): Message {
  const [{ id, type, title, body, at }] = alerts;
  const count = alerts.length;
  const file = fromJson(alerts[0].file, savedFileEventSchema);
  if (count === 1) return { id, type, title, body, at, count, ...(file && { file }) };
  const subjects = [...new Set(alerts.map(({ subject }) => subject))];
  const named = subjects.slice(0, MAX_NAMED).join(', ') + (subjects.length > MAX_NAMED ? ' and more' : '');
  const listed = alerts.slice(0, MAX_LISTED).map((alert) => `${alert.title}\n${alert.body}`);
  const rest = count > MAX_LISTED ? [`And ${count - MAX_LISTED} more, which Towline's page lists.`] : [];
  return {
    id: `${id}-${count}`,
    type,
    title: `${count} ${IN_NUMBERS[type]}: ${named}`,
    body: [...listed, ...rest].join('\n\n'),
    at,
    count,
  };
}
