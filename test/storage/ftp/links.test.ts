import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, KiB, MiB, noise } from '../../support/bytes.ts';
import { makeCertificate } from '../../support/certificate.ts';
import { distantCron } from '../../support/clock.ts';
import { PARTNERS } from '../../support/partners.ts';
import { startRelay } from '../../support/relay.ts';
import { startInProcess, startProgram } from '../../support/towline.ts';
import { FTP_LOGIN } from '../../support/vsftpd.ts';

const FILE = noise(3 * MiB);
const OTHER = noise(3 * MiB, 'other');
const OLD = Date.parse('2020-01-01');

/** Starts a public FTP server with the file `pub/a.bin`, behind a relay that the test can interrupt. */
async function withSite(options = {}, settings = {}, start = startInProcess) {
  const site = await PARTNERS.ftp({ tls: 'off', secure_email_list_enable: false, ...options });
  const [line, world] = [await startRelay(site.port, site.behindLine), await start(settings)];
  await site.put('pub/a.bin', FILE, OLD);
  return { ...world, site, line, host: `127.0.0.1:${line.port}` };
}

test('common forms of FTP links are accepted, and invalid links fail with the reason', async () => {
  const { ann, site, host } = await withSite();
  await site.put('pub/März #1?.txt', 'new');
  writeFileSync(Buffer.concat([Buffer.from(join(site.root, '/')), Buffer.from('café', 'latin1')]), 'old');
  const saved = async (link) => {
    const { path, error } = await ann.download(link);
    return path ?? error.message;
  };
  expect(await saved(` <FTP://${host}/pub/a.bin;type=i> `)).toBe('a.bin');
  expect(await saved(`ftp://${host}/%2F${site.root.slice(1)}/pub/a.bin`)).toBe('a (1).bin');
  expect(await saved(`ftp://${host}/pub/März %231%3F.txt`)).toBe('März #1_.txt');
  expect(await saved(`ftp://${host}/caf%E9`)).toBe('café');
  expect(await saved(`ftp://${host}/pub/`)).toBe('"pub/" is a folder. Enter the path of a file.');
  expect(await saved(`ftp://${host}/pub/b.bin`)).toContain('The source file "pub/b.bin" does not exist');
  expect(hashOf(ann.read('a.bin'))).toBe(hashOf(FILE));
});

test('a checksum list can be fetched over FTP', async () => {
  const { ann, site, host } = await withSite();
  await site.put('pub/SUMS', `${hashOf(OTHER)}  b.bin\n${hashOf(FILE)}  a.bin\n`);
  const checksum = `ftp://${host}/pub/SUMS`;
  expect(await ann.download(`ftp://${host}/pub/a.bin`, { checksum })).toMatchObject({ verified: true });
  await expect.poll(() => site.vsftpd.log().match(/"QUIT"/g)).toHaveLength(2);
});

test.for([
  ['resumes where it was interrupted', {}, () => {}, FILE, 1.5],
  ['restarts if the date of the file has changed', {}, (site) => site.put('pub/a.bin', OTHER, OLD + 1000), OTHER, 2],
  ['restarts if only the bytes of the file have changed', {}, (site) => site.put('pub/a.bin', OTHER, OLD), OTHER, 2.5],
  [
    'restarts if the server reports no date',
    { cmds_denied: 'MDTM' },
    (site) => site.put('pub/a.bin', OTHER, OLD),
    OTHER,
    2,
  ],
  ['completes on a server that cannot resume', { cmds_denied: 'REST' }, () => {}, FILE, 2],
])('a download %s', async ([, options, change, expected, maxTimesSent]) => {
  const { ann, server, site, line, host } = await withSite(options, { TOWLINE_RETRY_DELAYS: '1h' });
  line.fault({ way: 'down', after: 2 * MiB });
  const { id } = await ann.queue(`ftp://${host}/pub/a.bin`);
  const { nextAttemptAt } = await ann.when(id, (transfer) => transfer.nextAttemptAt);
  await change(site);
  server.clock.skipTo(nextAttemptAt);
  expect(await ann.ended(id)).toMatchObject({ sha256: hashOf(expected), attempts: 2, lengthConfirmed: true });
  expect(line.down).toBeLessThan(FILE.length * maxTimesSent);
});

