// Each protocol must report the entries of a folder that are neither files nor folders.
import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { withPartner } from '../../support/partner-setup.ts';
import { startSite } from '../../support/site.ts';

async function preview({ ann }) {
  const { items, leftOut, problem } = await ann.call('previewGroup', { body: { from: 'partner', path: '' } });
  return {
    files: items.map(({ path, size }) => `${path} ${size}`),
    leftOut: leftOut.map(({ path }) => path).sort(),
    problem,
  };
}

test.for(['sftp', 'ftp', 'folder'])(
  '%s reports a broken symlink, a symlinked folder and a pipe as left out',
  async (kind) => {
    const world = await withPartner(kind);
    const { root } = world.partner;
    await world.partner.put('in/a.csv', 'abc');
    symlinkSync('nothing', join(root, 'dead'));
    symlinkSync('in', join(root, 'linked'));
    execFileSync('mkfifo', [join(root, 'pipe')]);
    expect(await preview(world)).toEqual({
      files: ['in/a.csv 3'],
      leftOut: ['dead', 'linked/', 'pipe'],
      problem: null,
    });
  },
);

test('S3 reports keys that are not valid paths, and a truncated listing that cannot be continued', async () => {
  const object = (key) => `<Contents><Key>${key}</Key><Size>3</Size><LastModified>2026-03-03</LastModified></Contents>`;
  let end = '';
  const records = `${object('a.csv')}${object('..')}<CommonPrefixes><Prefix>/</Prefix></CommonPrefixes>`;
  const site = await startSite((visit) =>
    visit.reply(200, {}, `<ListBucketResult>${records}${end}</ListBucketResult>`),
  );
  const settings = { type: 's3', endpoint: site.url, bucket: 'inbox', accessKeyId: 'a', secretAccessKey: 'b' };
  const world = await withPartner(() => ({ settings: () => settings }));
  expect(await preview(world)).toEqual({ files: ['a.csv 3'], leftOut: ['..', '/'], problem: null });
  end = '<IsTruncated>true</IsTruncated>';
  expect((await preview(world)).problem).toContain('listing is incomplete');
});

test('WebDAV reports entries that the server does not describe, and a truncated reply', async () => {
  const described = (href, properties) =>
    `<response><href>${href}</href><propstat><status>HTTP/1.1 200 OK</status><prop>${properties}</prop></propstat></response>`;
  const failed = (href, status) => `<response><href>${href}</href><status>HTTP/1.1 ${status} No</status></response>`;
  const root = described('/', '<resourcetype><collection/></resourcetype>');
  const [sized, unsized] = [
    described('/a', '<getcontentlength>3</getcontentlength>'),
    described('/b', '<getetag>1</getetag>'),
  ];
  let members = '';
  const site = await startSite((visit) => {
    if (visit.request.method === 'GET') return visit.file(Buffer.from('no size'));
    const itself = visit.path === '/b' ? unsized : root;
    return visit.reply(207, {}, `<multistatus>${visit.request.headers.depth === '0' ? itself : members}</multistatus>`);
  });
  const world = await withPartner(() => ({ settings: () => ({ type: 'webdav', url: site.url }) }));
  const files = ['a 3', 'b null'];
  for (const [more, leftOut, problem] of [
    [root + failed('/gone', 404) + described('/x%2Fy', '<getetag>1</getetag>'), ['gone', 'x/y'], null],
    ['', [], null],
    [root + failed('/secret', 403), ['secret'], expect.stringContaining('does not report its details')],
    [root + failed('/', 507), [''], expect.stringContaining('listing is incomplete')],
  ]) {
    members = sized + unsized + more;
    expect(await preview(world)).toEqual({ files, leftOut, problem });
  }
  const { id } = await world.ann.call('send', { body: { from: 'partner', path: 'b' } });
  expect(await world.ann.ended(id)).toMatchObject({ status: 'done', bytes: 7 });
});
