import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { MiB } from '../support/bytes.ts';
import { tempFolder } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { startInProcess } from '../support/towline.ts';

describe('a WebDAV listing', () => {
  const resource = (href, properties = '') =>
    `<D:response><D:href>${href}</D:href><D:propstat><D:prop>${properties}</D:prop><D:status>HTTP/1.1 200 OK</D:status></D:propstat></D:response>\n`;
  const START = '<?xml version="1.0"?>\n<D:multistatus xmlns:D="DAV:">';
  const TOP = `${resource('/', '<D:resourcetype><D:collection/></D:resourcetype>')}</D:multistatus>`;

  async function browse(listing) {
    const { ann } = await startInProcess();
    const site = await startSite((visit) =>
      visit.reply(207, {}, START + (visit.headers.depth === '0' ? TOP : listing)),
    );
    const { id } = await ann.call('addConnection', { body: { name: 'dav', type: 'webdav', url: site.url } });
    return ann.call('browseConnection', { id, query: {} });
  }

  test('may be larger than 64 MiB', async () => {
    const padding = `<D:displayname>${'é'.repeat(MiB / 32)}</D:displayname>`;
    const files = Array.from({ length: 1100 }, (_, index) => resource(`/é${index}`, padding));
    const { total, items } = await browse(files.join('') + TOP);
    expect([total, items[10].name]).toEqual([1100, 'é10']);
  });

  test('preserves names exactly, however they are escaped', async () => {
    const hrefs = ['/007', '/a&amp;b&#233;', '/<![CDATA[b&amp;]]>', '/c&d', '/e%20'];
    const { items } = await browse(hrefs.map((href) => resource(href)).join('') + TOP);
    expect(items.map(({ name }) => name)).toEqual(['007', 'a&bé', 'b&amp;', 'c&d', 'e ']);
  });

  test.each([
    ['is cut short', () => TOP.replace('</D:multistatus>', resource('/a'))],
    ['nests without end', () => '<a>'.repeat(MiB)],
    ['has millions of other elements', () => '<a/>'.repeat(4 * MiB) + TOP],
    ['has one huge entry', () => resource('x'.repeat(8 * MiB)) + TOP],
  ])('that %s is refused', async (_name, listing) => {
    await expect(browse(listing())).rejects.toThrow('did not respond like a WebDAV server');
  });
});

test('an endless S3 listing is aborted', async () => {
  const { ann } = await startInProcess();
  const objects = `<Contents><Key>${'k'.repeat(100_000)}</Key><Size>1</Size><LastModified/></Contents>`.repeat(20);
  const page = `<ListBucketResult>${objects}<NextContinuationToken>more</NextContinuationToken></ListBucketResult>`;
  const site = await startSite((visit) => visit.reply(200, {}, page));
  const body = { name: 's3', type: 's3', endpoint: site.url, bucket: 'bucket', accessKeyId: 'a', secretAccessKey: 'b' };
  const { id } = await ann.call('addConnection', { body });
  await expect(ann.call('browseConnection', { id, query: {} })).rejects.toThrow('too large to list');
});

test("a large folder in a user's home is paged, measured and deleted in batches, without following symlinks", async () => {
  const { ann } = await startInProcess();
  const [folder, outside] = [join(ann.home, 'in'), tempFolder()];
  const names = Array.from({ length: 1200 }, (_, index) => `file ${index}`);
  mkdirSync(join(folder, 'sub'), { recursive: true });
  for (const name of [...names, 'sub/deep']) writeFileSync(join(folder, name), 'x');
  writeFileSync(join(outside, 'kept'), 'x');
  symlinkSync(outside, join(folder, 'link'));

  const pages = [0, 500, 1000].map((offset) => ann.call('listFolder', { query: { path: 'in', offset, limit: 500 } }));
  expect((await Promise.all(pages)).flatMap(({ items }) => items.map(({ name }) => name))).toEqual(['sub', ...names]);
  expect((await ann.call('space')).usedBytes).toBe(1201);
  await ann.call('deleteFile', { query: { path: 'in' } });
  expect([existsSync(folder), existsSync(join(outside, 'kept'))]).toEqual([false, true]);
});
