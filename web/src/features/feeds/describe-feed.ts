import { type Channel, type Feed, type FeedSettingsInput, formatLocation } from '@towline/shared';
import { formatDateTime, formatList, joinDetails } from '../../ui/format.ts';
import { describeDays, describeDuration, describeInterval, describeTiming, zoneOf } from '../../ui/timing.ts';

/** Returns the names of the channels that are notified if no channel is selected. */
function defaultChannelsOf(team: unknown, allChannels: Channel[]): string[] {
  const own = allChannels.filter((channel) => channel.team === (team ?? null) && !channel.inherited);
  const subscribed = own.filter(({ events }) => events.includes('feed.missing'));
  return (subscribed.length > 0 ? subscribed : own).map(({ name }) => name);
}

/** Returns a sentence such as "Expect sales_*.csv in bank:/out by 06:00 Berlin on business days; otherwise tell ops." */
export function describeExpectation(feed: Feed | FeedSettingsInput, allChannels: Channel[]): string {
  const { pattern, connection, folder, every, grace, minCount, team } = feed;
  const files = Number(minCount) > 1 ? `${minCount} files named ${pattern}` : pattern;
  const path = String(folder ?? '').replace(/^\/+/, '');
  const place = connection ? `${connection}:/${path}` : formatLocation(null, path);
  const due = every ? `at least ${describeInterval(every)}${describeDays(feed)}` : describeTiming(feed, 'by');
  const gracePeriod = grace && grace !== '0s' ? `, or up to ${describeDuration(grace)} later` : '';
  const selectedChannels = (feed.channels ?? []) as string[];
  const channels = selectedChannels.length > 0 ? selectedChannels : defaultChannelsOf(team, allChannels);
  const alert = channels.length > 0 ? `tell ${formatList(channels)}` : 'show an alert in Towline';
  return `Expect ${files} in ${place} ${due}${gracePeriod}; otherwise ${alert}.`;
}

/** Says when the file last arrived, and what it is waiting for now. */
export function describeFeedState(feed: Feed): string {
  const { status, lastArrivalAt, nextDeadlineAt, missedDueAt, pausedUntil } = feed;
  const format = (time: string): string => formatDateTime(time, zoneOf(feed));
  return joinDetails([
    lastArrivalAt ? `Last arrived ${format(lastArrivalAt)}` : 'No file has arrived yet',
    status === 'missing' && missedDueAt && `was due ${format(missedDueAt)}`,
    pausedUntil
      ? `paused until ${format(pausedUntil)}`
      : status !== 'missing' && nextDeadlineAt && `next due ${format(nextDeadlineAt)}`,
  ]);
}

export function describeAcknowledgement(feed: Feed): string | null {
  if (!feed.acknowledged) return null;
  const { by, at, note } = feed.acknowledged;
  return `Acknowledged by ${by}, ${formatDateTime(at, zoneOf(feed))}${note ? `: ${note}` : '.'}`;
}
