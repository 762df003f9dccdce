// Labels on schemas. The page draws its forms from these labels, and the server finds the secret settings by their roles.

import type { z } from 'zod';

/**
 * - `account`: stored secrets are kept only while this field is unchanged. Otherwise a user could obtain them by
 * changing it.
 * - `place`: together with the account, determines where the files are.
 * - `login`: affects whether a login works.
 * - `secret`: stored encrypted, and never shown again.
 * - `key`: a multi-line secret that Towline can generate.
 * - `pin`: the fingerprint that identifies the server.
 */
export type Role = 'account' | 'place' | 'login' | 'secret' | 'key' | 'pin';

/** How a form shows one setting of the API. */
export interface FormField {
  /** The name of the setting. */
  name: string;
  label: string;
  role?: Role;
  /**
   * `list` is comma-separated words, and `globs` is comma-separated patterns. `several` allows any number of the
   * options. `key` is a multi-line secret.
   */
  kind?: 'number' | 'duration' | 'secret' | 'key' | 'list' | 'globs' | 'several' | 'flag' | 'zone';
  options?: [value: string, text: string][];
  required?: boolean;
  placeholder?: string;
  hint?: string;
  /** If true, the form shows the field only on request. */
  isAdvanced?: boolean;
  /** True for a stored setting that the form cannot show, and that the user may remove. */
  isRemovable?: boolean;
}

export type Labelled<Schema = z.ZodType> = Schema & { formField: Omit<FormField, 'name'> };

function kindOf(schema: z.ZodType, role: Role | undefined): FormField['kind'] {
  if (role === 'secret' || role === 'key') return role;
  if (schema.safeParse(true).success) return 'flag';
  const rejection = schema.safeParse('text').error?.issues[0];
  return rejection?.code === 'invalid_type' && rejection.expected === 'number' ? 'number' : undefined;
}

/**
 * Labels a finished schema. Unless they are given, `required` and `placeholder` follow from the schema's default, and
 * `kind` follows from the role or from a boolean or number type.
 */
export function field<Schema extends z.ZodType>(schema: Schema, given: Labelled['formField']): Labelled<Schema> {
  const { success: isOptional, data: fallback } = schema.safeParse(undefined);
  const placeholder = (!given.options && String(fallback || '')) || undefined;
  const formField = { kind: kindOf(schema, given.role), required: !isOptional, placeholder, ...given };
  return Object.assign(schema.clone(), { formField });
}

type FormFields<Shape> = { [Name in keyof Shape as Shape[Name] extends Labelled ? Name : never]: FormField };

/** The labelled fields of an object's schema, by name and in the schema's order. */
export function formFieldsOf<Shape extends z.ZodRawShape>({ shape }: { shape: Shape }): FormFields<Shape> {
  const entries = Object.entries(shape).flatMap(([name, schema]) =>
    'formField' in schema ? [[name, { ...(schema as Labelled).formField, name }]] : [],
  );
  return Object.fromEntries(entries);
}
