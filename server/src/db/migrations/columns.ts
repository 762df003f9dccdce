// Released migrations use these, so what they mean must never change.
import type { ColumnDefinitionBuilder } from 'kysely';

export type Dialect = 'sqlite' | 'postgres';

type Shape = (column: ColumnDefinitionBuilder) => ColumnDefinitionBuilder;

export const key: Shape = (column) => column.primaryKey();
export const required: Shape = (column) => column.notNull();
export const counter: Shape = (column) => column.notNull().defaultTo(0);

/** The row goes when the one that it belongs to does. */
export function partOf(table: string): Shape {
  return (column) => column.notNull().references(`${table}.id`).onDelete('cascade');
}

export const owner = partOf('users');

/** A key that counts up by itself. */
export function serial(dialect: Dialect): ['integer' | 'bigint', Shape] {
  return dialect === 'sqlite' ? ['integer', key] : ['bigint', (column) => key(column.generatedByDefaultAsIdentity())];
}
