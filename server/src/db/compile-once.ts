import type { Compilable, CompiledQuery, QueryResult } from 'kysely';
import type { Sql } from './database.ts';

type Values = Record<string, unknown>;

/** A placeholder for a value, or for one item of a list, while a query is built. */
class Placeholder {
  constructor(
    readonly name: string,
    readonly index: number | null,
  ) {}

  read(values: Values): unknown {
    return this.index === null ? values[this.name] : (values[this.name] as unknown[])[this.index];
  }
}

/** The names of prepared statements, by SQL text, so that PostgreSQL plans each statement only once. */
export const statementNames = new Map<string, string>();

/**
 * Pads a list for `in` to a power of two by repeating its last item, so that lists of all lengths share a few
 * statements.
 */
export function padToPowerOfTwo<T>(list: readonly T[]): T[] {
  return Array.from(
    { length: 2 ** Math.ceil(Math.log2(list.length)) },
    (_, index) => list[index] ?? (list.at(-1) as T),
  );
}

function shapeOf(values: Values): string {
  let shape = '';
  for (const name in values) {
    const value = values[name];
    if (value !== undefined) shape += Array.isArray(value) ? `${name}[${value.length}]` : `${name},`;
  }
  return shape;
}

function placeholdersFor(values: Values): Values {
  return Object.fromEntries(
    Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [
        name,
        Array.isArray(value) ? value.map((_item, index) => new Placeholder(name, index)) : new Placeholder(name, null),
      ]),
  );
}

/**
 * For the queries that every transfer runs, which take longer to build than to execute. `build` is called once for each
 * combination of dialect, value names and list lengths. It receives placeholders, so it may pass the values to the
 * query but must not inspect them.
 */
export function compileOnce<Params extends object, Row>(
  build: (sql: Sql, values: Params) => Compilable<Row>,
): (sql: Sql, values: Params) => Promise<QueryResult<Row>> {
  const compiled = new Map<string, CompiledQuery<Row>>();
  return (sql, params) => {
    const values = params as Values;
    const shape = sql.dialect + shapeOf(values);
    let query = compiled.get(shape);
    if (!query) {
      query = build(sql, placeholdersFor(values) as Params).compile();
      compiled.set(shape, query);
      if (!statementNames.has(query.sql)) statementNames.set(query.sql, `s${statementNames.size}`);
    }
    const parameters = query.parameters.map((parameter) =>
      parameter instanceof Placeholder ? parameter.read(values) : parameter,
    );
    return sql.executeQuery({ ...query, parameters });
  };
}
