// The one request that Towline sends to its Nextcloud app. It asks for the app's settings and the state of some users.

import { randomUUID } from 'node:crypto';
import { SECOND } from '@towline/shared';
import { z } from 'zod';
import { withDeadline } from '../lib/abort.ts';
import { TransferError, tooSlow } from '../model/transfer-error.ts';
import type { HttpClient } from '../net/http-client.ts';
import { firstHeader } from '../net/http-headers.ts';
import { statusError } from '../net/http-status.ts';
import { postForm, readJson } from '../storage/webdav/nextcloud-server.ts';
import type { Nextcloud } from './nextcloud-store.ts';

const TIMEOUT_MS = 20 * SECOND;

const userStatusSchema = z.object({
  /** Null if the user does not exist. */
  userKey: z.string().nullable(),
  isEnabled: z.boolean(),
  isInGroup: z.boolean(),
  isPasswordValid: z.boolean(),
});

const statusSchema = z.object({
  nextcloudVersion: z.number(),
  appVersion: z.string(),
  towlineUrl: z.string(),
  /** In Unix seconds. */
  time: z.number(),
  groupExists: z.boolean(),
  /** In the order of the request. */
  users: z.array(userStatusSchema),
});

const replySchema = z.union([z.object({ status: z.string() }), z.object({ error: z.literal('wrong_secret') })]);

export type AppStatus = z.infer<typeof statusSchema>;
export type UserStatus = z.infer<typeof userStatusSchema>;

export interface UserQuery {
  uid: string;
  /** An app password to check. A login with a revoked password would count towards Nextcloud's brute-force limit. */
  password?: string | null | undefined;
}

function adviceFor(status: number, location: string | undefined): string {
  if (status >= 500) return 'Nextcloud may be in maintenance mode.';
  if (location && !location.includes('/login'))
    return `The address redirects to ${location.slice(0, 200)}. An admin must enter the final address in Towline.`;
  return 'An admin must check the address, and enable the Towline app in Nextcloud.';
}

export function describeMissingGroup(group: string): string {
  return `Nextcloud has no group with the id "${group}". An admin must correct the group under Settings > Nextcloud in Towline.`;
}

/** Also throws if the group does not exist, because a mistyped group must not suspend every account. */
export async function fetchUserStatuses(...request: Parameters<typeof fetchAppStatus>): Promise<UserStatus[]> {
  const { groupExists, users } = await fetchAppStatus(...request);
  if (!groupExists) throw new TransferError('permanent', 'remote_error', describeMissingGroup(request[1].group));
  return users;
}

/** Throws a `TransferError` if the app cannot be reached, or does not have the shared secret. */
export function fetchAppStatus(
  http: HttpClient,
  { url, group, sharedBox }: Nextcloud,
  users: UserQuery[],
  signal: AbortSignal,
): Promise<AppStatus> {
  // The reply is sealed for this id, so that an old reply cannot be used again.
  const id = randomUUID();
  const query = sharedBox.seal({ id, group, users }, 'status query');
  return withDeadline(signal, TIMEOUT_MS, tooSlow, async (deadline) => {
    const endpoint = new URL(`${url}/index.php/apps/towline/status`);
    const response = await postForm(http, endpoint, { query }, deadline);
    const reply = await readJson(response, replySchema);
    const advice = adviceFor(response.status, firstHeader(response.headers, 'location'));
    if (!reply) throw statusError(endpoint.host, response, Date.now(), advice);
    const status = 'status' in reply && sharedBox.open(reply.status, `status ${id}`, statusSchema);
    if (status) return status;
    throw new TransferError(
      'permanent',
      'auth_failed',
      'The Towline app in Nextcloud does not have the current set-up code. An admin must enter the code in Nextcloud.',
    );
  });
}
