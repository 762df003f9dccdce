// The tables of feeds and alerts. The conventions are those of schema.ts.
import type { AlertType, Channel } from '@towline/shared';
import type { Generated, Selectable } from 'kysely';

export type Flag = 0 | 1;

interface ChannelsTable {
  id: string;
  owner_id: string;
  name: string;
  type: Channel['type'];
  target: string;
  /** All of the channel's settings, because even its address may be a secret. */
  secrets: string;
  events: string;
  /** Set if the channel came from a removed user, whom it may still reach. */
  inherited: Generated<Flag>;
  failing: string | null;
  tries: Generated<number>;
  /** Nothing is sent before this time. */
  due_at: Generated<number>;
  last_sent_at: number | null;
}

interface AlertsTable {
  seq: Generated<number>;
  id: string;
  owner_id: string;
  type: AlertType;
  /** The name of the alert's subject, used in the title of a message that combines several alerts. */
  subject: string;
  /** The id of the feed, schedule or held connection, so that its alerts keep their order across a rename. */
  subject_id: string | null;
  title: string;
  body: string;
  /** For `file.saved`: the `SavedFileEvent`. */
  file: string | null;
  at: number;
  seen: Flag;
}

interface FeedsTable {
  id: string;
  owner_id: string;
  name: string;
  /** Incremented when the owner edits the feed, so that a check which started before the edit is discarded. */
  revision: Generated<number>;
  /** Excludes references to other resources, which are in `connection_id`, `forward_to_id` and `feed_channels`. */
  settings: string;
  connection_id: string | null;
  forward_to_id: string | null;
  created_at: number;
  /** Files that arrived before this time were in the folder before it was watched, and are not forwarded. */
  since: number;
  /**
   * The next due time. When that time is reached, it becomes a row of `deadlines`. Storing it lets a query find missing
   * files.
   */
  due_at: number | null;
  /** The first open deadline: its due time has passed, and it has been neither met nor judged. */
  open_deadline_at: number | null;
  /** For a feed with an interval: the arrival, or the feed's creation, from which the next due time is counted. */
  counted_from: number;
  /** A change of the feed's timing that has not been applied to the deadlines yet. */
  retiming: string | null;
  /** Set after an edit: recent arrivals that were credited to no deadline must be evaluated again. */
  recount: Generated<Flag>;
  look_at: Generated<number>;
  looked_at: number;
  /** When the folder was last listed completely. */
  listed_at: number | null;
  problem: string | null;
  paused_at: Generated<number>;
  paused_until: number | null;
  last_arrival_at: number | null;
  /** Set if the last expected file has arrived. */
  is_met: Generated<Flag>;
  /** While the file is missing: the last missed due time, and when the first alert was raised. */
  missed_due_at: number | null;
  missing_since: number | null;
  escalated: Generated<Flag>;
  /** Who is handling this outage, since when, and their note. */
  acknowledged: string | null;
}

interface ArrivalsTable {
  feed_id: string;
  /** Includes the folder, if the folder's path contains a date. */
  name: string;
  stamp: string;
  size: number;
  at: number;
  /** The due time that the arrival is credited to, if any. */
  due_at: number | null;
  late: Flag;
  /** The transfer that forwards the file. */
  forward_id: string | null;
}

export interface DeadlineRow {
  feed_id: string;
  due_at: number;
  /** Computed with the grace period that was set at the due time. */
  deadline_at: number;
  state: 'due' | 'on_time' | 'late' | 'missing' | 'paused';
  met_at: number | null;
  /** The name of the file that met the deadline. */
  met_by: string | null;
}

/** A file that has not settled yet. */
export interface SightingRow {
  feed_id: string;
  name: string;
  stamp: string;
  since: number;
  arrived_at: number;
}

export interface WatchSchema {
  channels: ChannelsTable;
  alerts: AlertsTable;
  /**
   * Alerts that have not been sent to a channel yet. The rows marked `sending` form the message that is being sent. An
   * alert that the channel keeps rejecting is skipped until its `due_at`.
   */
  outbox: {
    channel_id: string;
    alert_id: string;
    sending: Generated<Flag>;
    tries: Generated<number>;
    due_at: Generated<number>;
  };
  /** Queues, by owner and destination, in which no transfer has made progress since `since`. */
  stalls: { owner_id: string; destination_id: string; since: number; alerted: Generated<Flag> };
  feeds: FeedsTable;
  /** The channels that have received an alarm about the current outage of a feed, schedule or connection. */
  outage_channels: { subject_id: string; channel_id: string };
  /** A channel that receives the alarms of one resource if the resource's owner has no channel for them. */
  fallback_channels: { subject_id: string; channel_id: string };
  /** The channels that a feed names. */
  feed_channels: {
    feed_id: string;
    role: 'alarm' | 'escalation';
    channel_id: string;
    position: Generated<number>;
  };
  sightings: SightingRow;
  arrivals: ArrivalsTable;
  deadlines: DeadlineRow;
}

export type ChannelRow = Selectable<ChannelsTable>;
export type AlertRow = Selectable<AlertsTable>;
export type FeedRow = Selectable<FeedsTable>;
export type ArrivalRow = ArrivalsTable;
