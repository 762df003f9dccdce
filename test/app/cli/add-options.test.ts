import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempFolder } from '../../support/scope.ts';
import { Program } from '../../support/towline.ts';

const add = (args, input = '') => new Program().command(['add', '--dry-run', ...args], { input });
const namesIn = ({ stdout }) => JSON.parse(stdout).transfers.map(({ url }) => url.split('/').at(-1));

function listOf(text) {
  const path = join(tempFolder(), 'links.txt');
  writeFileSync(path, text);
  return path;
}

test('add reads every input list, and --skip-wrong also skips invalid arguments', async () => {
  const lists = ['b', 'c'].flatMap((name) => ['--input', listOf(`https://example.com/${name}`)]);
  const result = await add(
    ['--skip-wrong', 'nonsense', 'https://example.com/a', ...lists, '-'],
    'https://example.com/d',
  );
  expect([namesIn(result), result.stderr]).toEqual([['a', 'b', 'c', 'd'], expect.stringContaining('Argument 1')]);
});

test('an option that the list overrides for every link is refused', async () => {
  const result = await add(['--name', 'x'], 'https://example.com/a\n  out=y\n');
  expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('--name would have no effect') });
});
