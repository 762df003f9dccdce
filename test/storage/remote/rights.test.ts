// Tests remote accounts that lack some permission, and the `direct` option, which needs only write permission.
import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { endOf } from '../../support/account.ts';
import { hashOf, MiB, noise } from '../../support/bytes.ts';
import { sample } from '../../support/matrix.ts';
import { startNginx } from '../../support/nginx.ts';
import { ANOTHER, INVOICE, withPartner } from '../../support/partner-setup.ts';
import { behindProxy, PARTNERS } from '../../support/partners.ts';
import { freePort } from '../../support/processes.ts';
import { Program, SHORT_LEASE } from '../../support/towline.ts';
import { startWithTrap } from '../../support/trap.ts';

const direct = { direct: true };
const sftp = (options) => () => PARTNERS.sftp({ options });
const SFTP_DROP = sftp('-p open,write,close');
const webdav = (refused) => async () =>
  behindProxy(await PARTNERS.webdav(), (visit, _body, forward) =>
    refused.test(visit.request.method) ? visit.reply(403) : forward(),
  );

/** Starts an nginx whose only WebDAV method is PUT. It creates missing folders for a PUT. */
async function nginxDrop() {
  const [folder, port] = [await PARTNERS.folder(), await freePort()];
  await startNginx(
    port,
    `server { listen 127.0.0.1:${port}; root ${folder.root}; dav_methods PUT; create_full_put_path on; }`,
  );
  const settings = (via) => ({ type: 'webdav', url: `http://127.0.0.1:${via}/` });
  return { ...folder, port, settings, files: () => readdirSync(folder.root) };
}

/** An S3 partner that grants only `rights`. As on Amazon, a request for a missing key is denied without ListBucket. */
const s3 =
  (...rights) =>
  async () => {
    const partner = await PARTNERS.s3();
    return behindProxy(partner, (visit, _body, forward) => {
      const { method, headers } = visit.request;
      const isThere = partner.files().includes(visit.path.replace(/^\/inbox\/in\/|\?.*/g, ''));
      const reading = isThere ? 'get' : 'list';
      const needed = { GET: reading, HEAD: reading, DELETE: 'abort' }[method] ?? 'put';
      if (!rights.includes(needed)) return visit.reply(403, {}, '<Error><Code>AccessDenied</Code></Error>');
      return isThere && headers['if-none-match'] ? visit.reply(412) : forward();
    });
  };

test.for(
  sample(
    [
      ['SFTP', 'sftp', {}, true, 'Allowed: list, look up, write, rename, delete.'],
      ["rclone's SFTP", 'rcloneSftp', {}, true, 'write, rename, delete.'],
      ['SFTP without rename', sftp('-P rename,posix-rename'), {}, false, 'need permission to rename'],
      ['SFTP without rename, direct', sftp('-P rename,posix-rename'), direct, true, 'Not allowed: rename.'],
      ['SFTP without delete', sftp('-P remove'), {}, null, 'interrupted uploads cannot be deleted'],
      ['SFTP with a folder for temporary files', 'sftp', { temporaryName: '/tmp/{name}' }, true, '"tmp" was created'],
      [
        'SFTP that cannot create the folder for temporary files',
        sftp('-P mkdir'),
        { temporaryName: '/tmp/{name}' },
        false,
        'create the folder',
      ],
      ['SFTP without write', sftp('-P write'), {}, false, 'Not allowed: write'],
      ['read-only SFTP', sftp('-R'), {}, false, 'enough to download and watch'],
      ['read-only SFTP, direct', sftp('-R'), direct, false, 'enough to download and watch'],
      [
        'SFTP without write, rename and delete, direct',
        sftp('-P write,rename,remove'),
        direct,
        false,
        'Not allowed: write',
      ],
      ['write-only SFTP', SFTP_DROP, {}, false, '(direct)'],
      ['write-only SFTP, direct', SFTP_DROP, direct, null, 'could not be fully tested'],
      ['WebDAV', 'webdav', {}, true, 'write, rename, delete.'],
      ['Nextcloud', 'nextcloud', {}, true, 'write, rename, delete.'],
      ['WebDAV without MOVE', webdav(/MOVE/), {}, false, 'need permission to rename'],
      ['read-only WebDAV', webdav(/PUT|MOVE|DELETE/), {}, false, 'enough to download and watch'],
      ['write-only WebDAV, direct', webdav(/^(?!PUT)/), direct, null, 'could not be fully tested'],
      ['nginx that accepts only PUT, direct', nginxDrop, direct, null, 'could not be fully tested'],
      ['WebDAV without DELETE', webdav(/DELETE/), {}, null, 'interrupted uploads cannot be deleted'],
      ['WebDAV without DELETE and MOVE', webdav(/DELETE|MOVE/), {}, false, 'need permission to rename'],
      ['S3', 's3', {}, true, 'write, delete.'],
      ['S3 without ListBucket', s3('get', 'put', 'abort'), {}, true, 'cannot watch'],
      ['read-only S3', s3('get', 'list'), {}, false, 's3:PutObject'],
      ['a folder', 'folder', {}, true, 'The folder is accessible. Allowed: list, look up, write, rename, delete.'],
    ],
    6,
  ),
)(
  'testing a connection to %s leaves no files and predicts the result of a delivery',
  async ([, kind, connection, ok, words]) => {
    const { partner, ann, id, deliver } = await withPartner(kind, { connection });
    const result = await ann.call('testConnection', { id, body: {} });
    expect([result, partner.files()]).toMatchObject([{ ok, message: expect.stringContaining(words) }, []]);
    expect(endOf(await deliver('a.pdf'))).toBe(ok === false ? 'failed remote_error' : 'done');
    if (ok !== false)
      expect([partner.files(), hashOf(await partner.read('a.pdf'))]).toEqual([['a.pdf'], hashOf(INVOICE)]);
  },
);

