// The building blocks of a protocol's schema. Each field also declares how the form shows it, and its role in a login.

import { z } from 'zod';
import { field, type Labelled } from '../form-field.ts';
import { InputError, parsedTextSchema } from '../input-error.ts';
import { labelSchema } from '../label.ts';
import { readWebLink } from '../link.ts';
import { teamField } from '../team.ts';

export interface ProtocolDefinition {
  title: string;
  schema: z.ZodObject;
  /** A template that identifies a connection in a list. Field names in braces are replaced with their values. */
  address: string;
  /** True if the protocol accesses the server's own disks, so that only an admin may have such a connection. */
  needsAdmin?: boolean;
}

export const textSchema = z
  .string()
  .trim()
  .min(1, 'This is required.')
  .max(255)
  .regex(/^\P{Cc}*$/u);

export const hostSchema = textSchema.regex(
  /^([\p{L}\d_.-]+|\[?[\da-f]*:[\da-f]*:[\da-f:.]*\]?)$/iu,
  'Enter only the host name, without a scheme, user name or port.',
);

export const portSchema = z.number().int().min(1).max(65_535);

export const secretSchema = z
  .string()
  .max(16_384)
  .nullish()
  .describe('When updating, omit this field to keep the stored value, or send null to remove it.');

export const password = field(secretSchema, { label: 'Password', role: 'secret' });

export const rootFolderField = field(
  z
    .string()
    .trim()
    .max(1024)
    .default('')
    .describe("An absolute path, or a path relative to the account's home folder."),
  {
    label: 'Root folder',
    role: 'place',
    placeholder: 'Home folder',
  },
);

export const serviceUrlSchema = parsedTextSchema(2048, (text) => {
  const url = readWebLink(text);
  if (url.username || url.password || url.search)
    throw new InputError('Enter the address without a login or query string.');
  return url.href.replace(/\/?$/, '/');
});

function patternSchema(what: string): z.ZodString {
  return z
    .string()
    .trim()
    .max(120)
    .regex(
      /^(?!.*(^|\/)\.\.?(\/|$))([^{}\\\p{Cc}]|\{(name|stem|id)\})*$/u,
      `${what} can use {name}, {stem} and {id}, and cannot contain "..".`,
    )
    .refine((pattern) => !['{name}', '/{name}'].includes(pattern), `${what} must differ from the file's own name.`);
}

export const markerSchema = patternSchema('A marker file name')
  .regex(/^[^/]*$/, 'A marker file is in the same folder as its file, so its name cannot contain "/".')
  .default('');

/** A hidden name, because most programs that collect files skip hidden files. */
export const DEFAULT_TEMPORARY_NAME = '.{name}.{id}.tmp';

export function temporaryNameField(fallback: string = DEFAULT_TEMPORARY_NAME): Labelled<z.ZodDefault<z.ZodString>> {
  const schema = patternSchema('A temporary name')
    .regex(/\{(name|id)\}[^/]*$/, 'A temporary name must contain {name} or {id}.')
    .describe(
      'The name of a file during its upload. Relative to the file\'s folder, or to the root folder if it begins with "/".',
    );
  return field(schema.default(fallback), {
    label: 'Temporary name during upload',
    hint: 'Other examples: {name}.filepart, /tmp/{name}.',
    isAdvanced: true,
  });
}

export const directSchema = z
  .boolean()
  .default(false)
  .describe('Upload directly under the final name. This needs only write permission.');

/** The fields that every type of connection has. */
export const commonFields = {
  name: labelSchema,
  team: teamField,
  marker: field(
    markerSchema.describe(
      'The name of an empty file that is written after each delivery, such as {name}.done. Leave empty for no marker file.',
    ),
    {
      label: 'Marker file after upload',
      placeholder: 'None',
      hint: 'For example, {name}.done or {stem}.ok.',
      isAdvanced: true,
    },
  ),
  maxAtOnce: field(
    z
      .number()
      .int()
      .min(1)
      .max(32)
      .default(1)
      .describe(
        'The maximum number of simultaneous transfers. With 1, files are sent in the order of submission, except for downloads to a server folder or Nextcloud.',
      ),
    {
      label: 'Simultaneous transfers',
      hint: 'With 1, files are sent in order, except for downloads to a server folder or Nextcloud.',
      isAdvanced: true,
    },
  ),
  direct: field(directSchema, {
    label: 'Write under the final name',
    hint: 'For drop folders that allow only writing. An interrupted upload can leave a partial file.',
    isAdvanced: true,
  }),
};
