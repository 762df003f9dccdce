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
  'Give the host alone, with no scheme, user or port.',
);

export const portSchema = z.number().int().min(1).max(65_535);

export const secretSchema = z
  .string()
  .max(16_384)
  .nullish()
  .describe('In a change: left out it stays, and null removes it.');

export const password = field(secretSchema, { label: 'Password', role: 'secret' });

export const rootFolderField = field(
  z.string().trim().max(1024).default('').describe("Absolute, or relative to the account's home."),
  {
    label: 'Root folder',
    role: 'place',
    placeholder: "The account's home",
  },
);

export const serviceUrlSchema = parsedTextSchema(2048, (text) => {
  const url = readWebLink(text);
  if (url.username || url.password || url.search)
    throw new InputError('Give the address alone, with no login or query in it.');
  return url.href.replace(/\/?$/, '/');
});

function patternSchema(what: string): z.ZodString {
  return z
    .string()
    .trim()
    .max(120)
    .regex(
      /^(?!.*(^|\/)\.\.?(\/|$))([^{}\\\p{Cc}]|\{(name|stem|id)\})*$/u,
      `${what} can use {name}, {stem} and {id}, and cannot hold "..".`,
    )
    .refine((pattern) => !['{name}', '/{name}'].includes(pattern), `${what} must differ from the file's own name.`);
}

export const markerSchema = patternSchema('A marker')
  .regex(/^[^/]*$/, 'A marker lies beside its file, so it cannot hold "/".')
  .default('');

/** A hidden name, because most programs that collect files skip hidden files. */
export const DEFAULT_TEMPORARY_NAME = '.{name}.{id}.tmp';

export function temporaryNameField(fallback: string = DEFAULT_TEMPORARY_NAME): Labelled<z.ZodDefault<z.ZodString>> {
  const schema = patternSchema('A temporary name')
    .regex(/\{(name|id)\}[^/]*$/, 'A temporary name needs {name} or {id}.')
    .describe('Beside the file, or from the root if it begins with "/".');
  return field(schema.default(fallback), {
    label: 'Name while uploading',
    hint: 'Or, for example, {name}.filepart or /tmp/{name}.',
    isAdvanced: true,
  });
}

export const directSchema = z
  .boolean()
  .default(false)
  .describe('Writes under the final name, and needs no other right.');

/** The fields that every type of connection has. */
export const commonFields = {
  name: labelSchema,
  team: teamField,
  marker: field(
    markerSchema.describe('An empty file written after each delivery, such as {name}.done. Empty for none.'),
    {
      label: 'Marker file afterwards',
      placeholder: 'None',
      hint: 'Such as {name}.done or {stem}.ok.',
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
      .describe('With 1, files go in the order of submission, except downloads to a server folder or a Nextcloud.'),
    {
      label: 'Transfers at once',
      hint: 'With 1, files go in order, except downloads to a server folder or a Nextcloud.',
      isAdvanced: true,
    },
  ),
  direct: field(directSchema, {
    label: 'Write under the final name',
    hint: 'For drop folders that allow only writing. A broken upload can leave part of a file.',
    isAdvanced: true,
  }),
};
