import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { collect } from '../../server/src/lib/bytes.ts';
import { ConnectionSlot } from '../../server/src/model/connection-slot.ts';
import { NO_PROXY } from '../../server/src/net/proxy.ts';
import { hashOf, KiB, MiB, noise } from '../support/bytes.ts';
import { siteCertificate } from '../support/certificate.ts';
import { startNginx } from '../support/nginx.ts';
import { freePort } from '../support/processes.ts';
import { onEnd, tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { BIG, SMALL, serving } from '../support/site-cases.ts';
import { startClient } from '../support/without-server.ts';

const HTTP2 = { http2: true };
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, index) => work(index)));
const hashOfBody = async ({ body }) => hashOf(await collect(body, Number.POSITIVE_INFINITY));

/** `open` and `read` use one shared slot, unless they are given another. */
function setUp(options) {
  const client = startClient(options);
  const shared = new ConnectionSlot();
  const open = (link, { slot = shared, signal = new AbortController().signal, headers } = {}) =>
    client.sourceOf(link, { slot, headers }).open(signal);
  return { ...client, slot: shared, open, read: (...args) => open(...args).then(hashOfBody) };
}

test('concurrent requests of all slots share one connection, and other requests use HTTP/1.1', async () => {
  const site = await startSite((visit) => {
    if (visit.number === 20) for (const waiting of site.visits) waiting.file(SMALL);
    if (visit.number > 20) visit.file(SMALL);
  }, HTTP2);
  const { read, slot, sourceOf } = setUp();
  const hashes = await times(20, (index) => read(`${site.url}/a.bin`, index % 2 ? { slot: new ConnectionSlot() } : {}));
  expect([hashes, site.sockets.length, slot.isMultiplexed]).toEqual([Array(20).fill(hashOf(SMALL)), 1, true]);

  const { signal } = new AbortController();
  const source = sourceOf(`${site.url}/a.bin`, { slot });
  const first = await source.open(signal);
  const range = await source.openRange(first.file, 5, 10, signal);
  const single = await sourceOf(`${site.url}/a.bin`).open(signal);
  expect([first.isMultiplexed, single.isMultiplexed, range.kind]).toEqual([true, false, 'range']);
  expect(site.visits.slice(20).map(({ isHttp2 }) => isHttp2)).toEqual([true, false, false]);
});

test('a conditional request uses the shared connection, and header bytes are sent as over HTTP/1.1', async () => {
  const site = await startSite((visit) => visit.reply(304), HTTP2);
  const { sourceOf, slot } = setUp();
  const source = sourceOf(`${site.url}/a.bin`, { slot, headers: { 'X-Name': ' à ' } });
  expect(await source.openIfChanged({ version: { etag: '"a"' }, size: 1 }, new AbortController().signal)).toBeNull();
  expect(site.visits).toMatchObject([{ isHttp2: true, headers: { 'if-none-match': '"a"', 'x-name': '\xc3\xa0' } }]);
});

test('aborting the request that started the connection does not fail the other requests', async () => {
  const site = await startSite(serving(SMALL), HTTP2);
  const { read } = setUp();
  const stop = new AbortController();
  const results = Promise.allSettled([read(`${site.url}/a.bin`, stop), read(`${site.url}/b.bin`)]);
  stop.abort('stopped');
  expect(await results).toMatchObject([{ reason: 'stopped' }, { value: hashOf(SMALL) }]);
  expect([site.sockets.length, site.visits.length]).toEqual([1, 1]);
});

test('a connection attempt is abandoned when its last request is aborted', async () => {
  const site = await startSite(serving(SMALL), { ...HTTP2, SNICallback: () => {} });
  const { read } = setUp();
  const stop = new AbortController();
  const result = read(`https://localhost:${site.port}/a.bin`, stop).catch((error) => error);
  const socket = await until('the connection', () => site.sockets[0]);
  stop.abort('stopped');
  expect(await result).toBe('stopped');
  await expect.poll(() => socket.destroyed).toBe(true);
});

test('an aborted request cancels only its own stream', async () => {
  const site = await startSite((visit) => visit.number > 1 && visit.file(SMALL), HTTP2);
  const { read } = setUp();
  const stop = new AbortController();
  const result = read(`${site.url}/a.bin`, stop).catch((error) => error);
  const visit = await until('the request', () => site.visits[0]);
  stop.abort('stopped');
  await visit.closed;
  expect([await result, await read(`${site.url}/b.bin`), site.sockets.length]).toEqual(['stopped', hashOf(SMALL), 1]);
});

