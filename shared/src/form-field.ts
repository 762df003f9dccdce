// Labels on schemas. The page draws its forms from these labels, and the server finds the secret settings by their roles.

import type { z } from 'zod';

/**
 * - `account`: stored secrets are kept only while it stays the same, or changing it would be a way to read them.
 * - `place`: with the account, it says where the files are.
 * - `login`: it bears on whether a login works.
 * - `secret`: sealed, and never shown again. A `key` is one of several lines, which Towline can generate.
 * - `pin`: the fingerprint by which the server is known.
 */
export type Role = 'account' | 'place' | 'login' | 'secret' | 'key' | 'pin';

/** How a form shows one setting of the API. */
export interface FormField {
  /** The name of the setting. */
  name: string;
  label: string;
  role?: Role;
  /** `list` is words, and `globs` is patterns, with commas between; `several` is any of the options; `key` is a secret of several lines. */
  kind?: 'number' | 'duration' | 'secret' | 'key' | 'list' | 'globs' | 'several' | 'flag' | 'zone';
  options?: [value: string, text: string][];
  required?: boolean;
  placeholder?: string;
  hint?: string;
  /** Shown only on request. */
  isAdvanced?: boolean;
  /** A stored secret that can be done without. */
  isRemovable?: boolean;
}

export type Labelled<Schema = z.ZodType> = Schema & { formField: Omit<FormField, 'name'> };

function kindOf(schema: z.ZodType, role: Role | undefined): FormField['kind'] {
  if (role === 'secret' || role === 'key') return role;
  if (schema.safeParse(true).success) return 'flag';
  return schema.safeParse(1).success ? 'number' : undefined;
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
