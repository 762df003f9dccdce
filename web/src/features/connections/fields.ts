// Builds a connection's form fields from its protocol's schema.

import {
  type Connection,
  type ConnectionSettingsInput,
  type ConnectionType,
  fieldsOf,
  PROTOCOLS,
} from '@towline/shared';
import { readFields } from '../../ui/FormFields.tsx';
import type { FormValues } from '../../ui/form-values.ts';
import { readTeam } from '../../ui/Team.tsx';

/**
 * Reads the connection's settings from the form. An empty field takes its default, except that an empty secret field
 * keeps the stored secret.
 */
export function readConnectionSettings(type: ConnectionType, values: FormValues): ConnectionSettingsInput {
  const generated = values('sealedKey') && { privateKey: values('sealedKey') };
  return {
    type,
    name: values('name'),
    team: readTeam(values),
    ...readFields(fieldsOf(type), values),
    ...generated,
  } as ConnectionSettingsInput;
}

export function formatConnectionAddress(connection: Connection): string {
  return PROTOCOLS[connection.type].address.replace(/\{(\w+)\}/g, (_field, name) => String(connection[name] ?? ''));
}
