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
  /** All of its settings, since even its address may be a secret. */
  secrets: string;
  events: string;
  /** It came from a removed user, whom it may still reach. */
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
  /** The name of what it is about, for the title of a folded message. */
  subject: string;
  /** The id of the feed, schedule or held connection, so that its alerts keep their order through a rename. */
  subject_id: string | null;
  title: string;
  body: string;
  /** For `file.saved`: its `SavedFileEvent`. */
  file: string | null;
  at: number;
  seen: Flag;
}

interface FeedsTable {
  id: string;
  owner_id: string;
  name: string;
  /** Grows when its owner changes it, so that a look which began before is not applied. */
  revision: Generated<number>;
  /** Without what names other things, which are the two ids below and `feed_channels`. */
  settings: string;
  connection_id: string | null;
  forward_to_id: string | null;
  created_at: number;
  /** Files that came before this time were there before their folder was watched, and are not forwarded. */
  since: number;
  /** The next due time. When it has come it is opened, as a row of `deadlines`. Storing it makes absence a query. */
  due_at: number | null;
  /** The first deadline that is open: its due time has come, and it has been neither met nor judged. */
  open_deadline_at: number | null;
  /** By interval: the arrival, or the feed's creation, from which the next due time counts. */
  counted_from: number;
  /** A change of its timing that the deadlines have yet to follow. */
  retiming: string | null;
  /** After a change, its recent arrivals that counted for nothing are to be credited again. */
  recount: Generated<Flag>;
  look_at: Generated<number>;
  looked_at: number;
  /** When its folder was last listed in full. */
  listed_at: number | null;
  problem: string | null;
  paused_at: Generated<number>;
  paused_until: number | null;
  last_arrival_at: number | null;
  /** The last file that was expected has come. */
  is_met: Generated<Flag>;
  /** While it is missing: the last due time that it missed, and when the first alert was raised. */
  missed_due_at: number | null;
  missing_since: number | null;
  escalated: Generated<Flag>;
  /** Who is seeing to this outage, since when, and their note. */
  acknowledged: string | null;
}

interface ArrivalsTable {
  feed_id: string;
  /** With its folder, if that has a date. */
  name: string;
  stamp: string;
  size: number;
  at: number;
  /** The due time that it is credited to, if any. */
  due_at: number | null;
  late: Flag;
  /** The transfer that forwards it. */
  forward_id: string | null;
}

export interface DeadlineRow {
  feed_id: string;
  due_at: number;
  /** By the grace that was set when it came due. */
  deadline_at: number;
  state: 'due' | 'on_time' | 'late' | 'missing' | 'paused';
  met_at: number | null;
  /** The file's name. */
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
   * Alerts that a channel has yet to be sent. Those that are `sending` make up the message that is on its way. One that
   * the channel keeps refusing stands aside until its `due_at`.
   */
  outbox: {
    channel_id: string;
    alert_id: string;
    sending: Generated<Flag>;
    tries: Generated<number>;
    due_at: Generated<number>;
  };
  /** Lines of the queue in which nothing has moved since a time. */
  stalls: { owner_id: string; destination_id: string; since: number; alerted: Generated<Flag> };
  feeds: FeedsTable;
  /** The channels that have received an alarm about the current outage of a feed, schedule or connection. */
  outage_channels: { subject_id: string; channel_id: string };
  /** A channel that receives the alarms of one thing, if the owner of that thing has no channel for them. */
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
