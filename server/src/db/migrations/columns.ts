// Released migrations use these helpers, so their meaning must never change.
import type { ColumnDefinitionBuilder } from 'kysely';

export type Dialect = 'sqlite' | 'postgres';

type ColumnModifier = (column: ColumnDefinitionBuilder) => ColumnDefinitionBuilder;

export const key: ColumnModifier = (column) => column.primaryKey();
export const required: ColumnModifier = (column) => column.notNull();
export const counter: ColumnModifier = (column) => column.notNull().defaultTo(0);

/** A foreign key to a parent row. The row is deleted with its parent. */
export function partOf(table: string): ColumnModifier {
  return (column) => column.notNull().references(`${table}.id`).onDelete('cascade');
}

export const owner = partOf('users');

/** An auto-incrementing primary key. */
export function serial(dialect: Dialect): ['integer' | 'bigint', ColumnModifier] {
  return dialect === 'sqlite' ? ['integer', key] : ['bigint', (column) => key(column.generatedByDefaultAsIdentity())];
}
