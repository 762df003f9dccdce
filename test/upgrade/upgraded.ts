import { expect } from 'vitest';
import { startApp } from '../../server/src/app/app.ts';
import { readConfig } from '../../server/src/app/config.ts';
import { systemTcp } from '../../server/src/net/tcp.ts';
import { Account } from '../support/account.ts';
import { SkippingClock } from '../support/clock.ts';
import { onEnd } from '../support/scope.ts';
import { InProcess, ON_POSTGRES } from '../support/towline.ts';
import { readFixture } from './fixture.ts';
import { portOf } from './old-program.ts';

/**
 * Returns a TCP layer that connects each recorded port to the server that now replaces it, and refuses everything else.
 */
function redirectingTcp(recorded, live) {
  const ports = new Map(Object.entries(recorded).map(([name, port]) => [port, portOf(live[name])]));
  return {
    resolve: (host) => Promise.reject(new Error(`${host} must not be contacted.`)),
    connect: (_addresses, port, signal) =>
      ports.has(port)
        ? systemTcp.connect(['127.0.0.1'], ports.get(port), signal)
        : Promise.reject(new Error(`Port ${port} must not be contacted.`)),
  };
}

/**
 * Starts the current version on that commit's data, one second after the old program was killed. `servers` replace the
 * recorded servers with the same names. Unless `works` is set, the server only answers requests, so that only the
 * upgrade changes the data.
 */
export async function upgrade(commit, { servers, folders, variables, settings, works }) {
  const fixture = readFixture(commit, ON_POSTGRES ? 'postgres' : 'sqlite', variables);
  const tcp = redirectingTcp(fixture.ports, servers);
  const clock = new SkippingClock(Date.parse(fixture.killedAt) + 1000);
  // Use long timeouts, so that moving the clock does not look like a stall.
  const patient = { TOWLINE_STALL_TIMEOUT: '1d', TOWLINE_STALLED_AFTER: '7d' };
  const server = new InProcess({ TOWLINE_PORT: '0', ...patient, ...settings }, { tcp, clock });
  await fixture.load(server, folders);

  // The role is set after parsing, because the settings refuse it on SQLite.
  const app = await startApp({ ...readConfig(server.settings), TOWLINE_ROLE: works ? 'all' : 'web' }, server.runtime);
  onEnd(app.stop);
  server.url = app.url;
  const accounts = Object.entries(fixture.tokens).map(([name, token]) => [name, new Account(server, { name }, token)]);
  return { fixture, server, app, ...Object.fromEntries(accounts) };
}

export const allTransfers = async (account) => (await account.call('list', { query: { limit: 200 } })).items;
export const findByName = (items, name) => items.find((item) => item.name === name);
/**
 * Like `expect.poll`, but moves the clock one second per poll. This skips the pauses of loops and a new node's wait
 * before a takeover.
 */
export const expectEventually = ({ clock }, probe) =>
  expect.poll(() => clock.skip(1000) ?? probe(), { timeout: 45_000, interval: 50 });
