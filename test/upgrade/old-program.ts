// What each release's usage.ts needs to drive the released program, which runs on the real clock.
import { equal } from 'node:assert/strict';
import { PASSWORD } from '../support/account.ts';
import { rawApi } from './raw-api.ts';

export async function addAccount(server, name, ...options) {
  equal((await server.command(['user', 'add', name, '--password-stdin', ...options], { input: PASSWORD })).code, 0);
  return rawApi(server, (await server.command(['token', 'create', name])).stdout.trim());
}

/** A file is known by its exact time, and only a round one can be set again. */
export const nextSecond = () => Math.ceil(Date.now() / 1000) * 1000;

/** Due in five seconds, which a busy machine needs to store the schedule, and then daily or hourly. */
export function soon({ hourly = false } = {}) {
  const at = new Date(Date.now() + 5000);
  const hour = hourly ? '*' : at.getUTCHours();
  return { cron: `${at.getUTCSeconds()} ${at.getUTCMinutes()} ${hour} * * *`, timezone: 'UTC' };
}

export const portOf = ({ port, url }) => port ?? Number(new URL(url).port);

/** Call it just after the kill. */
export function manifestOf(servers, accounts) {
  return {
    killedAt: new Date().toISOString(),
    ports: Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, portOf(server)])),
    tokens: Object.fromEntries(Object.entries(accounts).map(([name, { token }]) => [name, token])),
  };
}