test("requests beyond the site's limit of streams wait, from the first request on", async () => {
  const site = await startSite(serving(SMALL), { ...HTTP2, settings: { maxConcurrentStreams: 3 } });
  const { read } = setUp();
  expect(await times(40, () => read(`${site.url}/a.bin`))).toEqual(Array(40).fill(hashOf(SMALL)));
  expect(site.visits.filter(({ isHttp2 }) => isHttp2)).toHaveLength(40);
});

test('a reader that waits holds little memory, blocks no other stream, and causes no stall', async () => {
  const large = noise(12 * MiB, 'large');
  const answer = (visit) => visit.file(visit.path === '/large.bin' ? large : SMALL);
  const site = await startSite(answer, { ...HTTP2, settings: { maxConcurrentStreams: 2 } });
  const other = await startSite(() => {}, HTTP2);
  const { open, read } = setUp({ timeoutMs: 700 });
  const first = await open(`${site.url}/large.bin`);
  expect(await read(`${site.url}/a.bin`)).toBe(hashOf(SMALL));
  const second = await open(`${site.url}/large.bin`);
  const queued = read(`${site.url}/a.bin`);
  // The other site's stall shows that a whole timeout has passed.
  await expect(read(`${other.url}/a.bin`)).rejects.toMatchObject({ code: 'stalled' });
  expect(site.bytesSent).toBeLessThan(5 * MiB);
  expect(await Promise.all([hashOfBody(first), hashOfBody(second), queued])).toEqual(
    [large, large, SMALL].map((bytes) => hashOf(bytes)),
  );
});

test('queued requests stall together with a silent connection', async () => {
  const answer = (visit) => visit.number === 1 && visit.file(SMALL);
  const site = await startSite(answer, { ...HTTP2, settings: { maxConcurrentStreams: 1 } });
  const { read } = setUp({ timeoutMs: 700 });
  await read(`${site.url}/a.bin`);
  const codes = await times(4, () => read(`${site.url}/a.bin`).catch(({ code }) => code));
  expect([codes, site.visits.length]).toEqual([Array(4).fill('stalled'), 2]);
});

test('closeIdle closes a busy connection after its last response', async () => {
  const site = await startSite(serving(BIG), HTTP2);
  const { open, read, http } = setUp();
  const reading = await open(`${site.url}/a.bin`);
  http.closeIdle();
  expect([await read(`${site.url}/a.bin`), await hashOfBody(reading)]).toEqual([hashOf(BIG), hashOf(BIG)]);
  await expect.poll(() => site.sockets.map(({ destroyed }) => destroyed)).toEqual([true, false]);
  http.closeIdle();
  await expect.poll(() => site.sockets[1].destroyed).toBe(true);
});

