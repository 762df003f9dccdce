import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { until } from '../support/scope.ts';
import { startProgram } from '../support/towline.ts';

test('a feed on a folder of 200,000 files raises its alarm, and the server stays healthy', {
  timeout: 400_000,
}, async () => {
  const { server, ann } = await startProgram();
  mkdirSync(join(ann.home, 'in'), { recursive: true });
  for (let number = 0; number < 200_000; number += 1) writeFileSync(join(ann.home, `in/${number}.csv`), 'x');
  const body = { name: 'many', folder: 'in', pattern: '*.csv', every: '5s', settle: '2s', owner: 'me' };
  const { id } = await ann.call('addFeed', { body });
  await until('the alarm', async () => (await ann.call('getFeed', { id })).status === 'missing', {
    seconds: 300,
    everyMs: 500,
  });
  expect([(await ann.call('getFeed', { id })).problem, (await fetch(`${server.url}healthz`)).status]).toEqual([
    null,
    200,
  ]);
});
