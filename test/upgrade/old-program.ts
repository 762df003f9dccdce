// Helpers that each release's usage.ts uses to drive the released program, which runs on the real clock.
import { equal } from 'node:assert/strict';
import { PASSWORD } from '../support/account.ts';
import { rawApi } from './raw-api.ts';

export async function addAccount(server, name, ...options) {
  equal((await server.command(['user', 'add', name, '--password-stdin', ...options], { input: PASSWORD })).code, 0);
  return rawApi(server, (await server.command(['token', 'create', name])).stdout.trim());
}

/** A file is identified by its exact modification time, and only a time in whole seconds can be restored exactly. */
export const nextSecond = () => Math.ceil(Date.now() / 1000) * 1000;

/**
 * Returns a cron timing that is due in five seconds, and then daily or hourly. A busy machine needs the five seconds to
 * store the schedule.
 */
export function cronDueSoon({ hourly = false } = {}) {
  const at = new Date(Date.now() + 5000);
  const hour = hourly ? '*' : at.getUTCHours();
  return { cron: `${at.getUTCSeconds()} ${at.getUTCMinutes()} ${hour} * * *`, timezone: 'UTC' };
}

export const portOf = ({ port, url }) => port ?? Number(new URL(url).port);

/** Must be called just after the old program is killed. */
export function manifestOf(servers, accounts) {
  return {
    killedAt: new Date().toISOString(),
    ports: Object.fromEntries(Object.entries(servers).map(([name, server]) => [name, portOf(server)])),
    tokens: Object.fromEntries(Object.entries(accounts).map(([name, { token }]) => [name, token])),
  };
}
