import { z } from 'zod';

export function toJson(value: unknown): string | null {
  return value === null || value === undefined ? null : JSON.stringify(value);
}

export function fromJson<T>(column: string, schema: z.ZodType<T>): T;
export function fromJson<T>(column: string | null, schema: z.ZodType<T>): T | null;
export function fromJson<T>(column: string | null, schema: z.ZodType<T>): T | null {
  return column === null ? null : schema.parse(JSON.parse(column));
}

function withoutChecks(schema: z.core.$ZodType): z.ZodType {
  if (schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault)
    return withoutChecks(schema.unwrap()).default(() => schema.parse(undefined));
  if (schema instanceof z.ZodOptional) return withoutChecks(schema.unwrap()).optional();
  if (schema instanceof z.ZodNullable) return withoutChecks(schema.unwrap()).nullable();
  if (schema instanceof z.ZodPipe) return withoutChecks(schema.in);
  if (schema instanceof z.ZodArray) return z.array(withoutChecks(schema.element));
  if (schema instanceof z.ZodUnion) return z.union(schema.options.map(withoutChecks));
  if (schema instanceof z.ZodObject)
    return z.object(
      Object.fromEntries(Object.entries(schema.shape).map(([key, field]) => [key, withoutChecks(field)])),
    );
  if (schema instanceof z.ZodString || schema instanceof z.ZodStringFormat) return z.string();
  return schema instanceof z.ZodNumber ? z.number() : (schema as z.ZodType);
}

/**
 * Returns the schema for reading stored settings that `schema` once accepted as input. It keeps the types and applies
 * new defaults to old rows. It drops the checks, so that a stricter rule does not make existing settings unreadable.
 */
export function storageSchemaOf<T>(schema: z.ZodType<T>): z.ZodType<T> {
  return withoutChecks(schema) as z.ZodType<T>;
}
