// A followed file that returns to an earlier content.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashOf } from '../../support/bytes.ts';
import { anchors, sendPage, startIndex } from '../../support/indexes.ts';
import { startSite } from '../../support/site.ts';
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

test.for(['/acme/net', '/a.meta4'])('a file that is reverted in %s is saved again', async (path) => {
  let content = '';
  const site = await startSite((visit) => {
    const oid = hashOf(content);
    const file = `<file name="a.txt"><hash type="sha-256">${oid}</hash><url>${site.url}/a.txt</url></file>`;
    if (visit.path === '/a.meta4')
      visit.reply(200, {}, `<metalink xmlns="urn:ietf:params:xml:ns:metalink">${file}</metalink>`);
    else if (visit.path.includes('/revision/')) visit.reply(200, {}, JSON.stringify({ sha: oid }));
    else if (visit.path.includes('/tree/'))
      visit.reply(200, {}, JSON.stringify([{ type: 'file', path: 'a.txt', oid }]));
    else visit.file(Buffer.from(content));
  });
  const { ann, add } = await startScheduling({ TOWLINE_HUGGING_FACE_URL: site.url });
  const { run } = await add({ url: site.url + path, follow: true, ifExists: 'replace' });
  for (content of ['one', 'two', 'one', 'two']) {
    expect([await run(), String(ann.read('a.txt'))]).toEqual(['done', content]);
    expect(await run()).toBe('unchanged');
  }
});
