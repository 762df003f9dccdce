// Tests differences between FTP servers. Each difference comes from vsftpd's configuration, or from a proxy that
// changes the commands and replies.
import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, MiB, noise } from '../../support/bytes.ts';
import { makeCertificate } from '../../support/certificate.ts';
import { startHook } from '../../support/inbox.ts';
import { sample } from '../../support/matrix.ts';
import { ANOTHER, INVOICE, withPartner } from '../../support/partner-setup.ts';
import { PARTNERS } from '../../support/partners.ts';
import { freePort, launch, untilListening } from '../../support/processes.ts';
import { onEnd, tempFolder } from '../../support/scope.ts';
import { startProgram } from '../../support/towline.ts';
import { FTP_LOGIN, startVsftpd } from '../../support/vsftpd.ts';

const vsftpd = (options, world) => withPartner(() => PARTNERS.ftp(options), world);
const tryWith = ({ ann, proper }, changes = {}) => ann.call('testNewConnection', { body: { ...proper, ...changes } });
const browse = async ({ ann, id }, path = '') => (await ann.call('browseConnection', { id, query: { path } })).items;
const fetchFile = async ({ ann }, path) => ann.ended((await ann.call('send', { body: { from: 'partner', path } })).id);

/**
 * Puts a proxy in front of vsftpd. `answer(commands)` receives the commands that arrived in one chunk. It returns
 * either a reply for the client or the text to forward to the server. Null forwards the commands unchanged.
 */
function withProxy(answer, world) {
  return withPartner(async () => {
    const partner = await PARTNERS.ftp({ tls: 'off' });
    const front = createServer({ noDelay: true }, (client) => {
      const server = connect({ port: partner.port, host: '127.0.0.2', noDelay: true });
      server.on('error', () => {}).pipe(client);
      client.on('error', () => {}).on('close', () => server.destroy());
      client.on('data', (bytes) => {
        const text = answer(bytes.toString('latin1')) ?? bytes.toString('latin1');
        (/^\d{3}/.test(text) ? client : server).write(text, 'latin1');
      });
    });
    await once(front.listen(0, '127.0.0.2'), 'listening');
    onEnd(() => front.close());
    return { ...partner, port: front.address().port };
  }, world);
}

describe('TLS', () => {
  test('no login is sent until a self-signed certificate is pinned, and common fingerprint formats are accepted', async () => {
    const world = await vsftpd();
    const { fingerprint, log } = world.partner.vsftpd;
    expect(await tryWith(world, { certificate: undefined })).toMatchObject({ ok: false, hostKey: fingerprint });
    expect(log()).not.toContain('"USER');
    const bare = fingerprint.replaceAll(':', '').toLowerCase();
    for (const certificate of [
      `sha256 Fingerprint=${fingerprint}\n`,
      `SHA-256: ${bare}`,
      fingerprint.replaceAll(':', ' '),
    ])
      expect(await tryWith(world, { certificate })).toMatchObject({ ok: true, rights: { write: true, rename: true } });
    await expect(tryWith(world, { certificate: bare.slice(24) })).rejects.toThrow('64 hex digits');
    expect(world.partner.files()).toEqual([]);
  });

  test('a certificate that does not match the pin fails permanently, and no login is sent', async () => {
    const { partner, deliver } = await vsftpd({}, { connection: { certificate: 'ab'.repeat(32) } });
    const transfer = await deliver('a.pdf');
    expect([endOf(transfer), transfer.attempts]).toEqual(['failed host_key_mismatch', 1]);
    expect(partner.vsftpd.log()).not.toContain('"USER');
  });

  test('a certificate from a trusted authority needs no pin, but must match the host', async () => {
    const certificate = await makeCertificate('IP:127.0.0.1');
    const start = (settings) => startProgram({ ...settings, NODE_EXTRA_CA_CERTS: certificate.certPath });
    const world = await vsftpd({ certificate }, { start, connection: { certificate: undefined } });
    expect(endOf(await world.deliver('a.pdf'))).toBe('done');
    expect((await tryWith(world, { host: 'localhost', certificate: undefined })).message).toContain(
      'a different host name',
    );
  });

  test('deliveries and fetches work with implicit TLS', async () => {
    const world = await vsftpd({ tls: 'implicit' });
    expect(endOf(await world.deliver('a.pdf'))).toBe('done');
    expect((await fetchFile(world, 'a.pdf')).sha256).toBe(hashOf(INVOICE));
  });

  test.for(
    sample(
      [
        ['off', 'explicit', /does not support TLS/],
        ['explicit', 'implicit', /Choose explicit TLS/],
        ['implicit', 'explicit', /may require implicit TLS/],
        ['explicit', 'off', /requires TLS/],
      ],
      2,
    ),
  )(
    'if the server uses %s and the connection uses %s, the error gives advice and no password is sent',
    async ([offered, tls, advice]) => {
      const world = await vsftpd({ tls: offered }, { settings: { TOWLINE_STALL_TIMEOUT: '1s' } });
      expect((await tryWith(world, { tls, certificate: undefined })).message).toMatch(advice);
      expect(world.partner.vsftpd.log()).not.toContain('"PASS');
    },
  );

  test.for(
    sample(
      [
        ['421 Too many connections\r\n', 'could not begin a session: 421 Too many connections.'],
        ['421-Sorry\r\n421 Full\r\n', 'could not begin a session: 421 Sorry'],
        ['530 Not from your address\r\n', 'refused to begin a session: 530 Not from your address.'],
        ['220 Welcome\r\n', 'Choose explicit TLS'],
      ],
      2,
    ),
  )('the plaintext reply %j to implicit TLS is reported without opening a second socket', async ([answer, message]) => {
    const world = await withPartner(async () => {
      const server = createServer((client) =>
        client
          .on('error', () => {})
          .resume()
          .end(answer),
      );
      await once(server.listen(0, '127.0.0.1'), 'listening');
      onEnd(() => server.close());
      const settings = (port) => ({ type: 'ftp', host: '127.0.0.1', port, tls: 'implicit', ...FTP_LOGIN });
      return { port: server.address().port, settings };
    });
    expect((await tryWith(world)).message).toContain(message);
    expect(world.line.connections).toBe(1);
  });

  test('turning TLS off requires the password to be entered again', async () => {
    const { ann, id, proper } = await vsftpd();
    const body = { ...proper, password: undefined, certificate: undefined };
    expect((await ann.call('changeConnection', { id, body })).storedSecrets).toEqual(['password']);
    await expect(ann.call('changeConnection', { id, body: { ...body, username: 'ann' } })).rejects.toThrow('password');
    expect((await ann.call('changeConnection', { id, body: { ...body, tls: 'off' } })).storedSecrets).toEqual([]);
  });
});

