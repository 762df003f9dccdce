// Decides which channels receive an alert.

import { type AlertType, alertTypeSchema, isAlarm, PROBLEM_ALERT_TYPES } from '@towline/shared';
import { type RawBuilder, sql as raw } from 'kysely';
import { z } from 'zod';
import type { Sql } from '../../db/database.ts';
import { fromJson } from '../../db/json.ts';
import { mayUse } from '../../db/usage-rights.ts';

/** The facts about an alert that decide who receives it. */
export interface AlertScope {
  ownerId: string;
  /** The sender of a transfer or a group. The sender's channels are notified as well as the owner's. */
  senderId?: string;
  type: AlertType;
  /** The feed or schedule. The channels that receive an alarm about it are also notified when the outage ends. */
  subjectId?: string | undefined;
  /**
   * The transfer, group or connection, for an alert without `subjectId`. Always give one of the two, because a fallback
   * channel receives only the alarms of the resources that it served before a move or a hand-over.
   */
  causeId?: string;
  /** For a feed that escalates: whether its outage has lasted long enough. */
  escalation?: 'pending' | 'reached';
}

interface Candidate {
  id: string;
  events: AlertType[];
}

interface LinkedChannel {
  id: string;
  role: 'alarm' | 'escalation' | 'heard';
  inherited: number;
}

export const eventsSchema = z.array(alertTypeSchema);

/** These types end an outage. */
export const ENDING_TYPES: AlertType[] = ['feed.recovered', 'feed.closed', 'schedule.recovered'];
const FOLLOW_UP_TYPES: AlertType[] = [...ENDING_TYPES, 'feed.escalated', 'feed.acknowledged'];

/** A wrong clock stops feed checks, so a channel that subscribes to missing feeds also receives the clock alarm. */
function subscribesTo({ events }: Candidate, type: AlertType): boolean {
  return events.includes(type) || (type === 'clock.behind' && events.includes('feed.missing'));
}

function idsOf(channels: { id: string }[]): string[] {
  return channels.map(({ id }) => id);
}

/** Excludes inherited channels, which may still reach the removed user. */
export async function ownChannels(sql: Sql, ownerIds: string[]): Promise<Candidate[]> {
  const rows = await sql
    .selectFrom('channels')
    .select(['id', 'events'])
    .where('owner_id', 'in', ownerIds)
    .where('inherited', '=', 0)
    .execute();
  return rows.map(({ id, events }) => ({ id, events: fromJson(events, eventsSchema) }));
}

/** For events that are raised only if a channel subscribes to them, such as `transfer.done`. */
export async function channelsWanting(sql: Sql, ownerIds: string | string[], type: AlertType): Promise<string[]> {
  return idsOf((await ownChannels(sql, [ownerIds].flat())).filter((channel) => subscribesTo(channel, type)));
}

/**
 * Whether a channel may receive an owner's alarms without being named by a feed. Either the channel belongs to that
 * owner, or the owner is a team and the channel belongs to a member. A team's channel never receives a member's private
 * alarms.
 */
function mayServe(ownerId: string | RawBuilder<unknown>): RawBuilder<boolean> {
  return raw`(channels.owner_id = ${ownerId}
    or (inherited = 0 and channels.owner_id in (select user_id from memberships where team_id = ${ownerId})))`;
}

/** Whether `pickRecipients` finds a channel for the alarms of the feed, schedule or connection in the row `things`. */
export const hasRecipient = raw<boolean>`(things.owner_id in (select owner_id from channels where inherited = 0)
  or exists (select 1 from feed_channels join channels on channels.id = channel_id
    where feed_id = things.id and ${mayUse(raw.ref('things.owner_id'), 'channels.owner_id')})
  or exists (select 1 from fallback_channels join channels on channels.id = channel_id
    where subject_id = things.id and ${mayServe(raw.ref('things.owner_id'))}))`;

/**
 * Whether a channel that still reaches the owner has received the alarm for the outage in the row `things`. An
 * inherited channel may reach only the removed user, so it counts only while the owner has no other channel.
 */
export const isOutageReported = raw<boolean>`exists (select 1 from outage_channels join channels on channels.id = channel_id
  where subject_id = things.id
  and (inherited = 0 or things.owner_id not in (select owner_id from channels where inherited = 0))
  and (${mayServe(raw.ref('things.owner_id'))} or (${mayUse(raw.ref('things.owner_id'), 'channels.owner_id')}
    and channels.id in (select channel_id from feed_channels where feed_id = things.id))))`;

