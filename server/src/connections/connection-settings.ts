// Rules for connection settings, derived from the roles that a protocol's schema assigns to its fields.

import {
  type ConnectionSettings,
  fieldNamesWithRole,
  hasDefaultTemporaryName,
  invalidField,
  PROTOCOLS,
  Problem,
  secretFieldNames,
} from '@towline/shared';
import { z } from 'zod';
import { type Actor, can, SERVER } from '../accounts/can.ts';
import type { UserRow } from '../db/schema.ts';
import { protocolOf } from '../storage/protocols.ts';

export type Fields = Record<string, unknown>;

export const storedSecretsSchema = z.record(z.string(), z.string());

export function splitSecrets(settings: ConnectionSettings): { open: Fields; secrets: Fields } {
  const names = secretFieldNames(settings.type);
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

export function haveSame(aspect: keyof typeof ROLES, a: ConnectionSettings, b: ConnectionSettings): boolean {
  const [fieldsA, fieldsB]: [Fields, Fields] = [a, b];
  return ['type', ...fieldNamesWithRole(a.type, ...ROLES[aspect])].every(
    (name) => (fieldsA[name] || null) === (fieldsB[name] || null),
  );
}

/** False if the protocol has its own way to hide an unfinished upload, which needs no extra permission. */
export function usesTemporaryFiles(settings: ConnectionSettings): boolean {
  return 'temporaryName' in settings;
}

/**
 * A user's server folder works only while the user is an admin. A team's always works, because only admins can give a
 * team a server folder.
 */
export function mayConnect(
  { admin, is_team }: Pick<UserRow, 'admin' | 'is_team'>,
  { type }: ConnectionSettings,
): boolean {
  return !PROTOCOLS[type].needsAdmin || admin === 1 || is_team === 1;
}

/** For each field, returns the reason why its value would have no effect, or false. */
function unusedSettingsOf(settings: ConnectionSettings): Record<string, string | false> {
  const { passphrase, privateKey, password, username, certificate, tls }: Fields = settings;
  return {
    temporaryName:
      settings.direct &&
      !hasDefaultTemporaryName(settings) &&
      'A temporary name cannot be used with "Write under the final name" (direct). Remove the temporary name, or turn that option off.',
    passphrase:
      Boolean(passphrase) &&
      !privateKey &&
      'A passphrase requires a private key. Enter the key, or remove the passphrase.',
    password: Boolean(password) && !username && 'A password requires a user name. Enter the user name too.',
    certificate:
      Boolean(certificate) &&
      tls === 'off' &&
      'A pinned certificate requires TLS. Remove the certificate, or turn TLS on.',
  };
}

/**
 * Rejects settings that would have no effect. A stored value that was already unused may stay, so that an existing
 * connection can always be saved.
 */
export function checkNoUnusedSettings(settings: ConnectionSettings, stored?: ConnectionSettings): void {
  const [fields, before]: [Fields, Fields] = [settings, stored ?? {}];
  const unusedBefore = stored ? unusedSettingsOf(stored) : {};
  for (const [field, reason] of Object.entries(unusedSettingsOf(settings)))
    if (reason && !(unusedBefore[field] && fields[field] === before[field])) throw invalidField(field, reason);
}

/**
 * `approved` holds the stored settings of a team's connection. Members may use that connection as long as its account
 * and path are unchanged.
 */
export function checkUsable(
  user: Actor,
  settings: ConnectionSettings,
  purpose: 'test' | 'save',
  approved?: ConnectionSettings,
): void {
  const isApproved = approved && haveSame('place', approved, settings);
  if (PROTOCOLS[settings.type].needsAdmin && !can(user, 'manage', SERVER) && !isApproved)
    throw new Problem('forbidden', 'Only an admin can add a server folder or change its path.');
  protocolOf(settings).check?.(settings, purpose);
}
