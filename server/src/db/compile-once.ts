import type { Compilable, CompiledQuery, QueryResult } from 'kysely';
import type { Sql } from './database.ts';

type Values = Record<string, unknown>;

/** Stands for a value, or for one item of a list, while a query is built. */
class Slot {
  constructor(
    readonly name: string,
    readonly index: number | null,
  ) {}

  read(values: Values): unknown {
    return this.index === null ? values[this.name] : (values[this.name] as unknown[])[this.index];
  }
}

/** By their texts, for PostgreSQL to plan once. */
export const statementNames = new Map<string, string>();

/** A list for `in`, with its last item repeated, so that lists of all lengths share a few statements. */
export function padded<T>(list: readonly T[]): T[] {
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

function slotsFor(values: Values): Values {
  return Object.fromEntries(
    Object.entries(values)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [
        name,
        Array.isArray(value) ? value.map((_item, index) => new Slot(name, index)) : new Slot(name, null),
      ]),
  );
}

/**
 * For the queries that every transfer runs, which take longer to build than to run. `build` is called once for each
 * dialect, set of names and lengths of lists, with stand-ins: it may pass its values to the query, but not look at them.
 */
export function compileOnce<Given extends object, Row>(
  build: (sql: Sql, values: Given) => Compilable<Row>,
): (sql: Sql, values: Given) => Promise<QueryResult<Row>> {
  const compiled = new Map<string, CompiledQuery<Row>>();
  return (sql, given) => {
    const values = given as Values;
    const shape = sql.dialect + shapeOf(values);
    let query = compiled.get(shape);
    if (!query) {
      query = build(sql, slotsFor(values) as Given).compile();
      compiled.set(shape, query);
      if (!statementNames.has(query.sql)) statementNames.set(query.sql, `s${statementNames.size}`);
    }
    const parameters = query.parameters.map((each) => (each instanceof Slot ? each.read(values) : each));
    return sql.executeQuery({ ...query, parameters });
  };
}