describe('data sockets', () => {
  test("connect to the server's own address, whichever address PASV returns", async () => {
    const world = await vsftpd({ cmds_denied: 'EPSV', pasv_address: '127.0.0.9' });
    expect(endOf(await world.deliver('a.pdf'))).toBe('done');
    expect(world.partner.vsftpd.log()).toContain('(127,0,0,9,');
  });

  test('obey the address policy, and the error advises allowing the host without a port', async () => {
    const { ann, line, deliver } = await vsftpd(
      {},
      { settings: { TOWLINE_ALLOW_HOSTS: '' }, connection: { direct: true } },
    );
    await ann.call('changeSettings', { body: { allowHosts: [`127.0.0.1:${line.port}`] } });
    ann.write('a.pdf', INVOICE);
    const { id } = await ann.call('send', { body: { path: 'a.pdf', destination: 'partner' } });
    expect((await ann.ended(id)).error).toMatchObject({
      code: 'blocked',
      message: expect.stringContaining('without a port'),
    });
    await ann.call('changeSettings', { body: { allowHosts: ['127.0.0.1'] } });
    await ann.call('retry', { id, body: {} });
    expect([endOf(await ann.ended(id)), (await deliver('a.pdf')).delivery]).toEqual(['done', 'already_there']);
  });
});