/**
 * Returns the channels that a feed names, and the channels that were notified of a feed's or schedule's current outage.
 */
async function subjectChannels(sql: Sql, { ownerId, subjectId }: AlertScope): Promise<LinkedChannel[]> {
  if (!subjectId) return [];
  const { rows } =
    await raw<LinkedChannel>`select id, role, inherited from channels join feed_channels on id = channel_id
      where feed_id = ${subjectId} and ${mayUse(ownerId, 'owner_id')}
    union all select id, 'heard', inherited from channels join outage_channels on id = channel_id
      where subject_id = ${subjectId} and ${mayServe(ownerId)}`.execute(sql);
  return rows;
}

/** Selects the ids of the alert's subjects, including the feed or schedule that requested a transfer. */
function relatedResourceIds({ ownerId, type, subjectId = '', causeId = '' }: AlertScope): RawBuilder<string> {
  if (type === 'clock.behind')
    return raw`select id from feeds where owner_id = ${ownerId} union select id from schedules where owner_id = ${ownerId}`;
  return raw`select cast(${subjectId} as text) union select cast(${causeId} as text)
    union select feed_id from arrivals where forward_id = ${causeId}
    union select schedule_id from run_files
      where transfer_id in (select cast(${causeId} as text) union select id from transfers where group_id = ${causeId})`;
}

/**
 * Returns the fallback channels and feed channels of the alert's subjects, which need not be the owner's own channels.
 */
async function lastResortChannels(sql: Sql, scope: AlertScope): Promise<string[]> {
  const { ownerId, senderId = ownerId } = scope;
  const { rows } = await raw<{ id: string }>`with things (id) as (${relatedResourceIds(scope)})
    select id from channels
    where (id in (select channel_id from fallback_channels where subject_id in (select id from things))
      and (${mayServe(ownerId)} or owner_id = ${senderId}))
    or (id in (select channel_id from feed_channels where feed_id in (select id from things))
      and (${mayUse(ownerId, 'owner_id')} or ${mayUse(senderId, 'owner_id')}))`.execute(sql);
  return idsOf(rows);
}

/**
 * An alert goes to the channels that its feed names, or else to the channels that subscribe to its type. If that leaves
 * an alarm without recipients, it goes to the first non-empty list in `fallbacks`. An inherited channel may reach only
 * the removed user, so a feed that names such a channel also notifies the successor.
 */
export async function pickRecipients(sql: Sql, scope: AlertScope): Promise<string[]> {
  const { ownerId, senderId = ownerId, type, escalation } = scope;
  const linked = await subjectChannels(sql, scope);
  const inRole = (role: LinkedChannel['role']): LinkedChannel[] => linked.filter((link) => link.role === role);
  const ownerChannels = await ownChannels(sql, [ownerId, senderId]);
  const available = ownerChannels.filter(
    ({ id }) => escalation !== 'pending' || !idsOf(inRole('escalation')).includes(id),
  );

  const named = inRole('alarm');
  const usesNamedOnly = named.length > 0 && named.every(({ inherited }) => !inherited);
  const chosen = usesNamedOnly ? [] : available.filter((channel) => subscribesTo(channel, type));
  const involved = FOLLOW_UP_TYPES.includes(type)
    ? [...inRole('heard'), ...(escalation === 'reached' ? inRole('escalation') : [])]
    : [];
  const recipients = new Set(idsOf([...named, ...chosen, ...involved]));
  const reachesOwner = usesNamedOnly || chosen.length > 0 || involved.some(({ inherited }) => !inherited);
  if (reachesOwner || !isAlarm(type)) return [...recipients];

  const fallbacks = [
    available.filter(({ events }) => events.some((event) => PROBLEM_ALERT_TYPES.includes(event))),
    // A webhook that receives an event for each file is read by a script, so prefer a channel that a person reads.
    available.filter(({ events }) => !events.includes('file.saved')),
    ownerChannels,
  ];
  const fallback = fallbacks.find((channels) => channels.length > 0);
  if (fallback) return [...new Set([...recipients, ...idsOf(fallback)])];
  return recipients.size > 0 ? [...recipients] : lastResortChannels(sql, scope);
}