test('the site limit applies to FTP, and a download is reported as resumable', async () => {
  const { ann, line, host } = await withSite({ anon_max_rate: 100 * KiB }, { TOWLINE_MAX_PER_SITE: '2' });
  const transfers = [1, 2, 3, 4].map(() => ({ url: `ftp://${host}/pub/a.bin` }));
  const { items } = await ann.call('queueBatch', { body: { transfers } });
  for (const { id } of items.slice(0, 2))
    expect(await ann.when(id, ({ bytes }) => bytes > 0)).toMatchObject({ resumable: true, connections: 1 });
  expect([await ann.count('queued'), line.connections]).toEqual([2, 2]);
  await ann.call('pause', { id: items[0].id });
  await ann.when(items[2].id, ({ bytes }) => bytes > 0);
  expect((await ann.get(items[0].id)).bytes).toBeGreaterThan(0);
});

test('a login comes from the link or from Settings and is never shown, and a wrong login is tried once', async () => {
  const { ann, server, line, host } = await withSite({ secure_email_list_enable: true });
  const refused = await ann.download(`ftp://${host}/pub/a.bin`);
  expect([endOf(refused), line.connections]).toEqual(['failed auth_failed', 1]);
  expect(refused.error.message).toContain(`Save a login for ftp://${host} in Towline under Settings`);
  const mistyped = await ann.download(`ftp://ftp:wrong@${host}/pub/a.bin`);
  expect(mistyped.error.message).toContain('rejected the login in the link');
  expect([refused.error.loginSite, mistyped.error.loginSite]).toEqual([`ftp://${host}`, undefined]);
  const given = await ann.download(`ftp://ftp:s%C3%A9same@${host}/pub/a.bin`);
  expect([given.status, given.url]).toEqual(['done', `ftp://${host}/pub/a.bin`]);
  await ann.call('addLogin', { body: { site: `ftp://${host}`, ...FTP_LOGIN } });
  await ann.call('retry', { id: refused.id, body: {} });
  expect(endOf(await ann.ended(refused.id))).toBe('done');
  expect(JSON.stringify(server.events)).not.toMatch(/same/);
});

test.for(['implicit', 'explicit'])('ftps:// works with %s TLS, if the certificate is trusted', async (tls) => {
  const certificate = await makeCertificate();
  const { ann, host } = await withSite(
    { tls, certificate },
    { NODE_EXTRA_CA_CERTS: certificate.certPath },
    startProgram,
  );
  expect((await ann.download(`ftps://${host}/pub/a.bin`)).sha256).toBe(hashOf(FILE));
  const stranger = await PARTNERS.ftp({ tls, host: '127.0.0.1' });
  expect(endOf(await ann.download(`ftps://ann:secret@127.0.0.1:${stranger.port}/a.bin`))).toBe('failed tls_error');
  expect(stranger.vsftpd.log()).not.toContain('"USER');
});

test('a schedule whose link contains a login waits for its file', async () => {
  const { ann, server, site, host } = await withSite({ secure_email_list_enable: true });
  const body = {
    name: 'Daily',
    cron: distantCron(),
    timezone: 'UTC',
    url: `ftp://ftp:s%C3%A9same@${host}/{date:YYYY}.csv`,
  };
  const { id, url, nextRunAt } = await ann.call('addSchedule', { body });
  expect(url).toBe(`ftp://${host}/{date:YYYY}.csv`);
  server.clock.skipTo(nextRunAt);
  const transfer = async () => (await ann.call('list', { query: {} })).items[0];
  await expect.poll(async () => (await transfer())?.error?.code).toBe('not_there');
  await site.put(`${nextRunAt.slice(0, 4)}.csv`, 'here');
  server.clock.skipTo((await transfer()).nextAttemptAt);
  await expect.poll(async () => (await ann.call('getSchedule', { id })).lastRun.state).toBe('done');
});

test('a webhook address and a WebDAV address cannot be FTP URLs', async () => {
  const { ann } = await startInProcess();
  const address = { name: 'a', url: 'ftp://127.0.0.1:9/' };
  await expect(ann.call('addChannel', { body: { ...address, type: 'webhook' } })).rejects.toThrow('begin with http');
  await expect(ann.call('addConnection', { body: { ...address, type: 'webdav' } })).rejects.toThrow('begin with http');
});