describe('a listing', () => {
  const NAMES = [' lead.csv', '-a', '.hidden', '2027 12 31 a.csv', 'a -> b', 'total.csv', 'voilà [1] *.csv'];

  test('handles special characters, exact dates, symlinks, and names that are not UTF-8', async () => {
    const world = await vsftpd();
    const { partner } = world;
    for (const name of NAMES) await partner.put(`in/${name}`, 'abc', Date.parse('2020-02-03T04:05:06Z'));
    writeFileSync(Buffer.concat([Buffer.from(join(partner.root, 'in/')), Buffer.from('café', 'latin1')]), 'old');
    for (const name of ['x\ny', 'b.csv\r']) await partner.put(`in/${name}`, 'odd');
    symlinkSync('total.csv', join(partner.root, 'in/link'));
    symlinkSync('nothing', join(partner.root, 'in/dead'));
    const entries = await browse(world, 'in');
    expect(entries.map(({ name }) => name).sort()).toEqual([...NAMES, 'café', 'link'].sort());
    expect(entries.find(({ name }) => name === 'link')).toMatchObject({
      size: 3,
      modifiedAt: '2020-02-03T04:05:06.000Z',
    });
    for (const name of ['café', '-a', NAMES.at(-1)]) expect((await fetchFile(world, `in/${name}`)).bytes).toBe(3);
    await expect(browse(world, 'missing')).rejects.toThrow('folder does not exist');
  });

  test('that is refused fails instead of showing an empty folder', async () => {
    await expect(browse(await vsftpd({ dirlist_enable: false }))).rejects.toThrow('refused to list');
  });

  test('works over MLSD with pyftpdlib, which also accepts a delivery and a replacement', async () => {
    const world = await withPartner(async () => {
      const [root, port] = [tempFolder(), await freePort()];
      const options = ['--interface=127.0.0.1', `--port=${port}`, `--directory=${root}`, '--write'];
      const login = ['--username=ann', '--password=sésame'];
      // Use Debian's Python, because only it can import modules from Debian packages.
      await untilListening(port, launch('/usr/bin/python3', ['-m', 'pyftpdlib', ...options, ...login]));
      return {
        settings: () => ({ type: 'ftp', host: '127.0.0.1', port, tls: 'off', username: 'ann', password: 'sésame' }),
      };
    });
    await world.deliver('a', { folder: 'in', name: 'März; a=1.pdf' });
    expect(endOf(await world.deliver('a?another', { folder: 'in', name: 'März; a=1.pdf', ifExists: 'replace' }))).toBe(
      'done',
    );
    expect(await browse(world, 'in')).toMatchObject([{ name: 'März; a=1.pdf', size: ANOTHER.length }]);
    expect((await fetchFile(world, 'in/März; a=1.pdf')).sha256).toBe(hashOf(ANOTHER));
  });

  test('from a server that drops pipelined commands times out once, and then sends one command at a time', async () => {
    const world = await withProxy((text) => /^.*\r\n/.exec(text)[0], {
      settings: { TOWLINE_STALL_TIMEOUT: '500ms' },
    });
    for (const name of 'abc') await world.partner.put(name, name, Date.parse(`200${name.charCodeAt(0) - 96}-01-01`));
    await expect(browse(world)).rejects.toThrow('did not respond in time');
    expect((await browse(world)).map(({ modifiedAt }) => modifiedAt.slice(0, 4))).toEqual(['2001', '2002', '2003']);
  });
});

