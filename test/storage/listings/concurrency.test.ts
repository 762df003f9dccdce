import { expect, test } from 'vitest';
import { systemClock } from '../../../server/src/lib/clock.ts';
import { ListingReport } from '../../../server/src/model/listing-report.ts';
import { crawl } from '../../../server/src/storage/listings/crawl.ts';
import { listFolder } from '../../../server/src/storage/listings/folders.ts';
import { listFiles } from '../../../server/src/storage/listings/list-files.ts';
import { MiB } from '../../support/bytes.ts';
import { until } from '../../support/scope.ts';
import { startSite } from '../../support/site.ts';
import { startClient } from '../../support/without-server.ts';

const HTTP2 = { http2: true };
const FOLDERS = Array.from({ length: 80 }, (_, index) => `f${String(index).padStart(2, '0')}/`);
const PATHS = FOLDERS.map((folder) => `${folder}a.bin`);

function serveIndex(visit, padding = '') {
  const links = (visit.path === '/' ? FOLDERS : ['a.bin']).map((name) => `<a href="${name}">${name}</a>`);
  const page = `<html><title>Index of ${visit.path}</title><body>${links.join('\n')}<!--${padding}--></body></html>`;
  visit.reply(200, { 'content-type': 'text/html' }, page);
}

test.for([
  ['HTTP/1.1', {}, 4],
  ['HTTP/2', HTTP2, 32],
])('over %s, folders are opened concurrently and listed in order', async ([, options, width]) => {
  const held = [];
  const site = await startSite((visit) => {
    if (visit.path === '/' || held.length === width) serveIndex(visit);
    else if (held.push(visit) === width) for (const waiting of held.toReversed()) serveIndex(waiting);
  }, options);
  expect(await startClient().previewPaths({ url: `${site.url}/` })).toEqual(PATHS);
  expect([site.visits.length, site.sockets.length]).toEqual([81, options.http2 ? 1 : width]);
});

test('folders are opened while the consumer waits, and are abandoned when it stops', async () => {
  const site = await startSite((visit) => ['/', '/f00/', '/f01/'].includes(visit.path) && serveIndex(visit), HTTP2);
  const request = { source: { kind: 'link', url: new URL(site.url) }, withChecksums: false };
  const { batches } = await listFiles(request, startClient().tools, new AbortController().signal);
  for await (const files of batches) {
    if (files[0]?.path !== 'f01/a.bin') continue;
    await until('the next folders', () => site.visits.length >= 34);
    break;
  }
  await Promise.all(site.visits.map(({ closed }) => closed));
  expect(site.visits).toHaveLength(34);
});

test.for([429, 503])('after the status %i, fewer folders are opened and none is lost', async (status) => {
  const held = [];
  const site = await startSite((visit) => {
    if (visit === site.visits.find(({ path }) => path === '/f00/')) visit.reply(status);
    else if (visit.path < '/f40/') serveIndex(visit);
    else held.push(visit);
  }, HTTP2);
  const request = { source: { kind: 'link', url: new URL(site.url) }, withChecksums: false };
  const { batches } = await listFiles(request, startClient().tools, new AbortController().signal);
  const paths = [];
  for await (const files of batches) if (paths.push(...files.map(({ path }) => path)) === 40) break;
  await Promise.all(site.visits.map(({ closed }) => closed));
  expect(paths).toEqual(PATHS.slice(0, 40));
  expect(held.length).toBeLessThan(16);
});

test('a large page far ahead is dropped, and is requested again in its turn', async () => {
  const site = await startSite((visit) => serveIndex(visit, visit.path === '/f20/' ? 'x'.repeat(2 * MiB) : ''), HTTP2);
  expect(await startClient().previewPaths({ url: `${site.url}/` })).toEqual(PATHS);
  expect(site.visits.filter(({ path }) => path === '/f20/')).toHaveLength(2);
});

test('a site that speaks only HTTP/2 is listed', async () => {
  const site = await startSite(serveIndex, { ...HTTP2, allowHTTP1: false });
  expect(await startClient().previewPaths({ url: `${site.url}/` })).toEqual(PATHS);
});

test.for([
  [true, 4],
  [false, 1],
])(
  'listsConcurrently: %s opens %i folders, and no session is open for a checksum list',
  async ([isConcurrent, width]) => {
    const counts = { running: 0, maxRunning: 0, sessions: 0 };
    const remote = {
      listsConcurrently: isConcurrent,
      async list(path) {
        counts.maxRunning = Math.max(counts.maxRunning, ++counts.running);
        await new Promise(setImmediate);
        counts.running -= 1;
        const [names, kind] = path ? [[path === 'f09' ? 'SHA256SUMS' : 'a.bin'], 'file'] : [FOLDERS, 'folder'];
        const entries = names.map((name) => ({
          name: name.replace('/', ''),
          kind,
          size: 1,
          modifiedAt: 0,
          version: '',
        }));
        return { entries, leftOut: [], unreadable: [], sawEnd: true };
      },
      close() {
        counts.sessions -= 1;
      },
    };
    async function connect() {
      counts.sessions += 1;
      return { remote, path: '' };
    }
    const batches = crawl(listFolder({ name: '', connect, sourceOf: (path) => ({ kind: 'file', path }) }), {
      report: new ListingReport(),
      isExcluded: () => false,
      maxFiles: 1000,
      keepsFoldersWhole: true,
      clock: systemClock,
      signal: new AbortController().signal,
    });
    const seen = [];
    for await (const files of batches)
      for (const { path } of files) seen.push(path.endsWith('SUMS') ? `${counts.sessions} sessions` : path);
    expect([seen, counts.maxRunning]).toEqual([PATHS.with(9, '0 sessions'), width]);
  },
);