test('HTTP/2 goes through a tunnel of the proxy, and obeys the address policy', async () => {
  const site = await startSite(serving(SMALL), HTTP2);
  const tunnels = [];
  const proxy = createServer().on('connect', ({ url }, client) => {
    tunnels.push(url);
    const upstream = connect(site.port, '127.0.0.1').on('error', () => {});
    client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(upstream).pipe(client);
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => proxy.close());
  const { read, slot } = setUp({ proxy: { ...NO_PROXY, https: new URL(`http://127.0.0.1:${proxy.address().port}`) } });
  expect(await times(3, () => read(`${site.url}/a.bin`))).toEqual(Array(3).fill(hashOf(SMALL)));
  await expect(setUp({ allowedHosts: [] }).read(`${site.url}/a.bin`)).rejects.toMatchObject({ code: 'blocked' });
  expect([tunnels, slot.isMultiplexed, site.sockets.length]).toEqual([[site.host], true, 1]);
});

test('a site that speaks only HTTP/2 gives each request without a slot its own connection', async () => {
  const site = await startSite(serving(BIG), { ...HTTP2, allowHTTP1: false });
  const { sourceOf } = setUp();
  const readings = await times(2, () => sourceOf(`${site.url}/a.bin`).open(new AbortController().signal));
  expect(new Set(site.visits.map(({ request }) => request.socket.remotePort)).size).toBe(2);
  expect(await Promise.all(readings.map(hashOfBody))).toEqual([hashOf(BIG), hashOf(BIG)]);
  await expect.poll(() => site.sockets.filter(({ destroyed }) => !destroyed)).toEqual([]);
});

test('a misbehaving site that speaks only HTTP/2 fails the request, and is used over HTTP/2 again', async () => {
  const answer = (visit) => (visit.number <= 4 ? visit.request.stream.destroy() : visit.file(SMALL));
  const site = await startSite(answer, { ...HTTP2, allowHTTP1: false });
  const { read, slot } = setUp();
  await expect(read(`${site.url}/a.bin`)).rejects.toMatchObject({ kind: 'transient', code: 'connection_lost' });
  expect([await read(`${site.url}/a.bin`), slot.isMultiplexed]).toEqual([hashOf(SMALL), true]);
});

describe('over HTTP/1.1', () => {
  test.for([
    ['without TLS', () => undefined],
    ['with TLS', siteCertificate],
  ])("a slot's requests run one at a time on one connection, %s", async ([, options]) => {
    const site = await startSite(serving(SMALL), options());
    const { read, slot } = setUp();
    expect(await times(10, () => read(`${site.url}/a.bin`))).toEqual(Array(10).fill(hashOf(SMALL)));
    expect([site.sockets.length, slot.isMultiplexed]).toEqual([1, false]);
  });

  test('redirects from an HTTP/2 site open one connection', async () => {
    const files = await startSite(serving(SMALL), siteCertificate());
    const site = await startSite((visit) => visit.redirect(`${files.url}/a.bin`), HTTP2);
    const { read } = setUp();
    expect(await times(10, () => read(`${site.url}/a.bin`))).toEqual(Array(10).fill(hashOf(SMALL)));
    expect([site.sockets.length, files.sockets.length]).toEqual([1, 1]);
  });

  test('an open response holds its slot, but delays neither its own ranges nor an abort', async () => {
    const site = await startSite((visit) =>
      visit.file(SMALL, { fault: visit.number === 1 && { at: 9 * KiB, kind: 'stall' } }),
    );
    const { sourceOf, read, slot } = setUp();
    const [source, stop] = [sourceOf(`${site.url}/a.bin`, { slot }), new AbortController()];
    const reading = await source.open(new AbortController().signal);
    const [aborted, waiting] = [read(`${site.url}/b.bin`, stop), read(`${site.url}/c.bin`)];
    expect((await source.openRange(reading.file, 5, 10, stop.signal)).kind).toBe('range');
    stop.abort('stopped');
    await expect(aborted).rejects.toBe('stopped');
    expect(site.visits).toHaveLength(2);
    reading.close();
    expect(await waiting).toBe(hashOf(SMALL));
  });

  test('a failed connection and a stale connection release the slot', async () => {
    const site = await startSite((visit) => (visit.number === 2 ? visit.raw('') : visit.file(SMALL)));
    const { read } = setUp();
    await expect(read(`https://${site.host}/a.bin`)).rejects.toMatchObject({ code: 'tls_error' });
    const blocked = setUp({ allowedHosts: [] });
    expect(await times(2, () => blocked.read(`${site.url}/a.bin`).catch(({ code }) => code))).toEqual([
      'blocked',
      'blocked',
    ]);
    expect(await times(3, () => read(`${site.url}/a.bin`))).toEqual(Array(3).fill(hashOf(SMALL)));
    expect(site.visits).toHaveLength(4);
  });
});

test('nginx ends each connection after a few requests, and every file is requested once', async () => {
  const [folder, port, { certPath, keyPath }] = [tempFolder(), await freePort(), siteCertificate()];
  const files = Array.from({ length: 120 }, (_, index) => noise(64 * KiB, `file ${index}`));
  const pathOf = (index) => `${index % 6}/${index}.bin`;
  for (const [index, bytes] of files.entries()) {
    mkdirSync(join(folder, 'files', String(index % 6)), { recursive: true });
    writeFileSync(join(folder, 'files', pathOf(index)), bytes);
  }
  await startNginx(
    port,
    `log_format brief '$server_protocol $status';
     server {
       listen 127.0.0.1:${port} ssl http2; ssl_certificate ${certPath}; ssl_certificate_key ${keyPath};
       root ${folder}/files; autoindex on; keepalive_requests 7; access_log ${folder}/log brief;
     }`,
  );
  const { read, previewPaths } = setUp();
  const url = `https://127.0.0.1:${port}/`;
  expect((await previewPaths({ url })).sort()).toEqual(files.map((_, index) => pathOf(index)).sort());
  expect(await times(files.length, (index) => read(url + pathOf(index)))).toEqual(files.map((bytes) => hashOf(bytes)));
  await expect.poll(() => readFileSync(join(folder, 'log'), 'utf8')).toBe('HTTP/2.0 200\n'.repeat(127));
});
