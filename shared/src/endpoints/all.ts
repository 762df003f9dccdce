import { accountEndpoints } from './account.ts';
import { adminEndpoints } from './admin.ts';
import { alertEndpoints } from './alerts.ts';
import { connectionEndpoints } from './connections.ts';
import { feedEndpoints } from './feeds.ts';
import { fileEndpoints } from './files.ts';
import { groupEndpoints } from './groups.ts';
import { loginEndpoints } from './logins.ts';
import { nextcloudEndpoints } from './nextcloud.ts';
import { scheduleEndpoints } from './schedules.ts';
import { sessionEndpoints } from './session.ts';
import { teamEndpoints } from './teams.ts';
import { transferEndpoints } from './transfers.ts';
import { trashEndpoints } from './trash.ts';

/** Routes are matched in this order, so a fixed path must come before a path with `:id`. */
export const endpoints = {
  ...sessionEndpoints,
  ...transferEndpoints,
  ...groupEndpoints,
  ...fileEndpoints,
  ...trashEndpoints,
  ...accountEndpoints,
  ...adminEndpoints,
  ...nextcloudEndpoints,
  ...teamEndpoints,
  ...connectionEndpoints,
  ...loginEndpoints,
  ...scheduleEndpoints,
  ...feedEndpoints,
  ...alertEndpoints,
};

export type Endpoints = typeof endpoints;
export type EndpointName = keyof Endpoints;
