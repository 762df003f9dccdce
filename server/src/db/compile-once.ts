import { type Compilable, type CompiledQuery, type QueryResult, type RawBuilder, sql as raw } from 'kysely';
import type { Sql } from './database.ts';

type Values = Record<string, unknown>;

/** A placeholder for a value while a query is built. */
class Placeholder {
  constructor(readonly name: string) {}
}

/** The names of prepared statements, by SQL text, so that PostgreSQL plans each statement only once. */
export const statementNames = new Map<string, string>();

export function nameStatement(text: string): void {
  if (!statementNames.has(text)) statementNames.set(text, `s${statementNames.size}`);
}

/** For `compileOnce`. Matches any item of the list. The list is one parameter, so one statement serves all lengths. */
export function isAnyOf({ dialect }: Sql, column: string, list: readonly (string | number)[]): RawBuilder<boolean> {
  return dialect === 'sqlite'
    ? raw`${raw.ref(column)} in (select value from json_each(${list}))`
    : raw`${raw.ref(column)} = any(${list})`;
}

/** For `compileOnce`. A table named `list`, whose column `value` holds these texts. */
export function tableOf({ dialect }: Sql, texts: readonly string[]): RawBuilder<unknown> {
  return dialect === 'sqlite' ? raw`json_each(${texts}) as list` : raw`unnest(${texts}::text[]) as list (value)`;
}

/** For `compileOnce`. The sum stops SQLite from planning the statement again for each value. */
export function limitOf(count: number): RawBuilder<number> {
  return raw`${count} + 0`;
}

/**
 * For the queries that every transfer runs, which take longer to build than to execute. `build` is called once for each
 * combination of dialect and value names. It receives placeholders, so it may pass the values to the query but must not
 * inspect them.
 */
export function compileOnce<Params extends object, Row>(
  build: (sql: Sql, values: Params) => Compilable<Row>,
): (sql: Sql, values: Params) => Promise<QueryResult<Row>> {
  const compiled = new Map<string, CompiledQuery<Row>>();
  return (sql, params) => {
    const values = params as Values;
    const names = Object.keys(values).filter((name) => values[name] !== undefined);
    const shape = sql.dialect + names.join();
    let query = compiled.get(shape);
    if (!query) {
      query = build(sql, Object.fromEntries(names.map((name) => [name, new Placeholder(name)])) as Params).compile();
      compiled.set(shape, query);
      nameStatement(query.sql);
    }
    const parameters = query.parameters.map((parameter) => {
      const value = parameter instanceof Placeholder ? values[parameter.name] : parameter;
      return Array.isArray(value) && sql.dialect === 'sqlite' ? JSON.stringify(value) : value;
    });
    return sql.executeQuery({ ...query, parameters });
  };
}
