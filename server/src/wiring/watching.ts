import type { Services } from '../api/services.ts';
import { AlertList } from '../watching/alerts/alert-list.ts';
import { Channels } from '../watching/alerts/channels.ts';
import { FeedStore } from '../watching/feeds/feed-store.ts';
import { ScheduleStore } from '../watching/schedules/schedule-store.ts';
import { StatusReader } from '../watching/status/status-reader.ts';
import type { Foundation } from './foundation.ts';

export type WatchServices = Pick<Services, 'schedules' | 'feeds' | 'channels' | 'alerts' | 'status'>;

/** The services through which users configure and read schedules, feeds and alerts. */
export function wireWatching({ clock, queue, box, network, pulse }: Foundation): WatchServices {
  const { database } = queue;
  return {
    schedules: new ScheduleStore(queue, box),
    feeds: new FeedStore(queue),
    channels: new Channels(database, box, network, clock),
    alerts: new AlertList(database),
    status: new StatusReader(database, pulse, clock),
  };
}
