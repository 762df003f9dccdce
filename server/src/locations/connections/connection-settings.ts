// What follows from the roles that a protocol's schema gives its fields.

import {
  type ConnectionSettings,
  hasDefaultTemporaryName,
  invalidField,
  namesOf,
  PROTOCOLS,
  Problem,
  secretsOf,
} from '@towline/shared';
import { z } from 'zod';
import { type Actor, can, SERVER } from '../../access/can.ts';
import type { UserRow } from '../../db/schema.ts';
import { protocolOf } from '../../remotes/registry.ts';

export type Fields = Record<string, unknown>;

export const storedSecretsSchema = z.record(z.string(), z.string());

export function splitSecrets(settings: ConnectionSettings): { open: Fields; secrets: Fields } {
  const names = secretsOf(settings.type);
  const entries = Object.entries(settings).filter(([name, value]) => name !== 'team' && value !== undefined);
  return {
    open: Object.fromEntries(entries.filter(([name]) => !names.includes(name))),
    secrets: Object.fromEntries(entries.filter(([name, value]) => names.includes(name) && value)),
  };
}

const ROLES = {
  account: ['account'],
  place: ['account', 'place'],
  login: ['account', 'place', 'login', 'secret', 'key', 'pin'],
} as const;

export function haveSame(what: keyof typeof ROLES, a: ConnectionSettings, b: ConnectionSettings): boolean {
  const [one, other]: [Fields, Fields] = [a, b];
  return ['type', ...namesOf(a.type, ...ROLES[what])].every((name) => (one[name] || null) === (other[name] || null));
}

/** Otherwise the protocol has a way of its own to keep an upload out of sight, which needs no further right. */
export function usesTemporaryFiles(settings: ConnectionSettings): boolean {
  return 'temporaryName' in settings;
}

/** A server folder lasts as long as its user is an admin. A team has one only from an admin's hand. */
export function mayConnect(
  { admin, is_team }: Pick<UserRow, 'admin' | 'is_team'>,
  { type }: ConnectionSettings,
): boolean {
  return !PROTOCOLS[type].needsAdmin || admin === 1 || is_team === 1;
}

/** By field, why a setting that is given would have no effect. */
function unusedSettingsOf(settings: ConnectionSettings): Record<string, string | false> {
  const { passphrase, privateKey, password, username, certificate, tls }: Fields = settings;
  return {
    temporaryName:
      settings.direct &&
      !hasDefaultTemporaryName(settings) &&
      'With direct, files are written under their final names. Remove the temporary name, or turn direct off.',
    passphrase: Boolean(passphrase) && !privateKey && 'This unlocks a private key, and none is given.',
    password: Boolean(password) && !username && 'A password is sent only with a user name. Give the user name too.',
    certificate:
      Boolean(certificate) && tls === 'off' && 'Without TLS there is no certificate. Remove it, or turn TLS on.',
  };
}

/** A value that is stored already, and was unused before, may stay. So no connection becomes impossible to save. */
export function checkAllAreUsed(settings: ConnectionSettings, stored?: ConnectionSettings): void {
  const [given, before]: [Fields, Fields] = [settings, stored ?? {}];
  const unusedBefore = stored ? unusedSettingsOf(stored) : {};
  for (const [field, reason] of Object.entries(unusedSettingsOf(settings)))
    if (reason && !(unusedBefore[field] && given[field] === before[field])) throw invalidField(field, reason);
}

/** `vouched` are the stored settings of a team's connection, whose place its members may use as it is. */
export function checkUsable(
  user: Actor,
  settings: ConnectionSettings,
  purpose: 'test' | 'save',
  vouched?: ConnectionSettings,
): void {
  const isVouched = vouched && haveSame('place', vouched, settings);
  if (PROTOCOLS[settings.type].needsAdmin && !can(user, 'manage', SERVER) && !isVouched)
    throw new Problem('forbidden', "Only an admin can connect one of the server's folders, or move it.");
  protocolOf(settings).check?.(settings, purpose);
}
