// The settings of connections, schedules and feeds as they are stored: without what has a column of its own.

import { connectionSettingsSchema, feedSettingsSchema, scheduleSettingsSchema } from '@towline/shared';
import { z } from 'zod';
import { storedForm } from './json.ts';

export const storedConnectionSchema = storedForm(connectionSettingsSchema);

const {
  name: _schedule,
  team: _scheduleTeam,
  from: _from,
  destination: _destination,
  headers: _headers,
  ...schedule
} = scheduleSettingsSchema.shape;
export const storedScheduleSchema = storedForm(z.object(schedule));

const {
  name: _feed,
  team: _feedTeam,
  connection: _connection,
  channels: _channels,
  escalateTo: _escalateTo,
  forwardTo: _forwardTo,
  ...feed
} = feedSettingsSchema.shape;
/** `forwardFolder` is there if arrivals are forwarded. */
export const storedFeedSchema = storedForm(z.object({ ...feed, forwardFolder: z.string().optional() }));
export type StoredFeed = z.infer<typeof storedFeedSchema>;
