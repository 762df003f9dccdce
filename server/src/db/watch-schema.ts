// The tables of schedules, feeds and alerts. The conventions are those of schema.ts.
import type { AlertType, Channel, Run } from '@towline/shared';
import type { Generated, Selectable } from 'kysely';

export type Flag = 0 | 1;

interface ChannelsTable {
  id: string;
  user_id: string;
  name: string;
  type: Channel['type'];
  target: string;
  /** All of its settings, since even its address may be a secret. */
  secrets: string;
  events: string;
  failing: string | null;
  tries: Generated<number>;
  /** Nothing is sent before this time. */
  due_at: Generated<number>;
  last_sent_at: number | null;
}

interface AlertsTable {
  seq: Generated<number>;
  id: string;
  user_id: string;
  type: AlertType;
  /** The name of what it is about, for the title of a folded message. */
  subject: string;
  title: string;
  body: string;
  at: number;
  seen: Flag;
}

interface FeedsTable {
  id: string;
  user_id: string;
  name: string;
  /** Grows when its owner changes it, so that a look which began before is not applied. */
  revision: Generated<number>;
  settings: string;
  /** Nothing was expected before this time. */
  since: number;
  /** The first due time that has not been judged. Storing it makes absence a query. */
  due_at: number | null;
  look_at: Generated<number>;
  listed_at: number | null;
  sightings: string | null;
  problem: string | null;
  paused_until: number | null;
  last_arrival_at: number | null;
  /** While it is missing: the last due time that it missed, and when the first alert was raised. */
  missed_due_at: number | null;
  missing_since: number | null;
  escalated: Generated<Flag>;
}

interface RunsTable {
  schedule_id: string;
  due_at: number;
  state: Run['state'];
  backfill: Flag;
  deadline_at: number;
  /** Null once it has ended. */
  look_at: number | null;
  sightings: string | null;
  transfer_ids: string;
  note: string | null;
}

export interface WatchSchema {
  channels: ChannelsTable;
  alerts: AlertsTable;
  /** Alerts that a channel has yet to be sent. Those that are `sending` make up the message that is on its way. */
  outbox: { channel_id: string; alert_id: string; sending: Generated<Flag> };
  /** Lines of the queue in which nothing has moved since a time. */
  stalls: { user_id: string; destination: string; since: number; alerted: Generated<Flag> };
  feeds: FeedsTable;
  /** `due_at` is the due time that it is credited to, if any. */
  arrivals: {
    feed_id: string;
    name: string;
    stamp: string;
    size: number;
    at: number;
    due_at: number | null;
    late: Flag;
  };
  deadlines: {
    feed_id: string;
    due_at: number;
    state: 'on_time' | 'late' | 'missing' | 'paused';
    met_at: number | null;
  };
  schedules: { id: string; user_id: string; name: string; settings: string; secrets: string; due_at: number | null };
  runs: RunsTable;
  /** The files of a connection that a schedule has fetched. */
  taken: { schedule_id: string; path: string; stamp: string; transfer_id: string };
}

export type ChannelRow = Selectable<ChannelsTable>;
export type AlertRow = Selectable<AlertsTable>;
export type FeedRow = Selectable<FeedsTable>;
export type ScheduleRow = WatchSchema['schedules'];
export type RunRow = RunsTable;
