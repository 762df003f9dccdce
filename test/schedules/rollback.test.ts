// Tests followed files that revert to an earlier content.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashOf } from '../support/bytes.ts';
import { anchors, sendPage, startIndex } from '../support/indexes.ts';
import { sample } from '../support/matrix.ts';
import { startSite } from '../support/site.ts';
import { startScheduling } from './schedule-setup.ts';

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

test.for(sample([{}, { destination: 'bank' }]))(
  'each version is saved with %j, even after the history is cleared',
  async (settings) => {
    const { ann, publish } = await start(settings);
    for (const content of ['one', 'three', 'one', 'three']) expect(await publish(content)).toEqual(['done', content]);
    await ann.call('clearHistory');
    expect(await publish('one')).toEqual(['done', 'one']);
    expect(await publish('one')).toEqual(['unchanged', 'one']);
  },
);

test('a copy that another transfer has overwritten is saved again', async () => {
  const { ann, site, publish } = await start();
  await publish('one');
  await ann.download(`${site.url}/other`, { name: 'a.txt', ifExists: 'replace' });
  expect(String(ann.read('a.txt'))).toBe('other');
  expect(await publish('one')).toEqual(['done', 'one']);
});

/** Follows a repository or a Metalink whose files are `source.files`. */
async function followHashed(path) {
  const source = { files: {}, isRefused: false };
  const site = await startSite((visit) => {
    const entries = Object.entries(source.files).map(([path, body]) => ({ type: 'file', path, oid: hashOf(body) }));
    const elements = entries.map(
      ({ path, oid }) => `<file name="${path}"><hash type="sha-256">${oid}</hash><url>${site.url}/${path}</url></file>`,
    );
    if (visit.path === '/a.meta4')
      visit.reply(200, {}, `<metalink xmlns="urn:ietf:params:xml:ns:metalink">${elements.join('')}</metalink>`);
    else if (visit.path.includes('/revision/'))
      visit.reply(200, {}, JSON.stringify({ sha: hashOf(JSON.stringify(entries)) }));
    else if (visit.path.includes('/tree/')) visit.reply(200, {}, JSON.stringify(entries));
    else if (source.isRefused) visit.reply(403);
    else visit.file(Buffer.from(source.files[decodeURIComponent(visit.path.split('/').at(-1))]));
  });
  const { ann, add } = await startScheduling({ TOWLINE_HUGGING_FACE_URL: site.url });
  const { run, runs } = await add({ url: site.url + path, follow: true, ifExists: 'replace' });
  function publish(files, isRefused = false) {
    Object.assign(source, { files, isRefused });
    return run();
  }
  return { ann, runs, publish };
}

test.for(sample(['/acme/net', '/a.meta4']))('a file that is reverted in %s is saved again', async (path) => {
  const { ann, publish } = await followHashed(path);
  for (const content of ['one', 'two', 'one', 'two', 'one']) {
    expect([await publish({ 'a.txt': content }), String(ann.read('a.txt'))]).toEqual(['done', content]);
    expect(await publish({ 'a.txt': content })).toBe('unchanged');
  }
});

test('a version that failed is requested again when it returns', async () => {
  const { ann, publish } = await followHashed('/acme/net');
  await publish({ 'a.txt': 'one' });
  expect(await publish({ 'a.txt': 'two' }, true)).toBe('failed');
  await publish({ 'a.txt': 'one' });
  expect([await publish({ 'a.txt': 'two' }), String(ann.read('a.txt'))]).toEqual(['done', 'two']);
});

test('a file is not fetched again when another file gets or loses the same path', async () => {
  const { runs, publish } = await followHashed('/acme/net');
  await publish({ 'a:b': 'one' });
  await publish({ 'a:b': 'two' });
  await publish({ 'a:b': 'two', a_b: 'other' });
  expect((await runs())[0].files).toBe(1);
  expect(await publish({ a_b: 'other' })).toBe('unchanged');
});
