import { expect, test } from 'vitest';
import { hashOf } from '../../support/bytes.ts';
import { startIndex } from '../../support/indexes.ts';
import { startProgram } from '../../support/towline.ts';

test('get --expand verifies files with --checksum, and prints what was left out', async () => {
  const { server, ann } = await startProgram();
  const site = await startIndex(
    {
      'd/a.csv': 'a',
      'd/b.csv': 'damaged',
      'd/locked/c.csv': 'c',
      sums: `${hashOf('a')}  a.csv\n${hashOf('b')}  b.csv`,
    },
    (visit, path) => path === 'd/locked/' && !visit.reply(403),
  );
  const env = { ...server.environment, TOWLINE_URL: server.url, TOWLINE_TOKEN: ann.token };
  const args = ['get', '--expand', `${site.url}/d/`, '--checksum', `${site.url}/sums`];
  const { code, stderr } = await server.command(args, { env });
  expect([code, ann.files()]).toEqual([1, ['a.csv']]);
  expect(stderr).toMatch(/1 failed, 1 left out\n.*\n {2}Left out locked\/: .*403.*\n {2}Failed b\.csv: .*SHA-256/);
});
