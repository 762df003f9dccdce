import { formatDuration, NEXTCLOUD_VERSIONS, type NextcloudCheck, SECOND } from '@towline/shared';
import { version } from '../../../package.json';
import { TransferError } from '../model/transfer-error.ts';
import type { HttpClient } from '../net/http-client.ts';
import { type AppStatus, describeMissingGroup, fetchAppStatus } from './app-status.ts';
import type { Nextcloud } from './nextcloud-store.ts';
import { TICKET_TTL_MS } from './tickets.ts';

export function versionProblem(major: number): string | false {
  const { min, max } = NEXTCLOUD_VERSIONS;
  return (major < min || major > max) && `This is Nextcloud ${major}, but the app supports ${min} to ${max}.`;
}

function problemsOf({ url, group }: Nextcloud, status: AppStatus, page: URL, now: number): string[] {
  const { nextcloudVersion, appVersion, towlineUrl, time, groupExists } = status;
  const clockDifferenceMs = Math.abs(time * SECOND - now);
  return [
    versionProblem(nextcloudVersion),
    appVersion !== version && `The app has version ${appVersion}, but Towline has ${version}. Install the app again.`,
    URL.parse(`${towlineUrl}/`)?.href !== page.href &&
      `Nextcloud sends its users to ${towlineUrl}/, but you opened Towline at ${page.href}. The set-up code must start with the address at which your users reach Towline.`,
    url.startsWith('https:') &&
      towlineUrl.startsWith('http:') &&
      'Nextcloud uses HTTPS, so browsers will block its requests to a Towline without HTTPS.',
    clockDifferenceMs > TICKET_TTL_MS / 2 &&
      `The clocks of Nextcloud and Towline differ by ${formatDuration(clockDifferenceMs)}. Correct the wrong clock.`,
    !groupExists && describeMissingGroup(group),
  ].filter((problem) => problem !== false);
}

/**
 * Reports what would stop Nextcloud's users from using Towline. `page` is the address at which the admin sees Towline.
 */
export async function testSetup(
  http: HttpClient,
  nextcloud: Nextcloud,
  page: URL,
  now: number,
  signal: AbortSignal,
): Promise<NextcloudCheck[]> {
  try {
    const status = await fetchAppStatus(http, nextcloud, [], signal);
    const problems = problemsOf(nextcloud, status, page, now);
    if (problems.length > 0) return problems.map((message) => ({ ok: false, message }));
    return [
      { ok: true, message: `Towline reached the app in Nextcloud ${status.nextcloudVersion}. The set-up works.` },
    ];
  } catch (error) {
    if (!(error instanceof TransferError)) throw error;
    const { blockedHost } = error.details;
    return [{ ok: false, message: error.message, ...(blockedHost && { blockedHost }) }];
  }
}
