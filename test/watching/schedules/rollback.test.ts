// A followed index whose file returns to an earlier content.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { anchors, sendPage, startIndex } from '../../support/indexes.ts';
import { startScheduling } from './setting.ts';

async function start(settings) {
  let day = 0;
  const world = await startScheduling();
  const bank = await world.partner('bank');
  const site = await startIndex({ other: 'other' }, (visit, path) => {
    const row = `${anchors('a.txt')} 2026-01-0${day} 10:00 ${site.files['a.txt']?.length}`;
    return path === '' && !sendPage(visit, `<title>Index of /</title><pre>${row}</pre>`);
  });
  const { run } = await world.add({ url: site.url, follow: true, ifExists: 'replace', ...settings });
  async function publish(content) {
    [site.files['a.txt'], day] = [content, day + 1];
    return [await run(), readFileSync(join(settings?.destination ? bank.root : world.ann.home, 'a.txt'), 'utf8')];
  }
  return { ann: world.ann, site, publish };
}

test.for([{}, { destination: 'bank' }])('each version is saved with %j, also without a history', async (settings) => {
  const { ann, publish } = await start(settings);
  for (const content of ['one', 'three', 'one', 'three']) expect(await publish(content)).toEqual(['done', content]);
  await ann.call('clearHistory');
  expect(await publish('one')).toEqual(['done', 'one']);
  expect(await publish('one')).toEqual(['unchanged', 'one']);
});

test('a copy that another transfer has overwritten is saved again', async () => {
  const { ann, site, publish } = await start();
  await publish('one');
  await ann.download(`${site.url}/other`, { name: 'a.txt', ifExists: 'replace' });
  expect(String(ann.read('a.txt'))).toBe('other');
  expect(await publish('one')).toEqual(['done', 'one']);
});