describe('a server', () => {
  test('without SIZE, MDTM and FEAT still receives and serves files', async () => {
    const world = await withProxy((text) => (/^(SIZE|MDTM|FEAT)/.test(text) ? '502 Not implemented\r\n' : null));
    expect(endOf(await world.deliver('a.pdf'))).toBe('done');
    expect([(await fetchFile(world, 'a.pdf')).sha256, endOf(await world.deliver('a.pdf?another'))]).toEqual([
      hashOf(INVOICE),
      'failed name_taken',
    ]);
  });

  test('that cannot rename over an existing file has that file moved aside first', async () => {
    let renames = 0;
    const world = await withProxy((text) => (text.startsWith('RNTO') && ++renames === 1 ? '550 It exists\r\n' : null));
    await world.partner.put('a.pdf', ANOTHER);
    expect(endOf(await world.deliver('a.pdf', { ifExists: 'replace' }))).toBe('done');
    expect([world.partner.files(), hashOf(await world.partner.read('a.pdf'))]).toEqual([['a.pdf'], hashOf(INVOICE)]);
  });

  test('that refuses all renames keeps the file that would be replaced', async () => {
    const { partner, deliver } = await vsftpd({ cmds_denied: 'RNTO' });
    await partner.put('a.pdf', ANOTHER);
    expect(endOf(await deliver('a.pdf', { ifExists: 'replace' }))).toBe('failed remote_error');
    expect(hashOf(await partner.read('a.pdf'))).toBe(hashOf(ANOTHER));
  });

  test.for(
    sample(
      [
        ['SIZE', false],
        ['SIZE', true],
        ['CWD', false],
        ['CWD', true],
      ],
      2,
    ),
  )('that bans %s receives deliveries, and no file is overwritten (direct: %s)', async ([cmds_denied, direct]) => {
    const { deliver } = await vsftpd({ cmds_denied }, { connection: { direct } });
    expect([await deliver('a.pdf'), await deliver('a.pdf?another')].map(endOf)).toEqual(['done', 'failed name_taken']);
  });

  test('whose EPSV port is unreachable is used with PASV instead', async () => {
    const closed = await freePort();
    const { deliver } = await withProxy((text) => (text.startsWith('EPSV') ? `229 Here (|||${closed}|)\r\n` : null));
    expect(await deliver('a.pdf')).toMatchObject({ status: 'done', attempts: 1 });
  });

  test('that accepts REST but then refuses to resume serves the file from the start', async () => {
    let last = '';
    const world = await withProxy((text) => {
      const isAfterOffset = last.startsWith('REST');
      last = text;
      return text.startsWith('REST') ? '350 Fine\r\n' : isAfterOffset ? '451 Restart not permitted\r\n' : null;
    });
    const file = noise(3 * MiB);
    await world.partner.put('a.bin', file);
    world.line.fault({ way: 'down', after: MiB });
    expect(await fetchFile(world, 'a.bin')).toMatchObject({ sha256: hashOf(file), attempts: 2 });
  });

  test('with implicit TLS that is full is retried', async () => {
    const { ann, partner, queue } = await vsftpd(
      { tls: 'implicit', max_clients: 1 },
      { settings: { TOWLINE_RETRY_DELAYS: '100ms*200' } },
    );
    const other = connect(partner.port, '127.0.0.2').on('error', () => {});
    onEnd(() => other.destroy());
    const { id } = await queue('a.pdf');
    expect((await ann.when(id, ({ error }) => error)).error).toMatchObject({ permanent: false });
    other.destroy();
    expect(endOf(await ann.ended(id))).toBe('done');
  });

  test.for(['421 Come back later', '530 Sorry, the maximum number of clients (5) are already connected.'])(
    'that is full is retried instead of put on hold: %s',
    async (reply) => {
      let logins = 0;
      const { deliver } = await withProxy((text) =>
        text.startsWith('PASS') && ++logins === 1 ? `${reply}\r\n` : null,
      );
      expect(await deliver('a.pdf')).toMatchObject({ status: 'done', attempts: 2 });
    },
  );

  test('that echoes the password in its error has the password redacted', async () => {
    const world = await withProxy((text) => (text.startsWith('PASS') ? `530 Wrong: ${text}` : null));
    expect((await tryWith(world)).message).toBe('127.0.0.1 rejected the login for ftp: 530 Wrong: PASS ….');
  });

  test('that allows only writing needs the direct option, and the connection test leaves no files', async () => {
    const world = await vsftpd({ anon_other_write_enable: false, dirlist_enable: false, download_enable: false });
    const { ann, id, partner, proper, deliver } = world;
    expect([await tryWith(world), partner.files()]).toMatchObject([
      { ok: null, rights: { list: false, remove: false } },
      [],
    ]);
    expect((await deliver('a.pdf')).error.message).toContain('direct');
    await ann.call('changeConnection', { id, body: { ...proper, direct: true } });
    expect([endOf(await deliver('b.pdf')), hashOf(await partner.read('b.pdf'))]).toEqual(['done', hashOf(INVOICE)]);
    expect(endOf(await deliver('b.pdf?another'))).toBe('failed name_taken');
  });

  test('never receives a command injected through a name or password', async () => {
    const world = await vsftpd();
    const url = `ftp://ftp:s%C3%A9same@127.0.0.1:${(await startVsftpd({ tls: 'off' })).port}/a%0D%0ADELE%20keep`;
    expect((await world.ann.download(url)).error.message).toContain('line break');
    await expect(tryWith(world, { password: 'a\r\nDELE keep' })).rejects.toThrow('line break');
  });
});

test('a feed forwards arriving files, and a schedule fetches each new or changed file once', async () => {
  const [{ ann, server, partner }, hook] = [await vsftpd(), await startHook()];
  await partner.put('out/a.csv', 'one', Date.parse('2020-01-01'));
  mkdirSync(join(partner.root, 'in'));
  await ann.call('addChannel', { body: { name: 'ops', type: 'webhook', url: hook.url } });
  const watched = { connection: 'partner', folder: 'in', pattern: '*.csv', every: '1h', settle: '0s', owner: 'me' };
  await ann.call('addFeed', { body: { ...watched, name: 'Sales', forwardTo: { destination: null, folder: 'sales' } } });
  const timing = { cron: '0 * * * *', timezone: 'UTC', settle: '0s', waitFor: '0s' };
  const { id } = await ann.call('addSchedule', {
    body: { ...timing, name: 'Bank', from: 'partner', fromFolder: 'out' },
  });
  const nextRun = async () => {
    const { nextRunAt } = await ann.call('getSchedule', { id });
    server.clock.skipTo(nextRunAt);
    const lastRun = async () => (await ann.call('getSchedule', { id })).lastRun;
    await expect.poll(lastRun).toMatchObject({ dueAt: nextRunAt, state: expect.stringMatching(/done|nothing/) });
    return (await lastRun()).state;
  };
  expect([await nextRun(), await nextRun()]).toEqual(['done', 'nothing']);
  await partner.put('out/a.csv', 'two', Date.parse('2020-01-01T00:00:01Z'));
  expect(await nextRun()).toBe('done');
  await expect.poll(() => hook.messages('feed.missing')).toHaveLength(1);
  await partner.put('in/b.csv', 'sold', server.clock.now());
  await expect.poll(() => ann.files()).toEqual(['a (1).csv', 'a.csv', 'sales/b.csv']);
});
