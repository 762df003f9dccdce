import { expect } from 'vitest';
import { startApp } from '../../server/src/app.ts';
import { readConfig } from '../../server/src/config.ts';
import { systemTcp } from '../../server/src/net/tcp.ts';
import { Account } from '../support/account.ts';
import { SkippingClock } from '../support/clock.ts';
import { onEnd } from '../support/scope.ts';
import { InProcess, ON_POSTGRES } from '../support/towline.ts';
import { readFixture } from './fixture.ts';
import { portOf } from './old-program.ts';

/** Takes each recorded port to the server that now stands for it, and reaches nothing else. */
function redirecting(recorded, live) {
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
 * Starts this version on that commit's data, a second after the kill. `servers` stand in for the recorded ones of the
 * same names. Unless it `works`, it only answers, so that nothing but the upgrade has changed the data.
 */
export async function upgrade(commit, { servers, folders, variables, settings, works }) {
  const fixture = readFixture(commit, ON_POSTGRES ? 'postgres' : 'sqlite', variables);
  const tcp = redirecting(fixture.ports, servers);
  const clock = new SkippingClock(Date.parse(fixture.killedAt) + 1000);
  // A skip of the clock is not to look like a stall.
  const patient = { TOWLINE_STALL_TIMEOUT: '1d', TOWLINE_STALLED_AFTER: '7d' };
  const server = new InProcess({ TOWLINE_PORT: '0', ...patient, ...settings }, { tcp, clock });
  await fixture.load(server, folders);

  // The role is set afterwards, since the settings refuse it on SQLite.
  const app = await startApp({ ...readConfig(server.settings), TOWLINE_ROLE: works ? 'all' : 'web' }, server.runtime);
  onEnd(app.stop);
  server.url = app.url;
  const accounts = Object.entries(fixture.tokens).map(([name, token]) => [name, new Account(server, { name }, token)]);
  return { fixture, server, app, ...Object.fromEntries(accounts) };
}

export const all = async (account) => (await account.call('list', { query: { limit: 200 } })).items;
export const named = (items, name) => items.find((item) => item.name === name);
/** Each look lets a second pass, so that no loop's pause, and no new node's wait before a takeover, takes real time. */
export const soon = ({ clock }, probe) =>
  expect.poll(() => clock.skip(1000) ?? probe(), { timeout: 45_000, interval: 50 });
