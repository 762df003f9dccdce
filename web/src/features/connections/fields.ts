// The form of a connection, drawn from its protocol's schema.

import {
  type Connection,
  type ConnectionSettingsInput,
  type ConnectionType,
  fieldsOf,
  PROTOCOLS,
} from '@towline/shared';
import { readFields } from '../../ui/FormFields.tsx';
import type { Values } from '../../ui/form-values.ts';
import { teamIn } from '../../ui/Team.tsx';

/** A field that is left empty takes its default; a secret one keeps what is stored. */
export function settingsOf(type: ConnectionType, values: Values): ConnectionSettingsInput {
  const generated = values('sealedKey') && { privateKey: values('sealedKey') };
  return {
    type,
    name: values('name'),
    team: teamIn(values),
    ...readFields(fieldsOf(type), values),
    ...generated,
  } as ConnectionSettingsInput;
}

export function addressOf(connection: Connection): string {
  return PROTOCOLS[connection.type].address.replace(/\{(\w+)\}/g, (_field, name) => String(connection[name] ?? ''));
}
