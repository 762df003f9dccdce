import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { compileOnce, isAnyOf } from './compile-once.ts';
import { openSqlite } from './sqlite.ts';

test('a query is built once, and runs with the values of each call, whatever the length of a list', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'towline-'));
  const database = await openSqlite(join(folder, 'test.db'));
  onTestFinished(() => database.close().then(() => rmSync(folder, { recursive: true })));
  const build = vi.fn((sql, { one, list }) =>
    sql
      .selectFrom(sql.selectNoFrom((row) => row.val(one).as('one')).as('given'))
      .select((row) => [row.val('fixed').as('fixed'), isAnyOf(sql, 'one', list).as('found')]),
  );
  const run = compileOnce(build);
  const rowOf = async (one, list) => (await run(database.read, { one, list })).rows[0];

  expect(await rowOf('a', ['b', 'a'])).toEqual({ fixed: 'fixed', found: 1 });
  expect(await rowOf('c', ['b', 'a'])).toEqual({ fixed: 'fixed', found: 0 });
  expect(await rowOf('c', ['b', 'a', 'c'])).toEqual({ fixed: 'fixed', found: 1 });
  expect(build).toHaveBeenCalledTimes(1);
});
