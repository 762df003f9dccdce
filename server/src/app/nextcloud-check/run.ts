import { MINUTE, NEXTCLOUD_VERSIONS } from '@towline/shared';
import { z } from 'zod';
import { readHostRules } from '../../net/address-policy.ts';
import { systemTcp } from '../../net/tcp.ts';
import { versionProblem } from '../../nextcloud/setup-test.ts';
import { type DavAccount, DavClient } from '../../storage/webdav/dav-client.ts';
import { baseUrlOf, fetchUserId, filesUrlOf, readJson } from '../../storage/webdav/nextcloud-server.ts';
import type { Config } from '../config.ts';
import { wireNetwork } from '../wiring/network.ts';
import { type Check, expectThat } from './check.ts';
import { deliveryChecks } from './deliveries.ts';
import { dialogChecks } from './dialog.ts';

const TIMEOUT_MS = 10 * MINUTE;

const statusSchema = z.object({ versionstring: z.string(), maintenance: z.boolean() });

/** Checks a running Nextcloud, and passes each result to `report`. Resolves to true if every check has passed. */
export async function checkNextcloud(
  config: Config,
  address: URL,
  login: Omit<DavAccount, 'url'>,
  report: (statement: string, problem: string | null) => void,
): Promise<boolean> {
  const [server, signal] = [baseUrlOf(address), AbortSignal.timeout(TIMEOUT_MS)];
  // The operator has named the host, so it is allowed even if it is private.
  const network = wireNetwork(config, systemTcp, () => readHostRules(address.host));
  let userId: string | null = null;

  async function passes([statement, run]: Check): Promise<boolean> {
    const problem = await run().then(
      () => null,
      (error: Error) => error.message,
    );
    report(statement, problem);
    return problem === null;
  }

  /** Each of these checks needs the previous check. */
  async function passInOrder(checks: Check[]): Promise<boolean> {
    for (const check of checks) if (!(await passes(check))) return false;
    return true;
  }

  async function checkVersion(): Promise<void> {
    const response = await network.http.request({ url: new URL(`${server}/status.php`), headers: {}, signal });
    const status = await readJson(response, statusSchema);
    expectThat(status, `The server did not respond like Nextcloud. It returned HTTP status ${response.status}.`);
    expectThat(!status.maintenance, 'Nextcloud is in maintenance mode.');
    const problem = versionProblem(Number.parseInt(status.versionstring, 10));
    expectThat(!problem, String(problem));
  }

  async function logIn(): Promise<void> {
    userId = await fetchUserId(new DavClient(network.http, { url: server, ...login }), server, signal);
    expectThat(
      userId,
      'Nextcloud rejected the login. An account with two-factor authentication needs an app password.',
    );
  }

  try {
    const isLoggedIn = await passInOrder([
      [`${server} is a Nextcloud from ${NEXTCLOUD_VERSIONS.min} to ${NEXTCLOUD_VERSIONS.max}`, checkVersion],
      ['The login works', logIn],
    ]);
    if (!isLoggedIn) return false;
    const results: boolean[] = [];
    for (const check of await deliveryChecks(network, { url: filesUrlOf(server, userId ?? ''), ...login }, signal))
      results.push(await passes(check));
    return (await passInOrder(dialogChecks(server, login, signal))) && results.every(Boolean);
  } finally {
    network.http.closeIdle();
  }
}