test('a delivery whose rename was refused succeeds after the connection is made direct', async () => {
  const { partner, ann, id, proper, deliver } = await withPartner(sftp('-P rename,posix-rename'));
  const transfer = await deliver('a.pdf', { businessKey: '7' });
  expect(transfer.error.message).toContain('(direct)');
  await ann.call('changeConnection', { id, body: { ...proper, ...direct } });
  await ann.call('retry', { id: transfer.id, body: {} });
  expect([endOf(await ann.ended(transfer.id)), partner.files()]).toEqual(['done', ['a.pdf']]);
});

test('a fetch that is refused a stat names the file and gives no advice about deliveries', async () => {
  const { ann } = await withPartner(sftp('-P stat'));
  const { error } = await ann.ended((await ann.call('send', { body: { from: 'partner', path: 'a.csv' } })).id);
  expect(error.message).toMatch(/refused to look up "a.csv": Permission denied.$/);
});

test('a successful login ends a hold even if the account cannot write', async () => {
  const { ann, id, line, deliver } = await withPartner(webdav(/PUT|MOVE|DELETE/));
  const { targetPort } = line;
  line.targetPort = (await behindProxy({}, (visit) => visit.reply(401))).port;
  expect(endOf(await deliver('a.pdf'))).toBe('failed auth_failed');
  line.targetPort = targetPort;
  line.dropAll();
  expect(await ann.call('testConnection', { id, body: {} })).toMatchObject({ ok: false, rights: { list: true } });
  expect(await ann.call('getConnection', { id })).toMatchObject({ held: null, problem: null });
});

test.for(
  sample(
    [
      ['write-only SFTP', SFTP_DROP],
      ['SFTP without read', sftp('-P read')],
      ['a folder', 'folder'],
      ['S3 with PutObject alone', s3('put', 'abort')],
      ['S3 without GetObject', s3('put', 'abort', 'list')],
    ],
    3,
  ),
)('a direct delivery to %s overwrites only on request', async ([, kind]) => {
  const { partner, deliver } = await withPartner(kind, { connection: direct });
  await partner.put('a.pdf', ANOTHER);
  expect([endOf(await deliver('a.pdf')), hashOf(await partner.read('a.pdf'))]).toEqual([
    'failed name_taken',
    hashOf(ANOTHER),
  ]);
  expect((await deliver('a.pdf', { ifExists: 'keep_both' })).path).toBe('a (1).pdf');
  await deliver('a.pdf', { ifExists: 'replace' });
  expect(hashOf(await partner.read('a.pdf'))).toBe(hashOf(INVOICE));
});

