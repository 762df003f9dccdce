// The stored form of the settings of connections, schedules and feeds. It omits the fields that have their own columns.

import { connectionSettingsSchema, feedSettingsSchema, scheduleSettingsSchema } from '@towline/shared';
import { z } from 'zod';
import { storageSchemaOf } from './json.ts';

export const storedConnectionSchema = storageSchemaOf(connectionSettingsSchema);

const {
  name: _schedule,
  team: _scheduleTeam,
  from: _from,
  destination: _destination,
  headers: _headers,
  ...schedule
} = scheduleSettingsSchema.shape;
export const storedScheduleSchema = storageSchemaOf(z.object(schedule));

const {
  name: _feed,
  team: _feedTeam,
  connection: _connection,
  channels: _channels,
  escalateTo: _escalateTo,
  forwardTo: _forwardTo,
  ...feed
} = feedSettingsSchema.shape;
/** `forwardFolder` is present if arrivals are forwarded. */
export const storedFeedSchema = storageSchemaOf(z.object({ ...feed, forwardFolder: z.string().optional() }));
export type StoredFeed = z.infer<typeof storedFeedSchema>;
