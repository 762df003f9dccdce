import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { systemTcp } from '../../server/src/net/tcp.ts';
import { endOf } from '../support/account.ts';
import { makeCertificate } from '../support/certificate.ts';
import { PARTNERS } from '../support/partners.ts';
import { freePort, launch, requireProgram, untilListening } from '../support/processes.ts';
import { onEnd, tempFolder, until } from '../support/scope.ts';
import { startSite } from '../support/site.ts';
import { inSequence, SMALL, serving } from '../support/site-cases.ts';
import { startInProcess, startProgram } from '../support/towline.ts';

async function listenOnLoopback(server) {
  const sockets = new Set();
  server.on('connection', (socket) =>
    sockets.add(socket.on('error', () => {}).on('close', () => sockets.delete(socket))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onEnd(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return { port: server.address().port, sockets };
}

/** Always connects to loopback, whatever host the client requested. */
function relay(client, port) {
  client.pipe(connect(port, '127.0.0.1').on('error', () => client.destroy())).pipe(client);
}

async function startHttpProxy() {
  const asked = [];
  const server = createHttpServer().on('connect', ({ url, headers }, client) => {
    asked.push(url);
    if (headers['proxy-authorization'] !== `Basic ${btoa('me:p@ss')}`) return client.end('HTTP/1.1 407 No\r\n\r\n');
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    return relay(client, Number(url.split(':').at(-1)));
  });
  return { asked, ...(await listenOnLoopback(server)) };
}

async function startSocksProxy() {
  const asked = [];
  const server = createServer(async (client) => {
    await once(client, 'data');
    client.write(Buffer.from([5, 0]));
    const [request] = await once(client, 'data');
    asked.push(`${request.subarray(4, 8).join('.')}:${request.readUInt16BE(8)}`);
    client.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
    relay(client, request.readUInt16BE(8));
  });
  return { asked, ...(await listenOnLoopback(server)) };
}

/** Starts Squid with its default rules for ports and tunnels. */
async function startSquid() {
  const [port, folder] = [await freePort(), tempFolder()];
  const settings = [
    'acl SSL_ports port 443',
    'acl ours dst 127.0.0.1',
    'http_access deny CONNECT !SSL_ports',
    'http_access allow ours',
    'http_access deny all',
    `http_port 127.0.0.1:${port}`,
    ...['pid_filename none', 'access_log none', 'cache_log /dev/null', 'pinger_enable off', 'netdb_filename none'],
    ...['visible_hostname localhost', 'shutdown_lifetime 0 seconds'],
  ];
  writeFileSync(join(folder, 'squid.conf'), settings.join('\n'));
  await untilListening(
    port,
    launch(requireProgram('squid'), ['-N', '-n', `test${port}`, '-f', join(folder, 'squid.conf')], {
      endWith: 'SIGTERM',
    }),
  );
  return `http://127.0.0.1:${port}`;
}

describe('TLS', () => {
  test('a download from a trusted site works, and a certificate for another name is refused', async () => {
    const certificate = await makeCertificate('DNS:localhost');
    const { ann } = await startProgram({ NODE_EXTRA_CA_CERTS: certificate.certPath });
    const site = await startSite(serving(SMALL), certificate);
    expect(endOf(await ann.download(`https://localhost:${site.port}/a.bin`))).toBe('done');
    expect((await ann.download(`${site.url}/a.bin`)).error).toMatchObject({
      code: 'tls_error',
      permanent: true,
      message: expect.stringContaining('a different host name'),
    });
  });

  test('an untrusted certificate and a port without TLS each produce an explanatory error', async () => {
    const { ann } = await startInProcess();
    const [untrusted, plain] = [
      await startSite(serving(SMALL), await makeCertificate()),
      await startSite(serving(SMALL)),
    ];
    expect((await ann.download(`${untrusted.url}/a`)).error.message).toMatch(
      /not signed by a trusted authority.*NODE_EXTRA_CA_CERTS/,
    );
    expect((await ann.download(`https://${plain.host}/a`)).error.message).toMatch(/does not support HTTPS/);
    expect(untrusted.visits).toEqual([]);
  });

  test('a cancel closes a socket that is stuck in the handshake', async () => {
    const { ann } = await startInProcess();
    const { port, sockets } = await listenOnLoopback(createServer((socket) => socket.resume()));
    const { id } = await ann.queue(`https://127.0.0.1:${port}/a`);
    await until('the connection', () => sockets.size === 1);
    expect(endOf(await ann.call('cancel', { id }))).toBe('cancelled user');
    await expect.poll(() => sockets.size).toBe(0);
  });
});

test('an unknown host name and a closed port each produce an explanatory error after the retries', async () => {
  const resolve = () => Promise.reject(Object.assign(new Error('no'), { code: 'ENOTFOUND' }));
  const { ann } = await startInProcess({}, { tcp: { ...systemTcp, resolve } });
  expect(await ann.download('https://tpyo.test/a')).toMatchObject({
    attempts: 4,
    error: { code: 'unreachable', message: expect.stringContaining('No site named tpyo.test') },
  });
  expect((await ann.download(`http://127.0.0.1:${await freePort()}/a`)).error.message).toMatch(
    /refused the connection/,
  );
});

describe("an operator's proxy", () => {
  test('carries HTTP and HTTPS, and receives the IP address that was checked', async () => {
    const [proxy, certificate] = [await startHttpProxy(), await makeCertificate()];
    const { ann } = await startProgram({
      TOWLINE_PROXY: `http://me:p%40ss@127.0.0.1:${proxy.port}`,
      NODE_EXTRA_CA_CERTS: certificate.certPath,
    });
    const sites = [await startSite(serving(SMALL)), await startSite(serving(SMALL), certificate)];
    for (const site of sites)
      expect(endOf(await ann.download(`${site.url.replace('127.0.0.1', 'localhost')}/a`))).toBe('done');
    expect(proxy.asked).toEqual(sites.map(({ host }) => host));
    expect(sites[0].visits[0].headers['proxy-authorization']).toBeUndefined();
  });

  test('that tunnels only to port 443, like Squid, receives plain HTTP requests and serves nothing from its cache', async () => {
    const site = await startSite((visit) => visit.file(Buffer.from(`version ${visit.number}`)));
    const { ann } = await startInProcess({ HTTP_PROXY: await startSquid() });
    for (const _time of [1, 2]) await ann.download(`${site.url}/a?x='1'`);
    expect(ann.files().map((name) => String(ann.read(name)))).toEqual(['version 1', 'version 2']);
    expect(site.visits[0]).toMatchObject({ path: "/a?x='1'", headers: { via: expect.stringContaining('squid') } });
  });

  test('that re-encodes a truncated body as valid chunks does not make the download count as complete', async () => {
    const site = await startSite(
      inSequence(
        (visit) => visit.raw('HTTP/1.0 200 OK\r\nETag: "1"\r\n\r\n', SMALL.subarray(0, 9000)),
        serving(SMALL, { etag: '"1"' }),
      ),
    );
    const { ann } = await startInProcess({ HTTP_PROXY: await startSquid() });
    expect(await ann.download(`${site.url}/a`)).toMatchObject({ bytes: SMALL.length, lengthConfirmed: true });
  });

  test("receives a host name only if all of that host's addresses are allowed", async () => {
    const asked = [];
    const proxy = createHttpServer((request, response) => asked.push(request.url) && response.end(SMALL));
    const { port } = await listenOnLoopback(
      proxy.on('connect', (_request, client) => client.end('HTTP/1.1 403 No\r\n\r\n')),
    );
    const resolve = async (host) => (host === 'mixed.test' ? ['127.0.0.1', '127.0.0.2'] : ['127.0.0.1']);
    const { ann } = await startInProcess({ HTTP_PROXY: `127.0.0.1:${port}` }, { tcp: { ...systemTcp, resolve } });
    const ends = [await ann.download('http://good.test/a'), await ann.download('http://mixed.test/a')].map(endOf);
    expect([ends, asked]).toEqual([['done', 'failed blocked'], ['http://good.test/a']]);
  });

  test('is not used for SFTP if it comes from HTTPS_PROXY, but is used if it comes from TOWLINE_PROXY', async () => {
    const [proxy, partner] = [await startHttpProxy(), await PARTNERS.sftp()];
    const body = { ...partner.settings(partner.port), name: 'bank' };
    const counts = [];
    for (const name of ['HTTPS_PROXY', 'TOWLINE_PROXY']) {
      const { ann } = await startInProcess({ [name]: `http://me:p%40ss@127.0.0.1:${proxy.port}` });
      expect((await ann.call('testNewConnection', { body })).ok).toBe(true);
      counts.push(proxy.asked.length);
    }
    expect(counts).toEqual([0, 1]);
  });

  test('may be SOCKS, and is bypassed for hosts in NO_PROXY', async () => {
    const [proxy, far, near] = [
      await startSocksProxy(),
      await startSite(serving(SMALL)),
      await startSite(serving(SMALL)),
    ];
    const { ann } = await startInProcess({
      all_proxy: `socks5h://127.0.0.1:${proxy.port}`,
      NO_PROXY: `.lan, ${near.host}`,
    });
    for (const site of [far, near]) expect(endOf(await ann.download(`${site.url}/a`))).toBe('done');
    expect(proxy.asked).toEqual([far.host]);
  });

  test('does not bypass the address policy', async () => {
    const [proxy, site] = [await startHttpProxy(), await startSite(serving(SMALL))];
    const { ann } = await startInProcess({
      HTTP_PROXY: `me:p%40ss@127.0.0.1:${proxy.port}`,
      TOWLINE_ALLOW_HOSTS: undefined,
    });
    for (const host of [site.host, `localhost:${site.port}`])
      expect(endOf(await ann.download(`http://${host}/a`))).toBe('failed blocked');
    expect(proxy.asked).toEqual([]);
  });

  test('that refuses the login is reported as the cause of the failure', async () => {
    const [proxy, site] = [await startHttpProxy(), await startSite(serving(SMALL))];
    const { ann } = await startInProcess({ TOWLINE_PROXY: `http://me:hunter2@127.0.0.1:${proxy.port}` });
    const { error } = await ann.download(`${site.url}/a`);
    expect(error).toEqual({
      code: 'proxy_error',
      permanent: true,
      message: expect.stringMatching(/proxy.*user name or password/),
    });
  });
});
