import { StatusReader } from '../../admin/status-reader.ts';
import { AlertList } from '../../alerts/alert-list.ts';
import { Channels } from '../../alerts/channels.ts';
import type { Services } from '../../api/services.ts';
import { FeedStore } from '../../feeds/feed-store.ts';
import { ScheduleStore } from '../../schedules/schedule-store.ts';
import { publicUrlOf } from '../config.ts';
import type { Foundation } from './foundation.ts';

export type WatchServices = Pick<Services, 'schedules' | 'feeds' | 'channels' | 'alerts' | 'status'>;

/** The services through which users configure and read schedules, feeds and alerts. */
export function wireWatching({ config, clock, queue, box, network, pulse }: Foundation): WatchServices {
  const { database } = queue;
  return {
    schedules: new ScheduleStore(queue, box),
    feeds: new FeedStore(queue),
    channels: new Channels(database, box, network, clock, publicUrlOf(config)),
    alerts: new AlertList(database),
    status: new StatusReader(database, pulse, clock),
  };
}