describe('a direct delivery', () => {
  test.for([
    ['replaces its partial file if it can inspect the server', 'sftp', 'done'],
    ['is not repeated if it cannot inspect the server', SFTP_DROP, 'failed outcome_unknown'],
  ])('that is interrupted %s', async ([, kind, end]) => {
    const body = noise(8 * MiB);
    const { partner, line, deliver } = await withPartner(kind, { connection: direct, body });
    line.fault({ after: 4 * MiB });
    expect([endOf(await deliver('a.bin')), (await partner.read('a.bin')).equals(body)]).toEqual([end, end === 'done']);
  });

  test('to Nextcloud that is interrupted between chunks restarts and leaves no chunks behind', async () => {
    const { partner, line, deliver } = await withPartner('nextcloud', { connection: direct, body: noise(12 * MiB) });
    line.fault({ after: 11 * MiB });
    expect(endOf(await deliver('a.bin'))).toBe('done');
    await expect.poll(() => partner.files()).toEqual(['a.bin']);
  });

  test('in chunks does not overwrite a file that appeared during the upload', async () => {
    const kind = async () => {
      const partner = await PARTNERS.nextcloud();
      return behindProxy(partner, async (visit, _body, forward) => {
        if (visit.request.method === 'MOVE') await partner.put('a.bin', ANOTHER);
        return forward();
      });
    };
    const { partner, deliver } = await withPartner(kind, { connection: direct, body: noise(11 * MiB) });
    expect([endOf(await deliver('a.bin')), hashOf(await partner.read('a.bin'))]).toEqual([
      'failed name_taken',
      hashOf(ANOTHER),
    ]);
    await expect.poll(() => partner.files()).toEqual(['a.bin']);
  });

  test('that gets a server error quotes the error', async () => {
    const kind = async () =>
      behindProxy(await PARTNERS.webdav(), (visit, _body, forward) =>
        visit.request.method === 'PUT' ? visit.reply(500) : forward(),
      );
    const { deliver } = await withPartner(kind, { connection: direct });
    expect((await deliver('a.pdf')).error).toMatchObject({
      code: 'outcome_unknown',
      message: expect.stringContaining('returned 500'),
    });
  });

  test('keeps the file that it would replace if OpenSSH refuses writes', async () => {
    const { partner, deliver } = await withPartner(sftp('-P write'), { connection: direct });
    await partner.put('a.pdf', 'old');
    expect(endOf(await deliver('a.pdf', { ifExists: 'replace' }))).toBe('failed remote_error');
    expect(String(await partner.read('a.pdf'))).toBe('old');
  });

  test('still has an unknown outcome after its kept copy is dropped', async () => {
    const { ann, line, deliver } = await withPartner(SFTP_DROP, { connection: direct, body: noise(8 * MiB) });
    line.fault({ after: 4 * MiB });
    const { id } = await deliver('a.bin');
    await ann.call('dropKept', { body: { ids: [id] } });
    await ann.call('retry', { id, body: {} });
    expect(endOf(await ann.ended(id))).toBe('failed outcome_unknown');
  });

  test('that was refused does not use up its business key', async () => {
    const { deliver } = await withPartner(sftp('-R'), { connection: direct });
    for (const name of ['a.pdf', 'b.pdf'])
      expect(endOf(await deliver(name, { businessKey: '7' }))).toBe('failed remote_error');
  });

  test.for(
    sample([
      ['is still on the server', false, 'done'],
      ['has been collected', true, 'failed outcome_unknown'],
    ]),
  )('recovers from a kill after which the file %s', async ([, isCollected, end]) => {
    const start = async (settings) => {
      const server = new Program({ ...settings, ...SHORT_LEASE });
      const ann = await server.addUser('ann', { admin: true });
      await startWithTrap(server, 'before commit of done');
      return { ann, server };
    };
    const { partner, server, ann, queue } = await withPartner('folder', { start, connection: direct });
    const { id } = await queue('a.pdf');
    await server.process.ended;
    if (isCollected) await partner.take('a.pdf');
    await server.start();
    expect([endOf(await ann.ended(id)), partner.files()]).toEqual([end, isCollected ? [] : ['a.pdf']]);
  });
});
