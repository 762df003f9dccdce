import { z } from 'zod';
import { type FormField, formFieldsOf, type Role } from '../form-field.ts';
import type { ProtocolDefinition } from './fields.ts';
import { folder } from './folder.ts';
import { ftp } from './ftp.ts';
import { s3 } from './s3.ts';
import { sftp } from './sftp.ts';
import { webdav } from './webdav.ts';

export { isNextcloud } from './webdav.ts';

/** The form offers the protocols in this order. */
const DEFINITIONS = { sftp, ftp, webdav, s3, folder };

export type ConnectionType = keyof typeof DEFINITIONS;
type SettingsSchema = (typeof DEFINITIONS)[ConnectionType]['schema'];

export const PROTOCOLS: Record<ConnectionType, ProtocolDefinition> = DEFINITIONS;
export const connectionTypeSchema = z.enum(Object.keys(DEFINITIONS) as ConnectionType[]);

export const connectionSettingsSchema = z
  .discriminatedUnion(
    'type',
    Object.values(DEFINITIONS).map(({ schema }) => schema) as [SettingsSchema, ...SettingsSchema[]],
    `The type must be one of ${new Intl.ListFormat('en-GB').format(connectionTypeSchema.options)}.`,
  )
  .refine(
    (settings) => !('temporaryName' in settings) || settings.maxAtOnce === 1 || settings.temporaryName.includes('{id}'),
    {
      path: ['temporaryName'],
      message:
        'With simultaneous transfers, the temporary name must contain {id}. Otherwise two files with the same name could overwrite each other.',
    },
  );

export type ConnectionSettings = z.output<typeof connectionSettingsSchema>;
export type ConnectionSettingsInput = z.input<typeof connectionSettingsSchema>;
export type SettingsOf<Type> = Extract<ConnectionSettings, { type: Type }>;

/** Returns a protocol's fields in the order in which the form shows them. */
export function fieldsOf(type: ConnectionType): FormField[] {
  return Object.values(formFieldsOf(PROTOCOLS[type].schema));
}

export function fieldNamesWithRole(type: ConnectionType, ...roles: Role[]): string[] {
  return fieldsOf(type).flatMap(({ name, role }) => (role && roles.includes(role) ? name : []));
}

/** Also true for a protocol that does not use temporary names. */
export function hasDefaultTemporaryName(settings: ConnectionSettings): boolean {
  if (!('temporaryName' in settings)) return true;
  return settings.temporaryName === DEFINITIONS[settings.type].schema.shape.temporaryName.parse(undefined);
}

/** A partner may take any file in a drop folder, so nothing can be staged there. */
export function isDropFolder(settings: ConnectionSettings): boolean {
  return settings.direct || !hasDefaultTemporaryName(settings);
}

/**
 * Whether another program collects the connection's files. A marker, `direct` or a custom temporary name indicates
 * this.
 */
export function isCollected(settings: ConnectionSettings): boolean {
  return isDropFolder(settings) || settings.marker !== '';
}

export function secretFieldNames(type: ConnectionType): string[] {
  return fieldNamesWithRole(type, 'secret', 'key');
}
