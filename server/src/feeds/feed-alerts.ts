// Builds the text of a feed's alerts, and raises them.

import { acknowledgementSchema, formatDuration, formatLocation } from '@towline/shared';
import { raiseAlert } from '../alerts/raising/raise-alert.ts';
import type { Sql } from '../db/database.ts';
import { fromJson } from '../db/json.ts';
import { connectionName } from '../db/resource-names.ts';
import type { DeadlineRow, FeedRow } from '../db/watch-schema.ts';
import type { FeedRules } from './feed-rules.ts';

const MAX_UNSETTLED_NAMED = 5;

/** `feed` is a snapshot of the feed's row at the time of the event. */
export type FeedEvent = { feed: FeedRow } & (
  | { type: 'feed.missing' | 'feed.escalated' }
  | { type: 'feed.recovered'; met: DeadlineRow }
  | { type: 'feed.closed'; reason: string }
  | { type: 'feed.acknowledged'; by: string; note: string }
);

type AlertText = { title: string; body: string };

async function describeMissingFile(sql: Sql, feed: FeedRow, rules: FeedRules): Promise<string> {
  const { folder, pattern, owner, contact } = rules.settings;
  const [dueAt, acknowledged] = [Number(feed.missed_due_at), fromJson(feed.acknowledged, acknowledgementSchema)];
  const fill = (template: string): string => (rules.everyMs === null ? rules.fill(template, dueAt) : template);
  const location = formatLocation(await connectionName(sql, feed.connection_id), fill(folder));
  const sightings = sql.selectFrom('sightings').select('name').where('feed_id', '=', feed.id);
  const unsettled = (await sightings.limit(MAX_UNSETTLED_NAMED).execute()).map(({ name }) => name);
  return [
    `Expected: ${fill(pattern)} in ${location}`,
    `Due: ${rules.calendar.describe(dueAt)}`,
    `Last arrival: ${feed.last_arrival_at === null ? 'never' : rules.calendar.describe(feed.last_arrival_at)}`,
    feed.problem &&
      `The folder could not be listed, so Towline cannot tell whether the file has arrived. ${feed.problem}`,
    unsettled.length > 0 && `Still being written: ${unsettled.join(', ')}`,
    acknowledged && `Acknowledged by ${acknowledged.by}${acknowledged.note && `: ${acknowledged.note}`}`,
    `Owner: ${owner}`,
    contact && `Contact: ${contact}`,
  ]
    .filter(Boolean)
    .join('\n');
}

function recoveryText(feed: FeedRow, { calendar, everyMs }: FeedRules, met: DeadlineRow): AlertText {
  const arrivalText = `${met.met_by ?? 'A file'} arrived at ${calendar.describe(Number(met.met_at))}`;
  const missedAt = Number(feed.missed_due_at);
  const stillMissingText =
    met.due_at === missedAt ? '' : `\nThe file that was due ${calendar.describe(missedAt)} has not arrived.`;
  const body =
    everyMs === null
      ? `${arrivalText}, for the due time ${calendar.describe(met.due_at)}.${stillMissingText}`
      : `${arrivalText}.`;
  const state =
    everyMs === null && stillMissingText ? 'is arriving again, but an earlier file is still missing' : 'has arrived';
  return { title: `Expected file ${feed.name} ${state}`, body };
}

async function alertTextOf(sql: Sql, event: FeedEvent, rules: FeedRules, now: number): Promise<AlertText> {
  const { feed } = event;
  if (event.type === 'feed.closed')
    return { title: `The alarm for expected file ${feed.name} is closed`, body: event.reason };
  if (event.type === 'feed.acknowledged')
    return { title: `${event.by} acknowledged the alarm for expected file ${feed.name}`, body: event.note };
  if (event.type === 'feed.recovered') {
    const { title, body } = recoveryText(feed, rules, event.met);
    const missing = sql.selectFrom('deadlines').where('feed_id', '=', feed.id).where('state', '=', 'missing');
    const { unmet } = await missing.select(({ fn }) => fn.countAll<number>().as('unmet')).executeTakeFirstOrThrow();
    return { title, body: unmet > 0 ? `${body}\nEarlier files that are still missing: ${unmet}.` : body };
  }
  const statusText =
    event.type === 'feed.missing'
      ? `missing, due ${rules.calendar.describe(Number(feed.missed_due_at))}`
      : `still missing after ${formatDuration(now - Number(feed.missing_since))}`;
  return { title: `Expected file ${feed.name} is ${statusText}`, body: await describeMissingFile(sql, feed, rules) };
}

export async function raiseFeedAlert(sql: Sql, event: FeedEvent, rules: FeedRules, now: number): Promise<void> {
  const { feed, type } = event;
  await raiseAlert(sql, now, {
    ownerId: feed.owner_id,
    subject: feed.name,
    subjectId: feed.id,
    type,
    ...(rules.settings.escalateAfter && { escalation: feed.escalated ? 'reached' : 'pending' }),
    ...(await alertTextOf(sql, event, rules, now)),
  });
}
